# Installs Headroom as Cozystack installs its own components. Replace REGISTRY first: see docs/install.md.
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: headroom
  namespace: cozy-system
spec:
  interval: 1h
  url: oci://REGISTRY/charts/headroom
  ref:
    tag: 0.1.0
  layerSelector:
    mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip
    operation: extract
---
apiVersion: cozystack.io/v1alpha1
kind: PackageSource
metadata:
  name: headroom
spec:
  sourceRef:
    kind: OCIRepository
    name: headroom
    namespace: cozy-system
    path: /
  variants:
    - name: default
      dependsOn:
        - cozystack.networking
        - cozystack.cert-manager
      components:
        - name: headroom
          # A packaged chart holds one folder, named after the chart.
          path: headroom
          install:
            namespace: cozy-headroom
            releaseName: headroom
---
apiVersion: cozystack.io/v1alpha1
kind: Package
metadata:
  name: headroom
spec:
  variant: default
  components:
    headroom:
      values:
        image:
          repository: REGISTRY/headroom
        mode: audit

# The chart with its default values, in the namespace cozy-headroom. Name your image in an overlay.
resources:
  - namespace.yaml
  - ../crd
  - manifests.yaml

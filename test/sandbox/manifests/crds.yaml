# The least that stands in for the CRDs of Cozystack and of Flux's source controller.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applicationdefinitions.cozystack.io
spec:
  group: cozystack.io
  scope: Cluster
  names: {kind: ApplicationDefinition, plural: applicationdefinitions}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            # Like Cozystack's, it prunes every other field, spec.requirements included.
            spec:
              type: object
              required: [application, release]
              properties:
                application:
                  type: object
                  required: [kind, plural, singular, openAPISchema]
                  properties:
                    kind: {type: string}
                    plural: {type: string}
                    singular: {type: string}
                    openAPISchema: {type: string}
                release: {type: object, x-kubernetes-preserve-unknown-fields: true}
                dashboard: {type: object, x-kubernetes-preserve-unknown-fields: true}
                ingresses: {type: object, x-kubernetes-preserve-unknown-fields: true}
                secrets: {type: object, x-kubernetes-preserve-unknown-fields: true}
                services: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: schedulingclasses.cozystack.io
spec:
  group: cozystack.io
  scope: Cluster
  names: {kind: SchedulingClass, plural: schedulingclasses}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: externalartifacts.source.toolkit.fluxcd.io
spec:
  group: source.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: ExternalArtifact, plural: externalartifacts}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: helmcharts.source.toolkit.fluxcd.io
spec:
  group: source.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: HelmChart, plural: helmcharts}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ocirepositories.source.toolkit.fluxcd.io
spec:
  group: source.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: OCIRepository, plural: ocirepositories}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}

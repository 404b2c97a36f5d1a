# Stops Cozystack's ApplicationDefinition CRD from pruning the two fields that Headroom reads:
#
#   kubectl patch crd applicationdefinitions.cozystack.io --type=json \
#     --patch-file config/cozystack/applicationdefinition-patch.yaml
#
# Cozystack's own release owns that CRD, so a platform upgrade can undo this.
- op: test
  path: /spec/versions/0/name
  value: v1alpha1
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/requirements
  value:
    # It has no type because a CRD's schema cannot say "an object or a list".
    description: What the application needs of the cluster, as one entry or a list. Read by Headroom.
    x-kubernetes-preserve-unknown-fields: true
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/statusInformers
  value:
    description: >-
      The objects that decide the application's state, each as [namespace/]type/name and each a
      template over the spec. Read by Headroom.
    type: array
    items:
      type: string

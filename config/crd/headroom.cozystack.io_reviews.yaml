---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: reviews.headroom.cozystack.io
spec:
  group: headroom.cozystack.io
  names:
    kind: Review
    listKind: ReviewList
    plural: reviews
    singular: review
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Review asks whether objects would run. It is only ever created as a dry run: the
          webhook fills in the status and nothing is stored.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ReviewSpec is a bundle that is judged together.
            properties:
              nodes:
                description: Nodes asks for the fit on each node. It is ignored unless
                  the caller may list nodes.
                type: boolean
              objects:
                description: |-
                  Objects are applications, HelmReleases and plain manifests. One that names no
                  namespace is in the Review's.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 2000
                type: array
            type: object
          status:
            description: Status is the report. It is absent when the webhook did not
              answer.
            properties:
              results:
                items:
                  description: Result judges one application, one HelmRelease, or
                    the plain manifests of one namespace.
                  properties:
                    assumptions:
                      description: Assumptions are the inputs that were not known
                        and settled. No denial rests on one.
                      items:
                        description: Assumption is an input of a verdict that was
                          not known and settled.
                        properties:
                          input:
                            description: Input names it, such as Secret db.
                            type: string
                          message:
                            description: Message is a clause that says what is not
                              known.
                            type: string
                          state:
                            description: State is assumed or changing.
                            type: string
                        required:
                        - input
                        - message
                        - state
                        type: object
                      type: array
                    audited:
                      description: Audited are the findings of checks in audit mode.
                        They do not change the verdict.
                      items:
                        description: Finding is one problem with an order.
                        properties:
                          code:
                            description: Code tells apart the faults that share a
                              reason.
                            type: string
                          field:
                            description: Field is a path in the submitted object,
                              such as spec.resources.memory.
                            type: string
                          file:
                            description: File and Line locate the field in the plugin's
                              input.
                            type: string
                          line:
                            type: integer
                          message:
                            description: Message has a first line that stands alone;
                              further lines are indented by two spaces.
                            type: string
                          object:
                            description: Object is the submitted object that holds
                              the field, as Kind/name.
                            type: string
                          reason:
                            type: string
                          severity:
                            description: Severity is what a finding does to its order.
                            type: string
                          suggestion:
                            description: Suggestion is a value that was tried and
                              passes the check.
                            properties:
                              field:
                                type: string
                              value:
                                type: string
                            required:
                            - field
                            - value
                            type: object
                        required:
                        - code
                        - field
                        - message
                        - reason
                        - severity
                        type: object
                      type: array
                    components:
                      description: Components break the footprint down.
                      items:
                        description: Component is one set of like pods, claims or
                          Services.
                        properties:
                          count:
                            format: int64
                            type: integer
                          each:
                            additionalProperties:
                              type: string
                            description: Each is the use of one replica, keyed as
                              a ResourceQuota is.
                            type: object
                          estimated:
                            description: Estimated components can cause a warning,
                              never a denial.
                            type: boolean
                          kind:
                            description: Kind is Pod, PersistentVolumeClaim or Service.
                            type: string
                          name:
                            type: string
                          source:
                            description: Source is the object that causes the component,
                              as Kind/name.
                            type: string
                          transient:
                            description: Transient components, such as hooks, leave
                              once they have run.
                            type: boolean
                        required:
                        - count
                        - kind
                        - name
                        type: object
                      type: array
                    findings:
                      description: Findings are sorted worst first.
                      items:
                        description: Finding is one problem with an order.
                        properties:
                          code:
                            description: Code tells apart the faults that share a
                              reason.
                            type: string
                          field:
                            description: Field is a path in the submitted object,
                              such as spec.resources.memory.
                            type: string
                          file:
                            description: File and Line locate the field in the plugin's
                              input.
                            type: string
                          line:
                            type: integer
                          message:
                            description: Message has a first line that stands alone;
                              further lines are indented by two spaces.
                            type: string
                          object:
                            description: Object is the submitted object that holds
                              the field, as Kind/name.
                            type: string
                          reason:
                            type: string
                          severity:
                            description: Severity is what a finding does to its order.
                            type: string
                          suggestion:
                            description: Suggestion is a value that was tried and
                              passes the check.
                            properties:
                              field:
                                type: string
                              value:
                                type: string
                            required:
                            - field
                            - value
                            type: object
                        required:
                        - code
                        - field
                        - message
                        - reason
                        - severity
                        type: object
                      type: array
                    footprint:
                      additionalProperties:
                        type: string
                      description: Footprint is what the order uses once it runs,
                        keyed as a ResourceQuota is.
                      type: object
                    kind:
                      description: Kind is Bundle for several plain manifests.
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    nodes:
                      description: Nodes is the fit on each node, for callers who
                        may list nodes and ask for it.
                      items:
                        description: NodeFit says whether one node can take one more
                          pod of a component.
                        properties:
                          allocatable:
                            additionalProperties:
                              type: string
                            type: object
                          component:
                            type: string
                          fit:
                            description: Fit is now, later or never.
                            type: string
                          free:
                            additionalProperties:
                              type: string
                            description: Free and Allocatable are keyed by resource
                              name.
                            type: object
                          node:
                            type: string
                          why:
                            description: Why is empty when the pod fits now.
                            type: string
                        required:
                        - component
                        - fit
                        - node
                        type: object
                      type: array
                    notCounted:
                      description: NotCounted lists objects, as Kind/name, whose kind
                        has no footprint rule.
                      items:
                        type: string
                      type: array
                    notes:
                      description: Notes say what was left out on purpose, such as
                        a release for another cluster.
                      items:
                        type: string
                      type: array
                    quotas:
                      description: Quotas show each quota key that the order touches,
                        and what is left of it.
                      items:
                        description: QuotaUse is one key of one ResourceQuota. Amounts
                          are exact Kubernetes quantities.
                        properties:
                          hard:
                            type: string
                          key:
                            type: string
                          left:
                            description: Left is negative when the order does not
                              fit.
                            type: string
                          order:
                            description: Order is what this order adds.
                            type: string
                          pending:
                            description: Pending is held by applications that were
                              admitted and do not run yet.
                            type: string
                          quota:
                            type: string
                          used:
                            type: string
                        required:
                        - hard
                        - key
                        - left
                        - order
                        - quota
                        - used
                        type: object
                      type: array
                    verdict:
                      description: Verdict is the answer to an order.
                      type: string
                  required:
                  - findings
                  - footprint
                  - kind
                  - name
                  - namespace
                  - verdict
                  type: object
                type: array
              verdict:
                description: Verdict is the worst verdict of the results.
                type: string
            required:
            - results
            - verdict
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true

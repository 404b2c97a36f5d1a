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
              capacity:
                description: Capacity asks how much room is left, and how many more
                  of each object fit, in place of a verdict.
                properties:
                  allNamespaces:
                    description: AllNamespaces asks about every namespace whose quotas
                      the caller may list, not only the Review's.
                    type: boolean
                type: object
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
              capacity:
                description: Capacity answers a Review that asks for it. Results is
                  then empty.
                properties:
                  cluster:
                    description: Cluster is for callers who may list nodes.
                    properties:
                      largestPod:
                        additionalProperties:
                          type: string
                        description: LargestPod is what is free on the untainted node
                          with the most free memory.
                        type: object
                      nodes:
                        format: int64
                        type: integer
                      resources:
                        items:
                          description: Room is one key of one quota, or one resource
                            summed over the nodes.
                          properties:
                            hard:
                              description: Hard is the quota's limit, or what is allocatable.
                              type: string
                            key:
                              type: string
                            left:
                              description: Left is negative when more is taken than
                                there is.
                              type: string
                            pending:
                              description: Pending is held by applications that do
                                not run yet, or asked for by pods that wait for a
                                node.
                              type: string
                            quota:
                              description: Quota is empty for the nodes.
                              type: string
                            used:
                              type: string
                          required:
                          - hard
                          - key
                          - left
                          - pending
                          - used
                          type: object
                        type: array
                      unavailable:
                        description: Unavailable counts further nodes, which are cordoned
                          or not ready.
                        format: int64
                        type: integer
                    required:
                    - nodes
                    type: object
                  drain:
                    description: Drain is set when nodes were left out.
                    properties:
                      moved:
                        description: Moved counts the pods that found another node.
                        format: int64
                        type: integer
                      nodes:
                        items:
                          type: string
                        type: array
                      possible:
                        description: Possible is set when no pod is stranded.
                        type: boolean
                      stranded:
                        items:
                          description: StrandedPod is a pod that would not run again
                            after a drain.
                          properties:
                            name:
                              type: string
                            namespace:
                              type: string
                            why:
                              type: string
                          required:
                          - name
                          - namespace
                          - why
                          type: object
                        type: array
                    required:
                    - moved
                    - nodes
                    - possible
                    type: object
                  namespaces:
                    items:
                      description: NamespaceCapacity is the room in one namespace.
                      properties:
                        largestPod:
                          additionalProperties:
                            type: string
                          description: LargestPod is the CPU and memory that one more
                            pod can have, as both request and limit.
                          type: object
                        namespace:
                          type: string
                        quotas:
                          description: Quotas has each key of each ResourceQuota.
                          items:
                            description: Room is one key of one quota, or one resource
                              summed over the nodes.
                            properties:
                              hard:
                                description: Hard is the quota's limit, or what is
                                  allocatable.
                                type: string
                              key:
                                type: string
                              left:
                                description: Left is negative when more is taken than
                                  there is.
                                type: string
                              pending:
                                description: Pending is held by applications that
                                  do not run yet, or asked for by pods that wait for
                                  a node.
                                type: string
                              quota:
                                description: Quota is empty for the nodes.
                                type: string
                              used:
                                type: string
                            required:
                            - hard
                            - key
                            - left
                            - pending
                            - used
                            type: object
                          type: array
                      required:
                      - namespace
                      type: object
                    type: array
                  notes:
                    description: Notes say what could not be read.
                    items:
                      type: string
                    type: array
                  results:
                    description: Results has one entry for each order that was asked
                      about.
                    items:
                      description: CapacityResult says how many more applications
                        like one order fit now.
                      properties:
                        atLeast:
                          description: AtLeast is set when counting stopped before
                            anything ran out.
                          type: boolean
                        findings:
                          description: Findings are those of the first such order.
                          items:
                            description: Finding is one problem with an order.
                            properties:
                              code:
                                description: Code tells apart the faults that share
                                  a reason.
                                type: string
                              field:
                                description: Field is a path in the submitted object,
                                  such as spec.resources.memory.
                                type: string
                              file:
                                description: File and Line locate the field in the
                                  plugin's input.
                                type: string
                              line:
                                type: integer
                              message:
                                description: Message has a first line that stands
                                  alone; further lines are indented by two spaces.
                                type: string
                              object:
                                description: Object is the submitted object that holds
                                  the field, as Kind/name.
                                type: string
                              reason:
                                type: string
                              severity:
                                description: Severity is what a finding does to its
                                  order.
                                type: string
                              suggestion:
                                description: Suggestion is a value that was tried
                                  and passes the check.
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
                        fits:
                          format: int64
                          type: integer
                        kind:
                          type: string
                        limitedBy:
                          description: 'LimitedBy is what runs out first: "limits.memory
                            in quota tenant-quota", "cpu on the nodes".'
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        notCounted:
                          description: NotCounted lists objects, as Kind/name, whose
                            kind has no footprint rule.
                          items:
                            type: string
                          type: array
                      required:
                      - fits
                      - kind
                      - limitedBy
                      - name
                      - namespace
                      type: object
                    type: array
                required:
                - namespaces
                - results
                type: object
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
                    fix:
                      description: Fix is set on a denied result when a change was
                        found that is admitted.
                      properties:
                        changes:
                          items:
                            description: Change is one field of a Fix.
                            properties:
                              field:
                                type: string
                              from:
                                description: From is the field's value in the order,
                                  or its default.
                                type: string
                              to:
                                type: string
                            required:
                            - field
                            - from
                            - to
                            type: object
                          type: array
                        message:
                          description: Message says the change in one line. It is
                            empty where each denial suggests just this change.
                          type: string
                        object:
                          description: Object is the submitted object to change, as
                            Kind/name.
                          type: string
                        patch:
                          description: Patch is the change as a JSON merge patch of
                            the object.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - changes
                      - object
                      - patch
                      type: object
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
                    rendered:
                      description: Rendered is what the verdict rests on. Only the
                        plugin fills it in, for --show-rendered.
                      items:
                        description: RenderedRelease is what one chart was given and
                          what it made. Values that came from Secrets are hidden.
                        properties:
                          chart:
                            description: Chart is its name and version.
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                          objects:
                            items:
                              description: RenderedObject is one object of a chart.
                                A Secret or a ConfigMap is without its content.
                              properties:
                                object:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                template:
                                  description: Template is the file that made it.
                                  type: string
                              required:
                              - object
                              - template
                              type: object
                            type: array
                          values:
                            description: Values are merged as Flux merges them, without
                              the chart's defaults.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - chart
                        - name
                        - namespace
                        - values
                        type: object
                      type: array
                    useChanges:
                      description: UseChanges is what the order adds to each namespace
                        once it runs, or frees there.
                      items:
                        description: UseChange is the difference between an order
                          and what it replaces, in one namespace.
                        properties:
                          by:
                            additionalProperties:
                              type: string
                            description: By is keyed as a ResourceQuota is. A negative
                              amount is freed.
                            type: object
                          namespace:
                            type: string
                        required:
                        - by
                        - namespace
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

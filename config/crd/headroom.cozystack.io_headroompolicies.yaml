---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: headroompolicies.headroom.cozystack.io
spec:
  group: headroom.cozystack.io
  names:
    kind: HeadroomPolicy
    listKind: HeadroomPolicyList
    plural: headroompolicies
    shortNames:
    - hrp
    singular: headroompolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.priority
      name: Priority
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HeadroomPolicy tunes Headroom for some namespaces and kinds.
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
            description: |-
              PolicySpec says where a policy applies and what it sets. Where several policies apply, each
              setting comes from the first that sets it: higher priority, then one that names kinds, then
              one that selects namespaces, then by name. Additional requirements, taints, pools and exemptions add up.
            properties:
              actions:
                description: Actions set what each check's findings do. An unset one
                  keeps its default.
                properties:
                  limitRange:
                    description: Action is what a finding does.
                    enum:
                    - deny
                    - warn
                    - audit
                    - "off"
                    type: string
                  notNow:
                    description: NotNow covers orders that could run later but not
                      now. It defaults to warn.
                    enum:
                    - deny
                    - warn
                    - audit
                    - "off"
                    type: string
                  placement:
                    description: Action is what a finding does.
                    enum:
                    - deny
                    - warn
                    - audit
                    - "off"
                    type: string
                  quota:
                    description: Action is what a finding does.
                    enum:
                    - deny
                    - warn
                    - audit
                    - "off"
                    type: string
                  render:
                    description: Action is what a finding does.
                    enum:
                    - deny
                    - warn
                    - audit
                    - "off"
                    type: string
                  requirements:
                    description: Action is what a finding does.
                    enum:
                    - deny
                    - warn
                    - audit
                    - "off"
                    type: string
                  storage:
                    description: Action is what a finding does.
                    enum:
                    - deny
                    - warn
                    - audit
                    - "off"
                    type: string
                  unchecked:
                    description: Unchecked covers what Headroom could not judge. It
                      defaults to warn.
                    enum:
                    - deny
                    - warn
                    - audit
                    - "off"
                    type: string
                  validation:
                    description: Action is what a finding does.
                    enum:
                    - deny
                    - warn
                    - audit
                    - "off"
                    type: string
                type: object
              additionalRequirements:
                description: AdditionalRequirements hold besides those of the definitions
                  and of every other policy.
                items:
                  description: Requirement is something that an application needs
                    and that its manifests do not show.
                  properties:
                    allocatable:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: ResourceList is a set of (resource name, quantity)
                        pairs.
                      type: object
                    apis:
                      description: APIs must all be served, each as group/version
                        or group/version/Kind.
                      items:
                        type: string
                      type: array
                    message:
                      description: Message is added to the finding when the requirement
                        is not met.
                      type: string
                    minimum:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: Minimum is the least that the application's largest
                        container may be given.
                      type: object
                    nodeSelector:
                      additionalProperties:
                        type: string
                      type: object
                    nodes:
                      description: |-
                        Nodes is how many nodes must each have Allocatable and match NodeSelector.
                        It defaults to 1 when either is set.
                      format: int32
                      minimum: 0
                      type: integer
                    rule:
                      description: Rule is a CEL condition over the defaulted `spec`
                        that must hold.
                      maxLength: 4096
                      type: string
                    storageClasses:
                      description: StorageClasses must all exist.
                      items:
                        type: string
                      type: array
                    when:
                      description: When is a CEL condition over the defaulted `spec`.
                        Empty means always.
                      maxLength: 4096
                      type: string
                  type: object
                type: array
              codeActions:
                additionalProperties:
                  description: Action is what a finding does.
                  enum:
                  - deny
                  - warn
                  - audit
                  - "off"
                  type: string
                description: CodeActions set what the findings of one code do, such
                  as QuotaValueMissing. They win over Actions.
                type: object
              exempt:
                description: Exemptions name orders that are not judged. A trailing
                  * matches any rest.
                properties:
                  groups:
                    items:
                      type: string
                    type: array
                  namespaces:
                    items:
                      type: string
                    type: array
                  users:
                    items:
                      type: string
                    type: array
                type: object
              kinds:
                description: Kinds are application kinds, HelmRelease, or Bundle for
                  plain manifests. Empty means all.
                items:
                  type: string
                type: array
              namespaceSelector:
                description: NamespaceSelector picks namespaces by label. Empty means
                  all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              nodePools:
                description: NodePools are nodes that an autoscaler can add.
                items:
                  description: NodePool is a group of like nodes that an autoscaler
                    can grow.
                  properties:
                    allocatable:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: Allocatable is the shape of one node. Pods default
                        to 110.
                      type: object
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels are those of a new node. Existing nodes
                        that have them all count towards MaxNodes.
                      type: object
                    maxNodes:
                      format: int32
                      maximum: 5000
                      minimum: 1
                      type: integer
                    name:
                      minLength: 1
                      type: string
                    taints:
                      items:
                        description: |-
                          The node this Taint is attached to has the "effect" on
                          any pod that does not tolerate the Taint.
                        properties:
                          effect:
                            description: |-
                              Required. The effect of the taint on pods
                              that do not tolerate the taint.
                              Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                            type: string
                          key:
                            description: Required. The taint key to be applied to
                              a node.
                            type: string
                          timeAdded:
                            description: TimeAdded represents the time at which the
                              taint was added.
                            format: date-time
                            type: string
                          value:
                            description: The taint value corresponding to the taint
                              key.
                            type: string
                        required:
                        - effect
                        - key
                        type: object
                      type: array
                  required:
                  - allocatable
                  - maxNodes
                  - name
                  type: object
                type: array
              nodeReservePercent:
                description: NodeReservePercent is the share of each node's CPU and
                  memory to keep free.
                format: int32
                maximum: 90
                minimum: 0
                type: integer
              passingTaints:
                description: PassingTaints are further taint keys that go away by
                  themselves. A trailing * matches any rest.
                items:
                  type: string
                type: array
              priority:
                format: int32
                type: integer
              requirements:
                description: Requirements replace those of the definitions. An empty
                  list removes them.
                items:
                  description: Requirement is something that an application needs
                    and that its manifests do not show.
                  properties:
                    allocatable:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: ResourceList is a set of (resource name, quantity)
                        pairs.
                      type: object
                    apis:
                      description: APIs must all be served, each as group/version
                        or group/version/Kind.
                      items:
                        type: string
                      type: array
                    message:
                      description: Message is added to the finding when the requirement
                        is not met.
                      type: string
                    minimum:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: Minimum is the least that the application's largest
                        container may be given.
                      type: object
                    nodeSelector:
                      additionalProperties:
                        type: string
                      type: object
                    nodes:
                      description: |-
                        Nodes is how many nodes must each have Allocatable and match NodeSelector.
                        It defaults to 1 when either is set.
                      format: int32
                      minimum: 0
                      type: integer
                    rule:
                      description: Rule is a CEL condition over the defaulted `spec`
                        that must hold.
                      maxLength: 4096
                      type: string
                    storageClasses:
                      description: StorageClasses must all exist.
                      items:
                        type: string
                      type: array
                    when:
                      description: When is a CEL condition over the defaulted `spec`.
                        Empty means always.
                      maxLength: 4096
                      type: string
                  type: object
                nullable: true
                type: array
            type: object
          status:
            description: PolicyStatus says whether a policy or rule is in force.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

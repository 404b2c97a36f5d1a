---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: footprintrules.headroom.cozystack.io
spec:
  group: headroom.cozystack.io
  names:
    kind: FootprintRule
    listKind: FootprintRuleList
    plural: footprintrules
    shortNames:
    - fpr
    singular: footprintrule
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.group
      name: Group
      type: string
    - jsonPath: .spec.kind
      name: Kind
      type: string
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
        description: |-
          FootprintRule says what pods, claims and Services an operator makes for each object of one kind.
          It replaces Headroom's built-in rule for that kind.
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
            description: RuleSpec is a rule. One with no pods, claims, services or
              objects declares its kind to make none.
            properties:
              claims:
                description: Claims have a name of their own. Those that each pod
                  gets belong under pods.
                items:
                  description: RuleClaim is a PersistentVolumeClaim. One that ends
                    up with no size is left out.
                  properties:
                    bootstrap:
                      description: Bootstrap claims exist only while the object is
                        first set up. Under pods, the pods' own setting holds.
                      type: boolean
                    estimate:
                      description: Estimate, when not empty, says why the entry is
                        a guess. A guess may warn and never denies.
                      maxLength: 1024
                      type: string
                    forEach:
                      description: ForEach is a list. The entry is repeated for each
                        item of it.
                      maxLength: 8192
                      type: string
                    name:
                      description: Name is the claim's name or, under pods, its volume's.
                      maxLength: 1024
                      type: string
                    resizes:
                      description: Resizes is true when the operator applies a changed
                        size to a claim that exists.
                      maxLength: 8192
                      type: string
                    size:
                      description: Expression is CEL over object, spec, name, the
                        variables above it and, under forEach, item and index.
                      maxLength: 8192
                      type: string
                    spec:
                      description: Spec is a claim's spec. Size and StorageClass replace
                        those in it unless they are empty.
                      maxLength: 8192
                      type: string
                    storageClass:
                      description: Expression is CEL over object, spec, name, the
                        variables above it and, under forEach, item and index.
                      maxLength: 8192
                      type: string
                    variables:
                      items:
                        description: |-
                          RuleVariable names a value for the expressions below it. It is computed when first used.
                          It has either an expression or a lookup.
                        properties:
                          expression:
                            description: Expression is CEL over object, spec, name,
                              the variables above it and, under forEach, item and
                              index.
                            maxLength: 8192
                            type: string
                          lookup:
                            description: RuleLookup finds another object, in the same
                              order or among the kinds that Headroom may look up.
                            properties:
                              group:
                                type: string
                              kind:
                                type: string
                              name:
                                description: Text is literal text in which each ${...}
                                  is a CEL expression.
                                maxLength: 1024
                                type: string
                              namespace:
                                description: Namespace defaults to the object's own.
                                maxLength: 1024
                                type: string
                              optional:
                                description: Optional makes a missing object an empty
                                  map. Otherwise the order is Unchecked.
                                type: boolean
                            required:
                            - kind
                            - name
                            type: object
                          name:
                            pattern: ^[a-zA-Z][a-zA-Z0-9]*$
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    when:
                      description: When leaves the entry out unless it is true.
                      maxLength: 8192
                      type: string
                  required:
                  - name
                  type: object
                type: array
              group:
                description: Group is the API group of the kind. The rule covers all
                  of its versions.
                minLength: 1
                type: string
              kind:
                minLength: 1
                type: string
              objects:
                description: Objects are made by the operator and then counted by
                  their own kind's rule.
                items:
                  description: RuleObject is a number of like objects, in the same
                    namespace.
                  properties:
                    count:
                      description: Count defaults to 1. With it, the objects' names
                        are taken to be random.
                      maxLength: 8192
                      type: string
                    estimate:
                      description: Estimate, when not empty, says why the entry is
                        a guess. A guess may warn and never denies.
                      maxLength: 1024
                      type: string
                    forEach:
                      description: ForEach is a list. The entry is repeated for each
                        item of it.
                      maxLength: 8192
                      type: string
                    maxCount:
                      description: MaxCount is how far an autoscaler may raise Count.
                      maxLength: 8192
                      type: string
                    object:
                      description: Object has apiVersion, kind, metadata.name and
                        spec.
                      maxLength: 8192
                      type: string
                    selector:
                      description: Selector is a map of the labels that find the pods
                        of all of them.
                      maxLength: 8192
                      type: string
                    variables:
                      items:
                        description: |-
                          RuleVariable names a value for the expressions below it. It is computed when first used.
                          It has either an expression or a lookup.
                        properties:
                          expression:
                            description: Expression is CEL over object, spec, name,
                              the variables above it and, under forEach, item and
                              index.
                            maxLength: 8192
                            type: string
                          lookup:
                            description: RuleLookup finds another object, in the same
                              order or among the kinds that Headroom may look up.
                            properties:
                              group:
                                type: string
                              kind:
                                type: string
                              name:
                                description: Text is literal text in which each ${...}
                                  is a CEL expression.
                                maxLength: 1024
                                type: string
                              namespace:
                                description: Namespace defaults to the object's own.
                                maxLength: 1024
                                type: string
                              optional:
                                description: Optional makes a missing object an empty
                                  map. Otherwise the order is Unchecked.
                                type: boolean
                            required:
                            - kind
                            - name
                            type: object
                          name:
                            pattern: ^[a-zA-Z][a-zA-Z0-9]*$
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    when:
                      description: When leaves the entry out unless it is true.
                      maxLength: 8192
                      type: string
                  required:
                  - object
                  type: object
                type: array
              pods:
                items:
                  description: RulePods is a number of like pods.
                  properties:
                    besideHooks:
                      description: |-
                        BesideHooks is how many of the pods a post-install hook is certain to run beside. It defaults
                        to 0, since Helm does not wait for an operator's pods.
                      format: int32
                      minimum: 0
                      type: integer
                    bootstrap:
                      description: Bootstrap pods run beside the others while the
                        object is first set up, and then go.
                      type: boolean
                    claims:
                      description: Claims are made for each pod.
                      items:
                        description: RulePodClaim is the claim that each pod of a
                          set gets.
                        properties:
                          bootstrap:
                            description: Bootstrap claims exist only while the object
                              is first set up. Under pods, the pods' own setting holds.
                            type: boolean
                          estimate:
                            description: Estimate, when not empty, says why the entry
                              is a guess. A guess may warn and never denies.
                            maxLength: 1024
                            type: string
                          firstOrdinal:
                            format: int32
                            minimum: 0
                            type: integer
                          forEach:
                            description: ForEach is a list. The entry is repeated
                              for each item of it.
                            maxLength: 8192
                            type: string
                          keepsFirstSize:
                            description: KeepsFirstSize is set when pods that are
                              added later get a claim of the size that was first ordered.
                            type: boolean
                          name:
                            description: Name is the claim's name or, under pods,
                              its volume's.
                            maxLength: 1024
                            type: string
                          nameFormat:
                            description: NameFormat names each claim, with {i} for
                              the pod's ordinal. Leave it out if names are random.
                            maxLength: 1024
                            type: string
                          resizes:
                            description: Resizes is true when the operator applies
                              a changed size to a claim that exists.
                            maxLength: 8192
                            type: string
                          size:
                            description: Expression is CEL over object, spec, name,
                              the variables above it and, under forEach, item and
                              index.
                            maxLength: 8192
                            type: string
                          spec:
                            description: Spec is a claim's spec. Size and StorageClass
                              replace those in it unless they are empty.
                            maxLength: 8192
                            type: string
                          storageClass:
                            description: Expression is CEL over object, spec, name,
                              the variables above it and, under forEach, item and
                              index.
                            maxLength: 8192
                            type: string
                          variables:
                            items:
                              description: |-
                                RuleVariable names a value for the expressions below it. It is computed when first used.
                                It has either an expression or a lookup.
                              properties:
                                expression:
                                  description: Expression is CEL over object, spec,
                                    name, the variables above it and, under forEach,
                                    item and index.
                                  maxLength: 8192
                                  type: string
                                lookup:
                                  description: RuleLookup finds another object, in
                                    the same order or among the kinds that Headroom
                                    may look up.
                                  properties:
                                    group:
                                      type: string
                                    kind:
                                      type: string
                                    name:
                                      description: Text is literal text in which each
                                        ${...} is a CEL expression.
                                      maxLength: 1024
                                      type: string
                                    namespace:
                                      description: Namespace defaults to the object's
                                        own.
                                      maxLength: 1024
                                      type: string
                                    optional:
                                      description: Optional makes a missing object
                                        an empty map. Otherwise the order is Unchecked.
                                      type: boolean
                                  required:
                                  - kind
                                  - name
                                  type: object
                                name:
                                  pattern: ^[a-zA-Z][a-zA-Z0-9]*$
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          when:
                            description: When leaves the entry out unless it is true.
                            maxLength: 8192
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    component:
                      description: Component names the pods in messages. It is unique
                        for one object.
                      maxLength: 1024
                      type: string
                    containers:
                      items:
                        description: RuleContainer is a container that the operator
                          adds.
                        properties:
                          estimate:
                            description: Estimate, when not empty, says why the entry
                              is a guess. A guess may warn and never denies.
                            maxLength: 1024
                            type: string
                          forEach:
                            description: ForEach is a list. The entry is repeated
                              for each item of it.
                            maxLength: 8192
                            type: string
                          name:
                            description: Text is literal text in which each ${...}
                              is a CEL expression.
                            maxLength: 1024
                            type: string
                          quotaLimits:
                            description: QuotaLimits is a map of the limits that the
                              operator sets only in a namespace whose quota counts
                              them.
                            maxLength: 8192
                            type: string
                          resources:
                            description: Resources has requests and limits.
                            maxLength: 8192
                            type: string
                          variables:
                            items:
                              description: |-
                                RuleVariable names a value for the expressions below it. It is computed when first used.
                                It has either an expression or a lookup.
                              properties:
                                expression:
                                  description: Expression is CEL over object, spec,
                                    name, the variables above it and, under forEach,
                                    item and index.
                                  maxLength: 8192
                                  type: string
                                lookup:
                                  description: RuleLookup finds another object, in
                                    the same order or among the kinds that Headroom
                                    may look up.
                                  properties:
                                    group:
                                      type: string
                                    kind:
                                      type: string
                                    name:
                                      description: Text is literal text in which each
                                        ${...} is a CEL expression.
                                      maxLength: 1024
                                      type: string
                                    namespace:
                                      description: Namespace defaults to the object's
                                        own.
                                      maxLength: 1024
                                      type: string
                                    optional:
                                      description: Optional makes a missing object
                                        an empty map. Otherwise the order is Unchecked.
                                      type: boolean
                                  required:
                                  - kind
                                  - name
                                  type: object
                                name:
                                  pattern: ^[a-zA-Z][a-zA-Z0-9]*$
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          when:
                            description: When leaves the entry out unless it is true.
                            maxLength: 8192
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    count:
                      description: Count defaults to 1.
                      maxLength: 8192
                      type: string
                    countPath:
                      description: CountPath is the field that findings about the
                        count point to, such as spec.replicas.
                      maxLength: 1024
                      type: string
                    estimate:
                      description: Estimate, when not empty, says why the entry is
                        a guess. A guess may warn and never denies.
                      maxLength: 1024
                      type: string
                    forEach:
                      description: ForEach is a list. The entry is repeated for each
                        item of it.
                      maxLength: 8192
                      type: string
                    initContainers:
                      items:
                        description: RuleContainer is a container that the operator
                          adds.
                        properties:
                          estimate:
                            description: Estimate, when not empty, says why the entry
                              is a guess. A guess may warn and never denies.
                            maxLength: 1024
                            type: string
                          forEach:
                            description: ForEach is a list. The entry is repeated
                              for each item of it.
                            maxLength: 8192
                            type: string
                          name:
                            description: Text is literal text in which each ${...}
                              is a CEL expression.
                            maxLength: 1024
                            type: string
                          quotaLimits:
                            description: QuotaLimits is a map of the limits that the
                              operator sets only in a namespace whose quota counts
                              them.
                            maxLength: 8192
                            type: string
                          resources:
                            description: Resources has requests and limits.
                            maxLength: 8192
                            type: string
                          variables:
                            items:
                              description: |-
                                RuleVariable names a value for the expressions below it. It is computed when first used.
                                It has either an expression or a lookup.
                              properties:
                                expression:
                                  description: Expression is CEL over object, spec,
                                    name, the variables above it and, under forEach,
                                    item and index.
                                  maxLength: 8192
                                  type: string
                                lookup:
                                  description: RuleLookup finds another object, in
                                    the same order or among the kinds that Headroom
                                    may look up.
                                  properties:
                                    group:
                                      type: string
                                    kind:
                                      type: string
                                    name:
                                      description: Text is literal text in which each
                                        ${...} is a CEL expression.
                                      maxLength: 1024
                                      type: string
                                    namespace:
                                      description: Namespace defaults to the object's
                                        own.
                                      maxLength: 1024
                                      type: string
                                    optional:
                                      description: Optional makes a missing object
                                        an empty map. Otherwise the order is Unchecked.
                                      type: boolean
                                  required:
                                  - kind
                                  - name
                                  type: object
                                name:
                                  pattern: ^[a-zA-Z][a-zA-Z0-9]*$
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          when:
                            description: When leaves the entry out unless it is true.
                            maxLength: 8192
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    labels:
                      description: Labels is a map of the pods' further labels.
                      maxLength: 8192
                      type: string
                    maxCount:
                      description: MaxCount is how far an autoscaler may raise Count.
                      maxLength: 8192
                      type: string
                    perNode:
                      description: PerNode, when true, puts one pod on each node in
                        place of Count.
                      maxLength: 8192
                      type: string
                    refusesScaleDown:
                      description: RefusesScaleDown is set when the operator ignores
                        an edit that lowers Count.
                      type: boolean
                    rollout:
                      description: Rollout is a Deployment's strategy; {} is the default
                        one. Without it, an update needs no spare room.
                      maxLength: 8192
                      type: string
                    selector:
                      description: Selector is a map of the labels that find these
                        pods once they run.
                      maxLength: 8192
                      type: string
                    spec:
                      description: Spec is a pod spec. Its containers are merged over
                        those above, by name.
                      maxLength: 8192
                      type: string
                    update:
                      description: Update defaults to Rolling.
                      enum:
                      - Rolling
                      - NewPodsOnly
                      - Replace
                      type: string
                    variables:
                      items:
                        description: |-
                          RuleVariable names a value for the expressions below it. It is computed when first used.
                          It has either an expression or a lookup.
                        properties:
                          expression:
                            description: Expression is CEL over object, spec, name,
                              the variables above it and, under forEach, item and
                              index.
                            maxLength: 8192
                            type: string
                          lookup:
                            description: RuleLookup finds another object, in the same
                              order or among the kinds that Headroom may look up.
                            properties:
                              group:
                                type: string
                              kind:
                                type: string
                              name:
                                description: Text is literal text in which each ${...}
                                  is a CEL expression.
                                maxLength: 1024
                                type: string
                              namespace:
                                description: Namespace defaults to the object's own.
                                maxLength: 1024
                                type: string
                              optional:
                                description: Optional makes a missing object an empty
                                  map. Otherwise the order is Unchecked.
                                type: boolean
                            required:
                            - kind
                            - name
                            type: object
                          name:
                            pattern: ^[a-zA-Z][a-zA-Z0-9]*$
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    when:
                      description: When leaves the entry out unless it is true.
                      maxLength: 8192
                      type: string
                  required:
                  - component
                  type: object
                type: array
              refusals:
                description: Refusals are specs that the API server stores and the
                  operator does not act on.
                items:
                  description: RuleRefusal is a spec that the operator refuses. Its
                    when says which.
                  properties:
                    candidates:
                      description: Candidates is a list of values to suggest in its
                        place, best first.
                      maxLength: 8192
                      type: string
                    estimate:
                      description: Estimate, when not empty, says why the entry is
                        a guess. A guess may warn and never denies.
                      maxLength: 1024
                      type: string
                    forEach:
                      description: ForEach is a list. The entry is repeated for each
                        item of it.
                      maxLength: 8192
                      type: string
                    message:
                      description: 'Message follows the name of the field: "must be
                        odd".'
                      maxLength: 1024
                      type: string
                    path:
                      description: Path is the field at fault, such as spec.replicas,
                        and Value is what it holds.
                      maxLength: 1024
                      type: string
                    value:
                      description: Text is literal text in which each ${...} is a
                        CEL expression.
                      maxLength: 1024
                      type: string
                    variables:
                      items:
                        description: |-
                          RuleVariable names a value for the expressions below it. It is computed when first used.
                          It has either an expression or a lookup.
                        properties:
                          expression:
                            description: Expression is CEL over object, spec, name,
                              the variables above it and, under forEach, item and
                              index.
                            maxLength: 8192
                            type: string
                          lookup:
                            description: RuleLookup finds another object, in the same
                              order or among the kinds that Headroom may look up.
                            properties:
                              group:
                                type: string
                              kind:
                                type: string
                              name:
                                description: Text is literal text in which each ${...}
                                  is a CEL expression.
                                maxLength: 1024
                                type: string
                              namespace:
                                description: Namespace defaults to the object's own.
                                maxLength: 1024
                                type: string
                              optional:
                                description: Optional makes a missing object an empty
                                  map. Otherwise the order is Unchecked.
                                type: boolean
                            required:
                            - kind
                            - name
                            type: object
                          name:
                            pattern: ^[a-zA-Z][a-zA-Z0-9]*$
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    when:
                      description: When leaves the entry out unless it is true.
                      maxLength: 8192
                      type: string
                  required:
                  - message
                  type: object
                type: array
              services:
                items:
                  description: RuleService is a number of like Services.
                  properties:
                    count:
                      description: Count defaults to 1.
                      maxLength: 8192
                      type: string
                    estimate:
                      description: Estimate, when not empty, says why the entry is
                        a guess. A guess may warn and never denies.
                      maxLength: 1024
                      type: string
                    forEach:
                      description: ForEach is a list. The entry is repeated for each
                        item of it.
                      maxLength: 8192
                      type: string
                    name:
                      description: Text is literal text in which each ${...} is a
                        CEL expression.
                      maxLength: 1024
                      type: string
                    spec:
                      description: Spec is a Service's spec. It defaults to a ClusterIP
                        Service with one port.
                      maxLength: 8192
                      type: string
                    variables:
                      items:
                        description: |-
                          RuleVariable names a value for the expressions below it. It is computed when first used.
                          It has either an expression or a lookup.
                        properties:
                          expression:
                            description: Expression is CEL over object, spec, name,
                              the variables above it and, under forEach, item and
                              index.
                            maxLength: 8192
                            type: string
                          lookup:
                            description: RuleLookup finds another object, in the same
                              order or among the kinds that Headroom may look up.
                            properties:
                              group:
                                type: string
                              kind:
                                type: string
                              name:
                                description: Text is literal text in which each ${...}
                                  is a CEL expression.
                                maxLength: 1024
                                type: string
                              namespace:
                                description: Namespace defaults to the object's own.
                                maxLength: 1024
                                type: string
                              optional:
                                description: Optional makes a missing object an empty
                                  map. Otherwise the order is Unchecked.
                                type: boolean
                            required:
                            - kind
                            - name
                            type: object
                          name:
                            pattern: ^[a-zA-Z][a-zA-Z0-9]*$
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    when:
                      description: When leaves the entry out unless it is true.
                      maxLength: 8192
                      type: string
                  required:
                  - name
                  type: object
                type: array
              source:
                description: Source records the code that the rule was read against.
                properties:
                  files:
                    items:
                      type: string
                    type: array
                  repository:
                    type: string
                  version:
                    type: string
                type: object
              variables:
                items:
                  description: |-
                    RuleVariable names a value for the expressions below it. It is computed when first used.
                    It has either an expression or a lookup.
                  properties:
                    expression:
                      description: Expression is CEL over object, spec, name, the
                        variables above it and, under forEach, item and index.
                      maxLength: 8192
                      type: string
                    lookup:
                      description: RuleLookup finds another object, in the same order
                        or among the kinds that Headroom may look up.
                      properties:
                        group:
                          type: string
                        kind:
                          type: string
                        name:
                          description: Text is literal text in which each ${...} is
                            a CEL expression.
                          maxLength: 1024
                          type: string
                        namespace:
                          description: Namespace defaults to the object's own.
                          maxLength: 1024
                          type: string
                        optional:
                          description: Optional makes a missing object an empty map.
                            Otherwise the order is Unchecked.
                          type: boolean
                      required:
                      - kind
                      - name
                      type: object
                    name:
                      pattern: ^[a-zA-Z][a-zA-Z0-9]*$
                      type: string
                  required:
                  - name
                  type: object
                type: array
            required:
            - group
            - kind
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
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

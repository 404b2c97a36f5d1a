---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: diagnoses.headroom.cozystack.io
spec:
  group: headroom.cozystack.io
  names:
    kind: Diagnosis
    listKind: DiagnosisList
    plural: diagnoses
    shortNames:
    - diag
    singular: diagnosis
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.kind
      name: Kind
      type: string
    - jsonPath: .status.name
      name: Application
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.stuck
      name: Stuck
      type: boolean
    - jsonPath: .status.notReadySince
      name: Since
      type: date
    - jsonPath: .status.causes[0].reason
      name: Reason
      type: string
    - jsonPath: .status.causes[0].code
      name: Code
      priority: 1
      type: string
    - jsonPath: .status.causes[0].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Diagnosis says how one application is doing, and why. It has the name of the application's
          HelmRelease, which owns it. Only Headroom writes it.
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
          status:
            description: DiagnosisStatus is also what `kubectl headroom diagnose -o
              json` prints for one application.
            properties:
              causes:
                description: Causes are sorted best first. An application that works,
                  or is merely starting, has none.
                items:
                  description: Cause is one root cause.
                  properties:
                    actions:
                      description: Actions start with the way out.
                      items:
                        description: CauseAction is a next step.
                        properties:
                          command:
                            description: Command can be pasted into a shell as it
                              is. It is empty for a step that no command takes.
                            type: string
                          label:
                            type: string
                          type:
                            description: CauseActionType is the kind of a next step.
                            type: string
                        required:
                        - command
                        - label
                        - type
                        type: object
                      type: array
                    code:
                      description: Code tells apart the faults that share a reason.
                      type: string
                    confidence:
                      description: Confidence says how directly the evidence shows
                        a cause.
                      type: string
                    container:
                      description: Container is the one whose log tells more.
                      properties:
                        log:
                          description: Log is the end of the log. Only the plugin
                            fills it in.
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        pod:
                          type: string
                        previous:
                          description: Previous is set when the run that failed is
                            the one before the present one.
                          type: boolean
                      required:
                      - name
                      - namespace
                      - pod
                      type: object
                    effects:
                      description: Effects are what else is wrong because of this
                        cause.
                      items:
                        type: string
                      type: array
                    evidence:
                      items:
                        type: string
                      type: array
                    message:
                      description: Message has a first line that stands alone; further
                        lines are indented by two spaces.
                      type: string
                    object:
                      description: Object is where the fault shows, as Kind/name.
                      type: string
                    reason:
                      type: string
                  required:
                  - actions
                  - code
                  - confidence
                  - evidence
                  - message
                  - reason
                  type: object
                type: array
              events:
                description: Events are the latest events of the objects in the tree,
                  oldest first.
                items:
                  description: ObjectEvent is a Kubernetes event.
                  properties:
                    count:
                      description: Count is left out of a stored Diagnosis, so that
                        a repeat writes nothing.
                      format: int32
                      type: integer
                    message:
                      type: string
                    object:
                      description: Object is Kind/name.
                      type: string
                    reason:
                      type: string
                    time:
                      description: Time is when it was last seen; in a stored Diagnosis,
                        when it was first seen.
                      format: date-time
                      type: string
                    type:
                      description: Type is Normal or Warning.
                      type: string
                  required:
                  - message
                  - object
                  - reason
                  - time
                  - type
                  type: object
                type: array
              kind:
                description: Kind is the application's, or HelmRelease for a plain
                  release.
                type: string
              name:
                type: string
              namespace:
                type: string
              notReadySince:
                description: NotReadySince is an RFC 3339 time. It is empty when all
                  is well.
                type: string
              notes:
                description: Notes say what could not be read, and what was left out
                  on purpose.
                items:
                  type: string
                type: array
              release:
                description: Release is absent when the HelmRelease could not be read.
                properties:
                  action:
                    description: Action is install or upgrade.
                    type: string
                  attempt:
                    description: Attempt counts from 1. It is the one that runs, or
                      else the last one that failed.
                    format: int64
                    type: integer
                  generation:
                    description: Generation is that of the spec that was diagnosed.
                    format: int64
                    type: integer
                  helmLogs:
                    description: HelmLogs is the text after "Last Helm logs:" in the
                      latest failure's event.
                    type: string
                  history:
                    description: History is sorted newest first.
                    items:
                      description: Revision is one entry of a release's history.
                      properties:
                        chart:
                          description: Chart is name@version.
                          type: string
                        deployed:
                          format: date-time
                          type: string
                        status:
                          type: string
                        version:
                          format: int64
                          type: integer
                      required:
                      - chart
                      - status
                      - version
                      type: object
                    type: array
                  name:
                    type: string
                  progress:
                    description: Progress is a sentence on the attempt, its timeout
                      and the retries. It is empty for a Ready release.
                    type: string
                  ready:
                    description: Ready is the condition in Flux's own words, even
                      while Headroom's stand in the release.
                    properties:
                      message:
                        type: string
                      reason:
                        type: string
                      status:
                        type: string
                    required:
                    - message
                    - reason
                    - status
                    type: object
                  retriesForever:
                    type: boolean
                  retryInterval:
                    type: string
                  strategy:
                    description: Strategy is RetryOnFailure or RemediateOnFailure.
                    type: string
                  timeout:
                    type: string
                  timesOutAt:
                    description: TimesOutAt is set while an attempt runs.
                    format: date-time
                    type: string
                required:
                - name
                type: object
              state:
                description: State is Ready, Degraded, Unavailable or Missing.
                type: string
              stuck:
                description: Stuck is set once the application has not worked for
                  longer than a threshold.
                type: boolean
              timeline:
                description: Timeline is sorted oldest first.
                items:
                  description: Moment is one entry of a timeline.
                  properties:
                    message:
                      type: string
                    object:
                      description: Object is Kind/name.
                      type: string
                    time:
                      format: date-time
                      type: string
                  required:
                  - message
                  - object
                  - time
                  type: object
                type: array
              tree:
                description: Tree starts at the application.
                properties:
                  cause:
                    description: Cause is the reason of a cause that lies in this
                      object.
                    type: string
                  children:
                    x-kubernetes-preserve-unknown-fields: true
                  kind:
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                  state:
                    description: State is empty for an object that reports none, and
                      for one of an older revision.
                    type: string
                  summary:
                    description: 'Summary is a few words: "1/3 ready".'
                    type: string
                required:
                - kind
                - name
                type: object
            required:
            - causes
            - kind
            - name
            - namespace
            - notReadySince
            - state
            - stuck
            - timeline
            - tree
            type: object
        type: object
    served: true
    storage: true
    subresources: {}

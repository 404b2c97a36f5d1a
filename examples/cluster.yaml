# A small cluster, written by hand, for the tour and the tutorial. `kubectl headroom snapshot` makes such a file of a real one.
apiVersion: headroom.cozystack.io/v1alpha1
kind: Snapshot
metadata: {name: cluster}
formatVersion: 2
taken: "2026-01-05T09:08:00Z"
---
apiVersion: v1
kind: Namespace
metadata: {name: default}
---
apiVersion: v1
kind: Node
metadata: {name: worker-1}
status:
  allocatable: {cpu: "8", memory: 24Gi, ephemeral-storage: 100Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: replicated
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: linstor.csi.linbit.com
allowVolumeExpansion: true
---
# The tenant has 10Gi, of which the application below uses 2Gi.
apiVersion: v1
kind: ResourceQuota
metadata: {name: tenant-quota, namespace: default}
spec:
  hard: {limits.cpu: "8", limits.memory: 10Gi}
status:
  hard: {limits.cpu: "8", limits.memory: 10Gi}
  used: {limits.cpu: "1", limits.memory: 2Gi}
---
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata: {name: vllm}
spec:
  application: {kind: VllmInference, plural: vllminferences, singular: vllminference}
  release:
    prefix: vllm-
    chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: vllm}
---
# The application mistral was ordered with an image tag that does not exist.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: vllm-mistral
  namespace: default
  generation: 1
  creationTimestamp: "2026-01-05T09:00:00Z"
  labels:
    apps.cozystack.io/application.group: apps.cozystack.io
    apps.cozystack.io/application.kind: VllmInference
    apps.cozystack.io/application.name: mistral
spec:
  interval: 5m
  chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: vllm}
  values:
    image: registry.example/vllm:0.111
    resources: {cpu: 1, memory: 2Gi}
status:
  observedGeneration: 1
  conditions:
    - {type: Ready, status: Unknown, reason: Progressing, lastTransitionTime: "2026-01-05T09:00:01Z", message: "Running 'install' action with timeout of 10m0s"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vllm-mistral
  namespace: default
  uid: deployment
  creationTimestamp: "2026-01-05T09:00:02Z"
  labels: {helm.toolkit.fluxcd.io/name: vllm-mistral, helm.toolkit.fluxcd.io/namespace: default}
spec:
  replicas: 1
  selector: {matchLabels: &labels {app.kubernetes.io/name: vllm, app.kubernetes.io/instance: vllm-mistral}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: vllm
          image: registry.example/vllm:0.111
          resources: {limits: {cpu: "1", memory: 2Gi}, requests: {cpu: 100m, memory: 2Gi}}
status: {replicas: 1, updatedReplicas: 1, unavailableReplicas: 1}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: vllm-mistral-7d9c6b8f4
  namespace: default
  uid: replicaset
  creationTimestamp: "2026-01-05T09:00:02Z"
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: vllm-mistral, uid: deployment, controller: true}]
spec: {replicas: 1}
status: {replicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: vllm-mistral-7d9c6b8f4-x2k8p
  namespace: default
  creationTimestamp: "2026-01-05T09:00:02Z"
  labels: {app.kubernetes.io/name: vllm, app.kubernetes.io/instance: vllm-mistral}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: vllm-mistral-7d9c6b8f4, uid: replicaset, controller: true}]
spec:
  nodeName: worker-1
  containers:
    - name: vllm
      image: registry.example/vllm:0.111
      resources: {limits: {cpu: "1", memory: 2Gi}, requests: {cpu: 100m, memory: 2Gi}}
status:
  phase: Pending
  containerStatuses:
    - name: vllm
      image: registry.example/vllm:0.111
      state:
        waiting:
          reason: ErrImagePull
          message: 'failed to resolve reference "registry.example/vllm:0.111": registry.example/vllm:0.111: not found'

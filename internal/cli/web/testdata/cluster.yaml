# A small cluster at 12:00, for the catalogue in examples/: three applications stuck, one starting, two ready.
{apiVersion: v1, kind: Namespace, metadata: {name: tenant-ml}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: tenant-shop}}
---
apiVersion: v1
kind: Node
metadata: {name: worker-1}
status: {allocatable: {cpu: 16, memory: 16Gi, pods: 110, ephemeral-storage: 200Gi}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: worker-2}
status: {allocatable: {cpu: 16, memory: 8Gi, pods: 110, ephemeral-storage: 200Gi}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: worker-3}
spec: {taints: [{key: drbd.linbit.com/lost-quorum, effect: NoSchedule}]}
status: {allocatable: {cpu: 16, memory: 32Gi, pods: 110, ephemeral-storage: 200Gi}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: example.com/local
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: tenant-quota, namespace: tenant-ml}
spec: {hard: &hard {limits.cpu: 12, limits.memory: 12Gi, requests.storage: 100Gi}}
status: {hard: *hard, used: {limits.cpu: 3, limits.memory: 4Gi, requests.storage: 30Gi}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: vllm-embeddings
  namespace: tenant-ml
  creationTimestamp: "2026-03-02T08:10:00Z"
  labels: {apps.cozystack.io/application.group: apps.cozystack.io, apps.cozystack.io/application.kind: VllmInference, apps.cozystack.io/application.name: embeddings}
spec:
  chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: vllm}
  install: {timeout: 10m, strategy: {name: RetryOnFailure, retryInterval: 30s}}
  values: {replicas: 1, model: bge-small}
status:
  conditions: [{type: Ready, status: "True", reason: InstallSucceeded, message: Helm install succeeded, lastTransitionTime: "2026-03-02T08:10:00Z"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: vllm-embeddings
  namespace: tenant-ml
  creationTimestamp: "2026-03-02T08:10:00Z"
  labels: {helm.toolkit.fluxcd.io/name: vllm-embeddings, helm.toolkit.fluxcd.io/namespace: tenant-ml}
spec: {replicas: 1, selector: {matchLabels: {app: vllm-embeddings}}}
status: {replicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: vllm-embeddings-0
  namespace: tenant-ml
  creationTimestamp: "2026-03-02T08:10:00Z"
  labels: {app: vllm-embeddings}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: vllm-embeddings, controller: true}]
spec: {nodeName: worker-1, containers: [{name: server, image: "registry.example/vllm:0.12", resources: {limits: {cpu: 1, memory: 2Gi}}}]}
status:
  phase: Running
  containerStatuses: [{name: server, ready: true, state: {running: {}}}]
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T08:10:00Z"}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: vllm-chat
  namespace: tenant-ml
  creationTimestamp: "2026-03-02T11:42:00Z"
  labels: {apps.cozystack.io/application.group: apps.cozystack.io, apps.cozystack.io/application.kind: VllmInference, apps.cozystack.io/application.name: chat}
spec:
  chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: vllm}
  install: {timeout: 10m, strategy: {name: RetryOnFailure, retryInterval: 30s}}
  values: {}
status:
  conditions: [{type: Ready, status: Unknown, reason: Progressing, message: Running 'install' action with timeout of 10m0s, lastTransitionTime: "2026-03-02T11:42:00Z"}]
  installFailures: 1
  lastAttemptedReleaseAction: install
  history: [{name: vllm-chat, version: 1, chartName: vllm, chartVersion: 0.1.0, status: failed, firstDeployed: "2026-03-02T11:42:00Z", lastDeployed: "2026-03-02T11:42:00Z"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: vllm-chat
  namespace: tenant-ml
  creationTimestamp: "2026-03-02T11:42:00Z"
  labels: {helm.toolkit.fluxcd.io/name: vllm-chat, helm.toolkit.fluxcd.io/namespace: tenant-ml}
spec: {replicas: 1, selector: {matchLabels: {app: vllm-chat}}}
status: {replicas: 1, readyReplicas: 0, availableReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: vllm-chat-0
  namespace: tenant-ml
  creationTimestamp: "2026-03-02T11:42:00Z"
  labels: {app: vllm-chat}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: vllm-chat, controller: true}]
spec: {nodeName: worker-1, containers: [{name: server, image: "registry.example/vllm:0.12", resources: {limits: {cpu: 1, memory: 2Gi}}}]}
status:
  phase: Running
  containerStatuses: [{name: server, restartCount: 7, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137, finishedAt: "2026-03-02T11:58:00Z"}}}]
  conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-03-02T11:42:00Z"}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: database-orders
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T09:00:00Z"
  labels: {apps.cozystack.io/application.group: apps.cozystack.io, apps.cozystack.io/application.kind: Database, apps.cozystack.io/application.name: orders}
spec:
  chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: database}
  install: {timeout: 10m, strategy: {name: RetryOnFailure, retryInterval: 30s}}
  values: {}
status:
  conditions: [{type: Ready, status: "True", reason: InstallSucceeded, message: Helm install succeeded, lastTransitionTime: "2026-03-02T09:00:00Z"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database-orders
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T09:00:00Z"
  labels: {helm.toolkit.fluxcd.io/name: database-orders, helm.toolkit.fluxcd.io/namespace: tenant-shop}
spec: {replicas: 1, selector: {matchLabels: {app: database-orders}}}
status: {replicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: database-orders-0
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T09:00:00Z"
  labels: {app: database-orders}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: database-orders, controller: true}]
spec: {nodeName: worker-2, containers: [{name: server, image: "registry.example/database:0.12", resources: {limits: {cpu: 1, memory: 2Gi}}}]}
status:
  phase: Running
  containerStatuses: [{name: server, ready: true, state: {running: {}}}]
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T09:00:00Z"}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: database-reports
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T10:55:00Z"
  labels: {apps.cozystack.io/application.group: apps.cozystack.io, apps.cozystack.io/application.kind: Database, apps.cozystack.io/application.name: reports}
spec:
  chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: database}
  install: {timeout: 10m, strategy: {name: RetryOnFailure, retryInterval: 30s}}
  values: {}
status:
  conditions: [{type: Ready, status: Unknown, reason: Progressing, message: Running 'install' action with timeout of 10m0s, lastTransitionTime: "2026-03-02T10:55:00Z"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database-reports
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T10:55:00Z"
  labels: {helm.toolkit.fluxcd.io/name: database-reports, helm.toolkit.fluxcd.io/namespace: tenant-shop}
spec: {replicas: 1, selector: {matchLabels: {app: database-reports}}}
status: {replicas: 1, readyReplicas: 0, availableReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: database-reports-0
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T10:55:00Z"
  labels: {app: database-reports}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: database-reports, controller: true}]
spec: {containers: [{name: server, image: "registry.example/database:0.12", resources: {limits: {cpu: 1, memory: 24Gi}}}]}
status:
  phase: Pending
  conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient memory.", lastTransitionTime: "2026-03-02T10:55:00Z"}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: vllm-search
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T11:31:00Z"
  labels: {apps.cozystack.io/application.group: apps.cozystack.io, apps.cozystack.io/application.kind: VllmInference, apps.cozystack.io/application.name: search}
spec:
  chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: vllm}
  install: {timeout: 10m, strategy: {name: RetryOnFailure, retryInterval: 30s}}
  values: {}
status:
  conditions: [{type: Ready, status: Unknown, reason: Progressing, message: Running 'install' action with timeout of 10m0s, lastTransitionTime: "2026-03-02T11:31:00Z"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: vllm-search
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T11:31:00Z"
  labels: {helm.toolkit.fluxcd.io/name: vllm-search, helm.toolkit.fluxcd.io/namespace: tenant-shop}
spec: {replicas: 1, selector: {matchLabels: {app: vllm-search}}}
status: {replicas: 1, readyReplicas: 0, availableReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: vllm-search-0
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T11:31:00Z"
  labels: {app: vllm-search}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: vllm-search, controller: true}]
spec: {nodeName: worker-1, containers: [{name: server, image: "registry.example/vllm:0.12", resources: {limits: {cpu: 1, memory: 2Gi}}}]}
status:
  phase: Pending
  containerStatuses: [{name: server, state: {waiting: {reason: ErrImagePull, message: "registry.example/vllm:0.12: not found"}}}]
  conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-03-02T11:31:00Z"}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: database-sessions
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T11:59:00Z"
  labels: {apps.cozystack.io/application.group: apps.cozystack.io, apps.cozystack.io/application.kind: Database, apps.cozystack.io/application.name: sessions}
spec:
  chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: database}
  install: {timeout: 10m, strategy: {name: RetryOnFailure, retryInterval: 30s}}
  values: {}
status:
  conditions: [{type: Ready, status: Unknown, reason: Progressing, message: Running 'install' action with timeout of 10m0s, lastTransitionTime: "2026-03-02T11:59:00Z"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database-sessions
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T11:59:00Z"
  labels: {helm.toolkit.fluxcd.io/name: database-sessions, helm.toolkit.fluxcd.io/namespace: tenant-shop}
spec: {replicas: 1, selector: {matchLabels: {app: database-sessions}}}
status: {replicas: 1, readyReplicas: 0, availableReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: database-sessions-0
  namespace: tenant-shop
  creationTimestamp: "2026-03-02T11:59:00Z"
  labels: {app: database-sessions}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: database-sessions, controller: true}]
spec: {nodeName: worker-1, containers: [{name: server, image: "registry.example/database:0.12", resources: {limits: {cpu: 1, memory: 1Gi}}}]}
status:
  phase: Pending
  containerStatuses: [{name: server, state: {waiting: {reason: ContainerCreating}}}]
  conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-03-02T11:59:00Z"}]
---
apiVersion: v1
kind: Event
metadata: {name: back-off, namespace: tenant-ml}
involvedObject: {apiVersion: v1, kind: Pod, namespace: tenant-ml, name: vllm-chat-0}
type: Warning
reason: BackOff
message: Back-off restarting failed container server
count: 31
lastTimestamp: "2026-03-02T11:59:00Z"
---
apiVersion: v1
kind: Event
metadata: {name: install-failed, namespace: tenant-ml}
involvedObject: {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, namespace: tenant-ml, name: vllm-chat}
type: Warning
reason: InstallFailed
message: "Helm install failed: timeout waiting for StatefulSet/vllm-chat\n\nLast Helm logs:\n\nwaiting for resource: StatefulSet/vllm-chat"
lastTimestamp: "2026-03-02T11:52:00Z"

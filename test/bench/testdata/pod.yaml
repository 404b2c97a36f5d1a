# A running pod with a sidecar, as an API server stores it. The benchmarks vary its names, node and size.
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  annotations:
    checksum/config: 3f1c9d4be2a07c58d6b1e94f70a2c3d5e8b6f1a49c0d7e2b5a83f6c1d9e04b72
    kubernetes.io/limit-ranger: "LimitRanger plugin set: ephemeral-storage request for container server"
  managedFields:
    - manager: kube-controller-manager
      operation: Update
      apiVersion: v1
      time: "2026-01-01T00:00:00Z"
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations: {.: {}, f:checksum/config: {}}
          f:generateName: {}
          f:labels: {.: {}, f:app.kubernetes.io/instance: {}, f:app.kubernetes.io/name: {}, f:pod-template-hash: {}}
          f:ownerReferences: {.: {}, 'k:{"uid":"7b0c5b0e-55a1-4f43-9c0b-1d2e3f4a5b6c"}': {}}
        f:spec:
          f:containers:
            'k:{"name":"server"}': &container
              .: {}
              f:env: {.: {}, 'k:{"name":"LOG_LEVEL"}': {.: {}, f:name: {}, f:value: {}}}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:ports: {.: {}, 'k:{"containerPort":8080,"protocol":"TCP"}': {.: {}, f:containerPort: {}, f:name: {}, f:protocol: {}}}
              f:resources: {.: {}, f:limits: {.: {}, f:cpu: {}, f:memory: {}}, f:requests: {.: {}, f:cpu: {}, f:memory: {}}}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
            'k:{"name":"exporter"}': *container
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
    - manager: kubelet
      operation: Update
      subresource: status
      apiVersion: v1
      time: "2026-01-01T00:00:05Z"
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            'k:{"type":"ContainersReady"}': &condition {.: {}, f:lastProbeTime: {}, f:lastTransitionTime: {}, f:status: {}, f:type: {}}
            'k:{"type":"Initialized"}': *condition
            'k:{"type":"PodReadyToStartContainers"}': *condition
            'k:{"type":"Ready"}': *condition
          f:containerStatuses: {}
          f:hostIP: {}
          f:phase: {}
          f:podIP: {}
          f:startTime: {}
spec:
  containers:
    - name: server
      image: registry.example/server:1.4.2
      imagePullPolicy: IfNotPresent
      env:
        - {name: LOG_LEVEL, value: info}
        - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
        - {name: PASSWORD, valueFrom: {secretKeyRef: {name: credentials, key: password}}}
      ports: [{name: http, containerPort: 8080, protocol: TCP}]
      readinessProbe: {httpGet: {path: /ready, port: http, scheme: HTTP}, failureThreshold: 3, periodSeconds: 10, successThreshold: 1, timeoutSeconds: 1}
      resources: {limits: {cpu: "1", memory: 1Gi}, requests: {cpu: 100m, memory: 1Gi}}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts: &mounts [{name: kube-api-access-x7k2p, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}]
    - name: exporter
      image: registry.example/exporter:1
      imagePullPolicy: IfNotPresent
      ports: [{name: metrics, containerPort: 9100, protocol: TCP}]
      resources: {limits: {cpu: 100m, memory: 128Mi}, requests: {cpu: 10m, memory: 128Mi}}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts: *mounts
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  volumes:
    - name: kube-api-access-x7k2p
      projected:
        defaultMode: 420
        sources:
          - serviceAccountToken: {expirationSeconds: 3607, path: token}
          - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
          - downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}
status:
  phase: Running
  qosClass: Burstable
  hostIP: 192.0.2.10
  podIP: 198.51.100.20
  startTime: "2026-01-01T00:00:00Z"
  conditions:
    - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: "2026-01-01T00:00:02Z"}
    - {type: Initialized, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Ready, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}
    - {type: ContainersReady, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}
    - {type: PodScheduled, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}
  containerStatuses:
    - &status
      name: server
      image: registry.example/server:1.4.2
      imageID: registry.example/server@sha256:9a7e1c3b5d2f48e6a0b9c7d1e3f5a2b4c6d8e0f1a3b5c7d9e2f4a6b8c0d1e3f5
      containerID: containerd://5d2f48e6a0b9c7d1e3f5a2b4c6d8e0f1a3b5c7d9e2f4a6b8c0d1e3f59a7e1c3b
      ready: true
      started: true
      restartCount: 0
      state: {running: {startedAt: "2026-01-01T00:00:02Z"}}
    - {<<: *status, name: exporter}

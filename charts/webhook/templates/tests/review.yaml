{{- /* One name for all four: `helm test --logs` asks for the log of a pod named after each hook. */ -}}
{{- define "headroom.testMetadata" -}}
name: headroom-test
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "headroom.labels" . | nindent 2 }}
annotations:
  helm.sh/hook: test
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "headroom.testMetadata" . | nindent 2 }}
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "headroom.testMetadata" . | nindent 2 }}
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
rules:
  - apiGroups: [headroom.cozystack.io]
    resources: [reviews]
    verbs: [create]
  # A Review answers only for what its caller may create. The test creates none.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "headroom.testMetadata" . | nindent 2 }}
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-test}
subjects:
  - {kind: ServiceAccount, name: headroom-test, namespace: {{ .Release.Namespace | quote }}}
---
# A report on a dry-run Review proves the CRD, the Service, the certificate and the server's caches.
apiVersion: v1
kind: Pod
metadata: {{- include "headroom.testMetadata" . | nindent 2 }}
    # Kept until the next run, so that `helm test --logs` has something to show.
    helm.sh/hook-delete-policy: before-hook-creation
    headroom.cozystack.io/test-order: '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "headroom-test"}}'
spec:
  restartPolicy: Never
  serviceAccountName: headroom-test
  {{- include "headroom.podBasics" . | nindent 2 }}
  containers:
    - name: check
      {{- include "headroom.containerBasics" . | nindent 6 }}
      command: [kubectl-headroom]
      args: [check, --strict, "--namespace={{ .Release.Namespace }}", --filename=/order/order.json]
      resources:
        requests: {cpu: 10m, memory: 64Mi}
        limits: {cpu: 500m, memory: 128Mi}
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
        - {name: order, mountPath: /order, readOnly: true}
  volumes:
    - name: order
      downwardAPI:
        items:
          - path: order.json
            fieldRef:
              fieldPath: metadata.annotations['headroom.cozystack.io/test-order']

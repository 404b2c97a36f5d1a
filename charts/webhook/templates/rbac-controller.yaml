apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-controller
  labels: {{- include "headroom.labels" . | nindent 4 }}
rules:
  # Granted even when rewriting is off, since Flux's own text must then be put back.
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases/status]
    verbs: [patch, update]
  - apiGroups: [headroom.cozystack.io]
    resources: [diagnoses]
    verbs: [get, list, watch{{ if .Values.controller.enabled }}, create, update, patch, delete{{ end }}]
  {{- if .Values.controller.enabled }}
  # What a release makes, to find the cause in.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom-controller
  labels: {{- include "headroom.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-controller}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: {{ .Release.Namespace | quote }}}

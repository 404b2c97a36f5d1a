apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-view
  labels:
    {{- include "headroom.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregate }}
    rbac.cozystack.io/aggregate-to-tenant: "true"
    rbac.cozystack.io/aggregate-to-tenant-view: "true"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  - apiGroups: [headroom.cozystack.io]
    resources: [diagnoses]
    verbs: [get, list, watch]
---
# For the roles that can order an application: a Review answers for nothing else.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-review
  labels:
    {{- include "headroom.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregate }}
    rbac.cozystack.io/aggregate-to-tenant: "true"
    rbac.cozystack.io/aggregate-to-tenant-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- end }}
rules:
  - apiGroups: [headroom.cozystack.io]
    resources: [reviews]
    verbs: [create]
---
# Bound to no one. Whoever it is bound to may skip the checks with the bypass annotation.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-bypass
  labels: {{- include "headroom.labels" . | nindent 4 }}
rules:
  - apiGroups: [headroom.cozystack.io]
    resources: [headroompolicies]
    verbs: [bypass]

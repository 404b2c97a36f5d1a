apiVersion: v1
kind: Namespace
metadata:
  name: cozy-system
---
# Tenant roles that aggregate through Cozystack's labels: view into use, and both into admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cozy:tenant:view
  labels:
    rbac.cozystack.io/aggregate-to-tenant-use: "true"
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.cozystack.io/aggregate-to-tenant-view: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cozy:tenant:use
  labels:
    rbac.cozystack.io/aggregate-to-tenant-admin: "true"
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.cozystack.io/aggregate-to-tenant-use: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cozy:tenant:admin
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.cozystack.io/aggregate-to-tenant-admin: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cozy:tenant:view:base
  labels:
    rbac.cozystack.io/aggregate-to-tenant-view: "true"
rules:
  - apiGroups: [apps.cozystack.io]
    resources: ["*"]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods, services, endpoints, events, resourcequotas]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cozy:tenant:admin:base
  labels:
    rbac.cozystack.io/aggregate-to-tenant-admin: "true"
rules:
  - apiGroups: [apps.cozystack.io]
    resources: ["*"]
    verbs: [create, update, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]

apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-controller
  labels: {{- include "headroom.labels" . | nindent 4 }}
rules:
  # Granted even when rewriting is off, since Flux's own text must then be put back, and stale Diagnoses removed.
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases/status]
    verbs: [patch]
  - apiGroups: [headroom.cozystack.io]
    resources: [diagnoses]
    verbs: [get, list, watch, delete{{ if .Values.controller.enabled }}, create, update{{ end }}]
  {{- if .Values.controller.enabled }}
  # What a release makes, to find the cause in.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list]
  # The operators' objects between a release and its pods.
  - {apiGroups: [postgresql.cnpg.io], resources: [clusters], verbs: [get, list]}
  - {apiGroups: [k8s.mariadb.com], resources: [mariadbs], verbs: [get, list]}
  - {apiGroups: [psmdb.percona.com], resources: [perconaservermongodbs], verbs: [get, list]}
  - {apiGroups: [databases.spotahome.com], resources: [redisfailovers], verbs: [get, list]}
  - {apiGroups: [kafka.strimzi.io], resources: [kafkas], verbs: [get, list]}
  - {apiGroups: [core.strimzi.io], resources: [strimzipodsets], verbs: [get, list]}
  - {apiGroups: [clickhouse.altinity.com], resources: [clickhouseinstallations], verbs: [get, list]}
  - {apiGroups: [clickhouse-keeper.altinity.com], resources: [clickhousekeeperinstallations], verbs: [get, list]}
  - {apiGroups: [rabbitmq.com], resources: [rabbitmqclusters], verbs: [get, list]}
  - {apiGroups: [opensearch.opster.io], resources: [opensearchclusters], verbs: [get, list]}
  - {apiGroups: [apps.foundationdb.org], resources: [foundationdbclusters], verbs: [get, list]}
  - {apiGroups: [etcd-operator.cozystack.io], resources: [etcdclusters], verbs: [get, list]}
  - {apiGroups: [kubevirt.io], resources: [virtualmachines, virtualmachineinstances], verbs: [get, list]}
  - {apiGroups: [cdi.kubevirt.io], resources: [datavolumes], verbs: [get, list]}
  - {apiGroups: [controlplane.cluster.x-k8s.io], resources: [kamajicontrolplanes], verbs: [get, list]}
  - {apiGroups: [kamaji.clastix.io], resources: [tenantcontrolplanes], verbs: [get, list]}
  - {apiGroups: [cluster.x-k8s.io], resources: [clusters, machinedeployments, machinesets, machines], verbs: [get, list]}
  - {apiGroups: [operator.victoriametrics.com], resources: [vmclusters, vlclusters, vmagents, vmalerts, vmalertmanagers], verbs: [get, list]}
  - {apiGroups: [grafana.integreatly.org], resources: [grafanas], verbs: [get, list]}
  - {apiGroups: [cert-manager.io], resources: [certificates], verbs: [get, list]}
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

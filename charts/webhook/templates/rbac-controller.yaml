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
  # The repository of a chart that cannot be fetched.
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [helmrepositories, gitrepositories, buckets]
    verbs: [get]
  # The operators' objects between a release and its pods.
  - {apiGroups: [postgresql.cnpg.io], resources: [clusters], verbs: [get, list, watch]}
  - {apiGroups: [k8s.mariadb.com], resources: [mariadbs], verbs: [get, list, watch]}
  - {apiGroups: [psmdb.percona.com], resources: [perconaservermongodbs], verbs: [get, list, watch]}
  - {apiGroups: [databases.spotahome.com], resources: [redisfailovers], verbs: [get, list, watch]}
  - {apiGroups: [kafka.strimzi.io], resources: [kafkas], verbs: [get, list, watch]}
  - {apiGroups: [core.strimzi.io], resources: [strimzipodsets], verbs: [get, list, watch]}
  - {apiGroups: [clickhouse.altinity.com], resources: [clickhouseinstallations], verbs: [get, list, watch]}
  - {apiGroups: [clickhouse-keeper.altinity.com], resources: [clickhousekeeperinstallations], verbs: [get, list, watch]}
  - {apiGroups: [rabbitmq.com], resources: [rabbitmqclusters], verbs: [get, list, watch]}
  - {apiGroups: [opensearch.opster.io], resources: [opensearchclusters], verbs: [get, list, watch]}
  - {apiGroups: [apps.foundationdb.org], resources: [foundationdbclusters], verbs: [get, list, watch]}
  - {apiGroups: [etcd-operator.cozystack.io], resources: [etcdclusters], verbs: [get, list, watch]}
  - {apiGroups: [kubevirt.io], resources: [virtualmachines, virtualmachineinstances], verbs: [get, list, watch]}
  - {apiGroups: [cdi.kubevirt.io], resources: [datavolumes], verbs: [get, list, watch]}
  - {apiGroups: [controlplane.cluster.x-k8s.io], resources: [kamajicontrolplanes], verbs: [get, list, watch]}
  - {apiGroups: [kamaji.clastix.io], resources: [tenantcontrolplanes], verbs: [get, list, watch]}
  - {apiGroups: [cluster.x-k8s.io], resources: [clusters, machinedeployments, machinesets, machines], verbs: [get, list, watch]}
  - {apiGroups: [operator.victoriametrics.com], resources: [vmclusters, vlclusters, vmagents, vmalerts, vmalertmanagers], verbs: [get, list, watch]}
  - {apiGroups: [grafana.integreatly.org], resources: [grafanas], verbs: [get, list, watch]}
  - {apiGroups: [cert-manager.io], resources: [certificates, certificaterequests], verbs: [get, list, watch]}
  - {apiGroups: [external-secrets.io], resources: [externalsecrets], verbs: [get, list, watch]}
  - {apiGroups: [objectstorage.k8s.io], resources: [bucketaccesses], verbs: [get, list, watch]}
  - {apiGroups: [acme.cert-manager.io], resources: [orders, challenges], verbs: [get, list, watch]}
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

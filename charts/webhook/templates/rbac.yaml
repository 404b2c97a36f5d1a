apiVersion: v1
kind: ServiceAccount
metadata:
  name: headroom
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "headroom.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom
  labels: {{- include "headroom.labels" . | nindent 4 }}
rules:
  # The picture of the cluster's capacity.
  - apiGroups: [""]
    resources: [namespaces, nodes, pods, resourcequotas, limitranges, persistentvolumes, persistentvolumeclaims, services]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csistoragecapacities, csidrivers, csinodes]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses]
    verbs: [get, list, watch]
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [get, list, watch]
  # Kinds that arrive after the server has started, and the schemas of those that charts make.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
  # Which objects a webhook may complete before they are validated.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    verbs: [list]
  # Bindings, whose role may not change, and the accounts that hooks need.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings, clusterrolebindings]
    verbs: [get]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get]
  # The catalogue, its charts and the stored applications.
  - apiGroups: [cozystack.io]
    resources: [applicationdefinitions, schedulingclasses]
    verbs: [get, list, watch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [externalartifacts, helmcharts, ocirepositories]
    verbs: [get, list, watch]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, watch]
  # A release's values. This is the only Secret that Headroom can read.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [cozystack-values]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  # What charts may look up, beyond the other rules here.
  - apiGroups: [cdi.kubevirt.io]
    resources: [datavolumes]
    verbs: [get, list]
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines]
    verbs: [get, list]
  - apiGroups: [instancetype.kubevirt.io]
    resources: [virtualmachineclusterinstancetypes, virtualmachineclusterpreferences]
    verbs: [get, list]
  - apiGroups: [cozystack.io]
    resources: [packages]
    verbs: [get, list]
  # A release's live objects, which an update is compared with. They are read on demand.
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [get, list]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list]}
  - {apiGroups: [""], resources: [replicationcontrollers], verbs: [get, list]}
  - {apiGroups: [apps.foundationdb.org], resources: [foundationdbclusters, foundationdbbackups], verbs: [get, list]}
  - {apiGroups: [clickhouse.altinity.com], resources: [clickhouseinstallations], verbs: [get, list]}
  - {apiGroups: [clickhouse-keeper.altinity.com], resources: [clickhousekeeperinstallations], verbs: [get, list]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments], verbs: [get, list]}
  - {apiGroups: [controlplane.cluster.x-k8s.io], resources: [kamajicontrolplanes], verbs: [get, list]}
  - {apiGroups: [databases.spotahome.com], resources: [redisfailovers], verbs: [get, list]}
  - {apiGroups: [etcd-operator.cozystack.io], resources: [etcdclusters], verbs: [get, list]}
  - {apiGroups: [gateway.cozystack.io], resources: [tenantgateways], verbs: [get, list]}
  - {apiGroups: [grafana.integreatly.org], resources: [grafanas], verbs: [get, list]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [kubevirtmachinetemplates], verbs: [get, list]}
  - {apiGroups: [k8s.mariadb.com], resources: [mariadbs], verbs: [get, list]}
  - {apiGroups: [kafka.strimzi.io], resources: [kafkas, kafkanodepools], verbs: [get, list]}
  - {apiGroups: [opensearch.opster.io], resources: [opensearchclusters], verbs: [get, list]}
  - {apiGroups: [operator.victoriametrics.com], resources: [vmclusters, vlclusters, vmagents, vmalerts, vmalertmanagers], verbs: [get, list]}
  - {apiGroups: [postgresql.cnpg.io], resources: [clusters], verbs: [get, list]}
  - {apiGroups: [psmdb.percona.com], resources: [perconaservermongodbs], verbs: [get, list]}
  - {apiGroups: [rabbitmq.com], resources: [rabbitmqclusters], verbs: [get, list]}
  # Headroom's own configuration.
  - apiGroups: [headroom.cozystack.io]
    resources: [headroompolicies, footprintrules]
    verbs: [get, list, watch]
  - apiGroups: [headroom.cozystack.io]
    resources: [headroompolicies/status, footprintrules/status]
    verbs: [patch]
  # What a caller may see, and who may bypass.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # Admission warnings and causes, for the dashboard's Events tab.
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  {{- with .Values.rbac.extraRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom
  labels: {{- include "headroom.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-leader-election
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "headroom.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [headroom]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom-leader-election
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "headroom.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-leader-election}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: {{ .Release.Namespace | quote }}}

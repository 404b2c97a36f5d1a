# Written by `make generate` from charts/webhook.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: headroom
  namespace: "cozy-headroom"
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: headroom
      app.kubernetes.io/component: server
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headroom
  namespace: "cozy-headroom"
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-controller
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
rules:
  # Granted even when rewriting is off, since Flux's own text must then be put back, and stale Diagnoses removed.
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases/status]
    verbs: [patch]
  - apiGroups: [headroom.cozystack.io]
    resources: [diagnoses]
    verbs: [get, list, watch, delete, create, update]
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-view
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
    rbac.cozystack.io/aggregate-to-tenant: "true"
    rbac.cozystack.io/aggregate-to-tenant-view: "true"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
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
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
    rbac.cozystack.io/aggregate-to-tenant: "true"
    rbac.cozystack.io/aggregate-to-tenant-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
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
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
rules:
  - apiGroups: [headroom.cozystack.io]
    resources: [headroompolicies]
    verbs: [bypass]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom-controller
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-controller}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: "cozy-headroom"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: "cozy-headroom"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-leader-election
  namespace: "cozy-headroom"
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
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
  namespace: "cozy-headroom"
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-leader-election}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: "cozy-headroom"}
---
apiVersion: v1
kind: Service
metadata:
  name: headroom
  namespace: "cozy-headroom"
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
spec:
  selector:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/component: server
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: headroom
  namespace: "cozy-headroom"
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: headroom
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        app.kubernetes.io/component: server
        app.kubernetes.io/name: headroom
    spec:
      serviceAccountName: headroom
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: headroom
              app.kubernetes.io/component: server
      containers:
        - name: webhook
          image: "headroom:v0.1.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          args:
            - "--mode=enforce"
            - "--controller=true"
            - "--rewrite-ready=true"
            - "--leader-election-namespace=cozy-headroom"
          ports:
            - {name: https, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 3
            failureThreshold: 6
          resources:
            limits:
              memory: 2Gi
            requests:
              cpu: 100m
              memory: 384Mi
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tls, mountPath: /etc/headroom/tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: "headroom-tls"
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
  annotations:
    cert-manager.io/inject-ca-from: cozy-headroom/headroom
webhooks:
  - name: reviews.headroom.cozystack.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: headroom
        namespace: "cozy-headroom"
        path: /mutate-review
        port: 443
    # The most that Kubernetes allows: a Review may hold a whole repository.
    timeoutSeconds: 30
    # An outage must fail a pipeline's check, not pass it. Only Reviews come here.
    failurePolicy: Fail
    sideEffects: None
    rules:
      - apiGroups: [headroom.cozystack.io]
        apiVersions: [v1alpha1]
        resources: [reviews]
        operations: [CREATE]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: headroom
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
  annotations:
    cert-manager.io/inject-ca-from: cozy-headroom/headroom
webhooks:
  - name: applications.headroom.cozystack.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: headroom
        namespace: "cozy-headroom"
        path: /validate-application
        port: 443
    timeoutSeconds: 5
    failurePolicy: Ignore
    # A real order holds quota in memory for a few seconds; a dry run does not.
    sideEffects: NoneOnDryRun
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - cozy-headroom
    rules:
      - apiGroups: [apps.cozystack.io]
        apiVersions: ["*"]
        resources: ["*"]
        operations: [CREATE, UPDATE]
  - name: helmreleases.headroom.cozystack.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: headroom
        namespace: "cozy-headroom"
        path: /validate-helmrelease
        port: 443
    timeoutSeconds: 5
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - cozy-headroom
      matchLabels:
        headroom.cozystack.io/helmreleases: enabled
    rules:
      - apiGroups: [helm.toolkit.fluxcd.io]
        apiVersions: [v2]
        resources: [helmreleases]
        operations: [CREATE, UPDATE]
  - name: config.headroom.cozystack.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: headroom
        namespace: "cozy-headroom"
        path: /validate-config
        port: 443
    timeoutSeconds: 5
    # A policy must stay editable during an outage. A broken one that slips in says so in its status.
    failurePolicy: Ignore
    sideEffects: None
    rules:
      - apiGroups: [headroom.cozystack.io]
        apiVersions: [v1alpha1]
        resources: [headroompolicies, footprintrules]
        operations: [CREATE, UPDATE]
---
# A lasting authority keeps the caBundle valid while a renewed certificate reaches the pods.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: headroom-ca
  namespace: "cozy-headroom"
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
spec:
  isCA: true
  commonName: headroom-ca
  secretName: headroom-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: headroom-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: headroom
  namespace: "cozy-headroom"
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
spec:
  secretName: headroom-tls
  dnsNames:
    - headroom.cozy-headroom.svc
  duration: 2160h
  renewBefore: 720h
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  usages: [digital signature, server auth]
  issuerRef:
    kind: Issuer
    name: headroom-ca
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: headroom-self-signed
  namespace: "cozy-headroom"
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: headroom-ca
  namespace: "cozy-headroom"
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/version: "v0.1.0"
spec:
  ca:
    secretName: headroom-ca

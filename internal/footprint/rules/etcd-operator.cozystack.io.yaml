apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: etcd}
  spec:
    group: etcd-operator.cozystack.io
    kind: EtcdCluster
    source:
      repository: github.com/cozystack/etcd-operator
      version: v0.5.4
      files: [api/v1alpha2/etcdcluster_types.go, controllers/etcdcluster_controller.go, controllers/etcdmember_controller.go]
    pods:
    - component: etcd
      count: spec.?replicas.orValue(3)
      countPath: spec.replicas
      update: NewPodsOnly
      selector: "{'etcd-operator.cozystack.io/cluster': name}"
      labels: "merge(spec.?additionalMetadata.labels, {'app.kubernetes.io/name': 'etcd', 'app.kubernetes.io/instance': name})"
      containers:
      - name: etcd
        resources: "firstSet(spec.?resources, {'requests': {'cpu': '100m', 'memory': '128Mi'}})"
      spec: placement(spec)
      # Members get random names, and so do their claims.
      claims:
      - name: data
        when: spec.?storage.medium.orValue('') != 'Memory'
        spec: "{?'storageClassName': spec.?storage.storageClassName}"
        size: spec.?storage.size.orValue('1Gi')
    services:
    - name: ${name}
    - name: ${name}-client

apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: rabbitmq}
  spec:
    group: rabbitmq.com
    kind: RabbitmqCluster
    source:
      repository: github.com/rabbitmq/cluster-operator
      version: v2.9.0
      files: [api/v1beta1/rabbitmqcluster_types.go, internal/resource/statefulset.go, internal/resource/service.go,
        internal/scaling/scaling.go, controllers/reconcile_scale_down.go]
    variables:
    - name: override
      expression: spec.?override.statefulSet.spec.orValue({})
    - name: storage
      expression: spec.?persistence.storage.orValue('10Gi')
    - name: plugins
      expression: spec.?rabbitmq.additionalPlugins.orValue([])
    - name: tls
      expression: spec.?tls.secretName.orValue('') != ''
    - name: protocols
      expression: >-
        ['amqp', 'management'] + ['mqtt', 'stomp'].filter(p, 'rabbitmq_' + p in plugins) +
        (plugins.exists(p, p in ['rabbitmq_stream', 'rabbitmq_stream_management', 'rabbitmq_multi_dc_replication']) ? ['stream'] : [])
    - name: webProtocols
      expression: "['web_mqtt', 'web_stomp'].filter(p, 'rabbitmq_' + p in plugins)"
    - name: ports
      expression: >-
        ['prometheus'] + (spec.?tls.disableNonTLSListeners.orValue(false) ? [] : protocols + webProtocols) +
        (tls ? (protocols + (spec.?tls.caSecretName.orValue('') != '' ? webProtocols : [])).map(p, p + '-tls') : [])
    pods:
    - component: rabbitmq
      count: override.?replicas.or(spec.?replicas)
      countPath: spec.replicas
      refusesScaleDown: true
      selector: "{'app.kubernetes.io/name': name, 'app.kubernetes.io/component': 'rabbitmq'}"
      labels: override.?template.metadata.labels
      initContainers:
      - name: setup-container
        resources: "{'requests': {'cpu': '100m', 'memory': '500Mi'}, 'limits': {'cpu': '100m', 'memory': '500Mi'}}"
      containers:
      - name: rabbitmq
        resources: "spec.?resources.orValue({'requests': {'cpu': '1', 'memory': '2Gi'}, 'limits': {'cpu': '2', 'memory': '2Gi'}})"
      spec: merge(placement(spec), override.?template.spec)
      claims:
      - name: persistence
        when: size(override.?volumeClaimTemplates.orValue([])) == 0
        nameFormat: persistence-${name}-server-{i}
        spec: "{?'storageClassName': spec.?persistence.storageClassName}"
        size: storage
        resizes: "true"
      - forEach: override.?volumeClaimTemplates
        when: amount(storage) > 0
        name: ${item.metadata.name}
        nameFormat: ${item.metadata.name}-${name}-server-{i}
        spec: item.?spec
    services:
    - name: ${name}-nodes
    - name: ${name}
      spec: "merge({?'type': spec.?service.type, 'ports': ports.map(p, {'name': p})}, spec.?override.service.spec)"

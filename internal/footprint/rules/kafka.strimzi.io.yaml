apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: strimzi-kafka}
  spec:
    group: kafka.strimzi.io
    kind: Kafka
    source: &source
      repository: github.com/strimzi/strimzi-kafka-operator
      version: 0.45.1-rc1
      files: [KafkaCluster.java, ZookeeperCluster.java, EntityOperator.java, PersistentVolumeClaimUtils.java, ListenersUtils.java]
    variables:
    # With node pools, the brokers are those of the KafkaNodePool objects.
    - name: brokers
      expression: "object.metadata.?annotations[?'strimzi.io/node-pools'].orValue('') == 'enabled' ? 0 : spec.?kafka.replicas.orValue(0)"
    - name: listeners
      expression: spec.?kafka.listeners.orValue([])
    - name: external
      expression: listeners.filter(l, l.?type.orValue('internal') != 'internal')
    - name: serviceTypes
      expression: "{'loadbalancer': 'LoadBalancer', 'nodeport': 'NodePort'}"
    pods:
    - forEach: "['kafka', 'zookeeper']"
      when: item in spec
      variables:
      - name: role
        expression: item
      - name: storage
        expression: spec[role].?storage.orValue({})
      - &jbod
        name: jbod
        expression: storage.?type.orValue('') == 'jbod'
      component: ${role}
      count: "role == 'kafka' ? brokers : spec[role].?replicas.orValue(0)"
      countPath: spec.${role}.replicas
      selector: "{'strimzi.io/cluster': name, 'strimzi.io/name': name + '-' + role}"
      labels: spec[role].?template.pod.metadata.labels
      initContainers:
      - name: kafka-init
        when: role == 'kafka' && (has(spec.kafka.rack) || listeners.exists(l, l.?type.orValue('') == 'nodeport'))
        resources: spec.kafka.?resources
      containers:
      - name: ${role}
        resources: spec[role].?resources
      spec: placement(spec[role].?template.pod)
      claims:
      - forEach: &volumes "jbod ? storage.?volumes.orValue([]) : [storage]"
        when: &persistent item.?type.orValue('persistent-claim') == 'persistent-claim'
        variables: &volumeName
        - name: volume
          expression: "jbod ? 'data-' + string(item.?id.orValue(index)) : 'data'"
        name: ${role}-${volume}
        nameFormat: ${volume}-${name}-${role}-{i}
        size: item.?size
        storageClass: item.?class
        resizes: "true"
    - component: entity-operator
      when: spec.?entityOperator.topicOperator.or(spec.?entityOperator.userOperator).hasValue()
      selector: "{'strimzi.io/cluster': name, 'strimzi.io/name': name + '-entity-operator'}"
      containers:
      - name: topic-operator
        when: has(spec.entityOperator.topicOperator)
        resources: spec.entityOperator.topicOperator.?resources
      - name: user-operator
        when: has(spec.entityOperator.userOperator)
        resources: spec.entityOperator.userOperator.?resources
      spec: placement(spec.entityOperator.?template.pod)
    - forEach: "[{'field': 'kafkaExporter', 'name': 'kafka-exporter'}, {'field': 'cruiseControl', 'name': 'cruise-control'}]"
      when: item.field in spec
      component: ${item.name}
      selector: "{'strimzi.io/cluster': name, 'strimzi.io/name': name + '-' + item.name}"
      containers:
      - name: ${item.name}
        resources: spec[item.field].?resources
      spec: placement(spec[item.field].?template.pod)
    services:
    - name: ${name}-kafka-bootstrap
    - name: ${name}-kafka-brokers
    - forEach: "has(spec.zookeeper) ? ['client', 'nodes'] : []"
      name: ${name}-zookeeper-${item}
    - forEach: external
      when: item.type != 'loadbalancer' || item.?configuration.createBootstrapService.orValue(true)
      name: ${name}-kafka-${item.?name}-bootstrap
      spec: &listenerService "{'type': serviceTypes[?item.type].orValue('ClusterIP')}"
    - forEach: external
      name: ${name}-kafka-${item.?name}-broker
      count: brokers
      spec: *listenerService
- metadata: {name: strimzi-kafka-node-pool}
  spec:
    group: kafka.strimzi.io
    kind: KafkaNodePool
    source: *source
    variables:
    - name: storage
      expression: spec.?storage.orValue({})
    - *jbod
    pods:
    - component: ${name}
      count: spec.?replicas.orValue(0)
      countPath: spec.replicas
      selector: "{'strimzi.io/pool-name': name, ?'strimzi.io/cluster': object.metadata.?labels[?'strimzi.io/cluster']}"
      labels: spec.?template.pod.metadata.labels
      estimate: "${has(spec.resources) ? '' : 'the pool takes its resources from the Kafka object'}"
      containers:
      - name: kafka
        resources: spec.?resources
      spec: placement(spec.?template.pod)
      # Node ids are shared out among the pools, so the claims' names are not known.
      claims:
      - forEach: *volumes
        when: *persistent
        variables: *volumeName
        name: ${volume}
        size: item.?size
        storageClass: item.?class

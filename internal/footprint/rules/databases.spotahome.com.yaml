apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: redisfailover}
  spec:
    group: databases.spotahome.com
    kind: RedisFailover
    source:
      repository: github.com/freshworks-oss/redis-operator
      version: v3.3.5
      files: [api/redisfailover/v1/validate.go, operator/redisfailover/ensurer.go, operator/redisfailover/service/generator.go]
    variables:
    - name: exporterDefaults
      expression: "{'requests': {'cpu': '10m', 'memory': '50Mi'}, 'limits': {'cpu': '1', 'memory': '100Mi'}}"
    - name: sentinels
      expression: "!has(spec.bootstrapNode) || spec.bootstrapNode.?allowSentinels.orValue(false)"
    - name: labels
      expression: "{'app.kubernetes.io/name': name, 'app.kubernetes.io/part-of': 'redis-failover'}"
    pods:
    - component: redis
      count: firstSet(spec.?redis.replicas, 3)
      countPath: spec.redis.replicas
      selector: "merge(labels, {'app.kubernetes.io/component': 'redis'})"
      containers:
      - name: redis
        resources: spec.?redis.resources
      - name: exporter
        when: spec.?redis.exporter.enabled
        resources: spec.redis.exporter.?resources.orValue(exporterDefaults)
      spec: >-
        merge(placement(spec.?redis), {?'containers': spec.?redis.extraContainers, ?'initContainers': spec.?redis.initContainers})
      claims:
      - name: redis-data
        nameFormat: ${spec.?redis.storage.persistentVolumeClaim.metadata.name}-rfr-${name}-{i}
        spec: spec.?redis.storage.persistentVolumeClaim.spec
        resizes: "true"
        keepsFirstSize: true
    - component: sentinel
      when: sentinels
      count: firstSet(spec.?sentinel.replicas, 3)
      countPath: spec.sentinel.replicas
      selector: "merge(labels, {'app.kubernetes.io/component': 'sentinel'})"
      rollout: "{}"
      initContainers:
      - name: sentinel-config-copy
        resources: "{'requests': {'cpu': '10m', 'memory': '32Mi'}, 'limits': {'cpu': '10m', 'memory': '32Mi'}}"
      containers:
      - name: sentinel
        resources: spec.?sentinel.resources
      - name: sentinel-exporter
        when: spec.?sentinel.exporter.enabled
        resources: spec.sentinel.exporter.?resources.orValue(exporterDefaults)
      spec: >-
        merge(placement(spec.?sentinel), {?'containers': spec.?sentinel.extraContainers, ?'initContainers': spec.?sentinel.initContainers})
    services:
    - name: rfrm-${name}
    - name: rfrs-${name}
    - name: rfr-${name}
      when: spec.?redis.exporter.enabled
    - name: rfs-${name}
      when: sentinels

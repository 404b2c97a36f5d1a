apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
# Each rule lists its workloads, and all share the entries that turn those into pods and Services.
# defaults are the operator's own: CPU request, CPU limit, memory request, memory limit.
- metadata: {name: victoria-metrics-cluster}
  spec:
    group: operator.victoriametrics.com
    kind: VMCluster
    source: &source
      repository: github.com/VictoriaMetrics/operator
      version: v0.68.4
      files: [internal/config/config.go, internal/controller/operator/factory/build/defaults.go, internal/controller/operator/factory/build/container.go]
    variables:
    - name: workloads
      expression: >-
        [?spec.?vmstorage.optMap(of, {'app': 'vmstorage', 'of': of, 'defaults': ['250m', '1', '500Mi', '1500Mi'], 'volume': 'vmstorage-db'}),
         ?spec.?vmselect.optMap(of, {'app': 'vmselect', 'of': of, 'defaults': ['100m', '500m', '500Mi', '1000Mi'], 'volume': 'vmselect-cachedir',
           'storage': firstSet(of.?cacheMountPath, '') == '' ? {} : of.?storage.orValue({})}),
         ?spec.?vminsert.optMap(of, {'app': 'vminsert', 'of': of, 'defaults': ['150m', '500m', '200Mi', '500Mi']})]
    pods: &pods
    - forEach: workloads
      variables:
      - name: of
        expression: item.of
      - name: storage
        expression: item.?storage.or(of.?storage).orValue({})
      - name: useDefaults
        expression: of.?useDefaultResources.orValue(true)
      # A default applies to a resource only when neither its request nor its limit is set.
      - name: stated
        expression: merge(of.?resources.requests, of.?resources.limits)
      - name: cpuDefaults
        expression: "useDefaults && !('cpu' in stated) ? {'requests': {'cpu': item.defaults[0]}, 'limits': {'cpu': item.defaults[1]}} : {}"
      - name: memoryDefaults
        expression: "useDefaults && !('memory' in stated) ? {'requests': {'memory': item.defaults[2]}, 'limits': {'memory': item.defaults[3]}} : {}"
      - name: reloader
        expression: "firstSet(of.?configReloaderResources, useDefaults ? {'requests': {'cpu': '10m', 'memory': '25Mi'}} : {})"
      component: "${name.startsWith(item.app) ? name : item.app + '-' + name}"
      count: of.?replicaCount.orValue(1) * firstSet(of.?shardCount, 1)
      perNode: of.?daemonSetMode
      selector: "{'app.kubernetes.io/name': item.app, 'app.kubernetes.io/instance': name}"
      labels: of.?podMetadata.labels
      rollout: "has(item.volume) ? optional.none() : optional.of({?'type': of.?updateStrategy, ?'rollingUpdate': of.?rollingUpdate})"
      initContainers:
      - name: config-init
        when: item.?initializes
        resources: reloader
      containers:
      - name: ${item.?container.orValue(item.app)}
        resources: merge(cpuDefaults, memoryDefaults, of.?resources)
      - name: config-reloader
        when: item.?reloads
        resources: reloader
      spec: "merge(placement(of), {?'containers': of.?containers, ?'initContainers': of.?initContainers})"
      claims:
      - when: has(item.volume) && !has(storage.emptyDir)
        variables:
        - name: volume
          expression: firstSet(storage.?volumeClaimTemplate.metadata.name, item.volume)
        - name: format
          expression: volume + '-' + item.app + '-' + name + '-{i}'
        name: ${volume}
        nameFormat: "${has(of.shardCount) ? '' : format}"
        spec: storage.?volumeClaimTemplate.spec
        resizes: "true"
    services: &services
    - forEach: workloads
      name: ${item.app}-${name}
- metadata: {name: victoria-logs-cluster}
  spec:
    group: operator.victoriametrics.com
    kind: VLCluster
    source: *source
    variables:
    - name: workloads
      expression: >-
        [?spec.?vlstorage.optMap(of, {'app': 'vlstorage', 'of': of, 'defaults': ['200m', '1', '512Mi', '2048Mi'], 'volume': 'vlstorage-db'}),
         ?spec.?vlselect.optMap(of, {'app': 'vlselect', 'of': of, 'defaults': ['100m', '1', '256Mi', '1024Mi']}),
         ?spec.?vlinsert.optMap(of, {'app': 'vlinsert', 'of': of, 'defaults': ['100m', '1', '256Mi', '1024Mi']})]
    pods: *pods
    services: *services
- metadata: {name: victoria-metrics-agent}
  spec:
    group: operator.victoriametrics.com
    kind: VMAgent
    source: *source
    variables:
    - name: scrapes
      expression: "!spec.?ingestOnlyMode.orValue(false)"
    - name: workloads
      expression: >-
        [merge({'app': 'vmagent', 'of': spec, 'defaults': ['50m', '200m', '200Mi', '500Mi'], 'initializes': scrapes, 'reloads': scrapes},
          spec.?statefulMode.orValue(false) ? {'volume': 'persistent-queue-data', 'storage': spec.?statefulStorage.orValue({})} : {})]
    pods: *pods
    services: *services
- metadata: {name: victoria-metrics-alert}
  spec:
    group: operator.victoriametrics.com
    kind: VMAlert
    source: *source
    variables:
    - name: workloads
      expression: >-
        [{'app': 'vmalert', 'of': spec, 'defaults': ['50m', '200m', '200Mi', '500Mi'],
          'reloads': spec.?selectAllByDefault.orValue(false) || has(spec.ruleSelector) || has(spec.ruleNamespaceSelector)}]
    pods: *pods
    services: *services
- metadata: {name: victoria-metrics-alertmanager}
  spec:
    group: operator.victoriametrics.com
    kind: VMAlertmanager
    source: *source
    variables:
    - name: workloads
      expression: >-
        [{'app': 'vmalertmanager', 'container': 'alertmanager', 'of': spec, 'defaults': ['30m', '100m', '56Mi', '256Mi'],
          'volume': 'vmalertmanager-' + name + '-db', 'initializes': true, 'reloads': true}]
    pods: *pods
    services: *services

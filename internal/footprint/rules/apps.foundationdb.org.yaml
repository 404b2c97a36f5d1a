apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: foundationdb}
  spec:
    group: apps.foundationdb.org
    kind: FoundationDBCluster
    source: &source
      repository: github.com/FoundationDB/fdb-kubernetes-operator
      version: v2.30.0
      files: [api/v1beta2/foundationdbcluster_types.go, internal/deprecations.go, internal/pod_models.go]
    variables:
    - name: database
      expression: spec.?databaseConfiguration.orValue({})
    - name: mode
      expression: firstSet(database.?redundancy_mode, 'double')
    - name: tolerance
      expression: "{'double': 1, 'triple': 2, 'three_data_hall': 2}[?mode].orValue(0)"
    - name: stated
      expression: spec.?processCounts.orValue({})
    # The roles that run in stateless processes, unless they have processes of their own.
    - name: roles
      expression: >-
        merge({'master': 1, 'cluster_controller': 1, 'ratekeeper': 1, 'data_distributor': 1, 'resolution': firstSet(database.?resolvers, 1)},
          database.?grv_proxies.orValue(0) > 0 || database.?commit_proxies.orValue(0) > 0
          ? {'grv_proxy': firstSet(database.?grv_proxies, 1), 'commit_proxy': firstSet(database.?commit_proxies, 2)}
          : {'proxy': firstSet(database.?proxies, 3)})
    # A count of 0 is derived from the database's configuration, and -1 means none.
    - name: counts
      expression: >-
        merge(stated, {
          'storage': firstSet(stated.?storage, database.?storage, 2 * tolerance + 1),
          'log': firstSet(stated.?log, firstSet(database.?logs, mode == 'three_data_hall' ? 4 : 3) + tolerance),
          'stateless': firstSet(stated.?stateless,
            sum(roles.filter(r, stated[?r].orValue(0) <= 0 && roles[r] > 0).map(r, roles[r])) + tolerance)})
    - name: spread
      expression: has(database.regions) || spec.?faultDomain.key.orValue('') == 'foundationdb.org/kubernetes-cluster'
    pods:
    - forEach: >-
        ['storage', 'log', 'stateless', 'transaction', 'coordinator', 'cluster_controller', 'master', 'resolution',
         'proxy', 'grv_proxy', 'commit_proxy', 'ratekeeper', 'data_distributor', 'router', 'backup', 'test']
      when: counts[?item].orValue(0) > 0
      variables:
      - name: class
        expression: item
      - name: template
        expression: spec.?processes[?class].podTemplate.or(spec.?processes.general.podTemplate).orValue({})
      - name: given
        expression: >-
          (template.?spec.containers.orValue([]) + template.?spec.initContainers.orValue([]))
          .transformMapEntry(i, c, {c.name: c.?resources.orValue({})})
      - name: own
        expression: >-
          {'foundationdb': {'cpu': '1', 'memory': '8Gi'},
           'foundationdb-kubernetes-sidecar': {'cpu': '100m', 'memory': '256Mi'},
           'foundationdb-kubernetes-init': {'cpu': '100m', 'memory': '256Mi'}}
          .transformMap(container, fallback, given[?container].requests.orValue(fallback))
          .transformMap(container, requests, given[?container].limits.hasValue() && given[container].?requests.hasValue()
            ? {} : {'requests': requests, 'limits': given[?container].limits.orValue(requests)})
      component: ${class}
      count: counts[class]
      countPath: spec.processCounts.${class}
      update: Replace
      estimate: "${spread && stated[?class].orValue(0) == 0 ? 'the operator derives this count from the regions' : ''}"
      selector: >-
        merge(firstSet(spec.?labels.matchLabels, {'foundationdb.org/fdb-cluster-name': name}), {'foundationdb.org/fdb-process-class': class})
      labels: template.?metadata.labels
      initContainers:
      - name: foundationdb-kubernetes-init
        when: spec.?imageType.orValue('unified') == 'split'
        resources: own['foundationdb-kubernetes-init']
      containers:
      - forEach: "['foundationdb', 'foundationdb-kubernetes-sidecar']"
        name: ${item}
        resources: own[item]
      spec: template.?spec
      # Process groups get random ids, so the claims' names are not known.
      claims:
      - name: ${class}-data
        when: class in ['storage', 'log', 'transaction', 'coordinator']
        spec: >-
          merge({'resources': {'requests': {'storage': '128G'}}},
            spec.?processes[?class].volumeClaimTemplate.or(spec.?processes.general.volumeClaimTemplate).spec)
    services:
    - name: ${name}
      when: >-
        spec.?routing.useDNSInClusterFile.orValue(true) || spec.?routing.defineDNSLocalityFields.orValue(false) ||
        spec.?routing.headlessService.orValue(false)
- metadata: {name: foundationdb-backup}
  spec:
    group: apps.foundationdb.org
    kind: FoundationDBBackup
    source: *source
    pods:
    - component: backup-agent
      count: spec.?agentCount.orValue(2)
      countPath: spec.agentCount
      estimate: the agents' containers depend on the image type
      rollout: "{}"
      containers:
      - name: foundationdb
      spec: spec.?podTemplateSpec.spec

apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: mariadb}
  spec:
    group: k8s.mariadb.com
    kind: MariaDB
    source:
      repository: github.com/mariadb-operator/mariadb-operator
      version: 25.10.2
      files: [api/v1alpha1/mariadb_types.go, pkg/builder/container_builder.go, pkg/builder/statefulset_builder.go, internal/controller/mariadb_controller.go]
    variables:
    - name: galera
      expression: spec.?galera.enabled.orValue(false)
    - name: replicated
      expression: galera || spec.?replication.enabled.orValue(false)
    - name: topology
      expression: "galera ? spec.galera : spec.replication"
    - name: apart
      expression: >-
        spec.?affinity.antiAffinityEnabled.orValue(false) && !has(spec.affinity.podAntiAffinity)
        ? {'affinity': {'podAntiAffinity': {'requiredDuringSchedulingIgnoredDuringExecution': [{
            'labelSelector': {'matchLabels': {'app.kubernetes.io/instance': name}}, 'topologyKey': 'kubernetes.io/hostname'}]}}}
        : {}
    pods:
    - component: mariadb
      count: firstSet(spec.?replicas, 1)
      countPath: spec.replicas
      selector: "{'app.kubernetes.io/name': 'mariadb', 'app.kubernetes.io/instance': name}"
      labels: merge(spec.?inheritMetadata.labels, spec.?podMetadata.labels)
      initContainers:
      - forEach: spec.?initContainers
        name: ${firstSet(item.?name, 'init-' + string(index))}
        resources: item.?resources
      - name: init
        when: replicated
        resources: topology.?initContainer.resources
      containers:
      - name: mariadb
        resources: spec.?resources
      - name: agent
        when: replicated
        resources: topology.?agent.resources
      - forEach: spec.?sidecarContainers
        name: ${firstSet(item.?name, 'sidecar-' + string(index))}
        resources: item.?resources
      spec: merge(placement(spec), apart)
      claims:
      - name: storage
        when: "!spec.?storage.ephemeral.orValue(false)"
        nameFormat: storage-${name}-{i}
        spec: spec.?storage.volumeClaimTemplate
        size: spec.?storage.size
        storageClass: spec.?storage.storageClassName
        resizes: spec.?storage.resizeInUseVolumes.orValue(true)
      - name: galera
        when: galera && !spec.galera.?config.reuseStorageVolume.orValue(false)
        nameFormat: galera-${name}-{i}
        spec: "spec.galera.?config.volumeClaimTemplate.orValue({'resources': {'requests': {'storage': '100Mi'}}})"
    - component: exporter
      when: spec.?metrics.enabled
      selector: "{'app.kubernetes.io/name': 'exporter', 'app.kubernetes.io/instance': name + '-metrics'}"
      rollout: "{}"
      containers:
      - name: exporter
        resources: spec.metrics.?exporter.resources
      spec: placement(spec.metrics.?exporter)
    services:
    - name: ${name}-internal
    - name: ${name}
      spec: spec.?service
    - name: ${name}-primary
      when: replicated
      spec: spec.?primaryService
    - name: ${name}-secondary
      when: replicated
      spec: spec.?secondaryService
    - name: ${name}-metrics
      when: spec.?metrics.enabled

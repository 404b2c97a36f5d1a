apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: cloudnative-pg}
  spec:
    group: postgresql.cnpg.io
    kind: Cluster
    source:
      repository: github.com/cloudnative-pg/cloudnative-pg
      version: v1.28.2
      files: [pkg/specs/pods.go, pkg/specs/jobs.go, pkg/reconciler/persistentvolumeclaim/build.go, internal/controller/cluster_create.go]
    variables:
    - name: labels
      expression: "{'cnpg.io/cluster': name, 'cnpg.io/podRole': 'instance'}"
    - name: affinity
      expression: spec.?affinity.orValue({})
    - name: apart
      expression: >-
        affinity.?enablePodAntiAffinity.orValue(true) && affinity.?podAntiAffinityType.orValue('') == 'required'
        ? [{'labelSelector': {'matchLabels': labels}, 'topologyKey': firstSet(affinity.?topologyKey, 'kubernetes.io/hostname')}]
        : []
    - name: volumes
      expression: >-
        [{'name': 'pgdata', 'suffix': '', 'storage': spec.?storage.orValue({})},
         {'name': 'pg-wal', 'suffix': '-wal', 'storage': spec.?walStorage.orValue({})}] +
        spec.?tablespaces.orValue([]).map(t, {'name': t.name, 'suffix': '-tbs-' + t.name, 'storage': t.?storage.orValue({})})
    - name: barman
      expression: >-
        spec.?plugins.orValue([]).filter(p, p.name == 'barman-cloud.cloudnative-pg.io' && p.?enabled.orValue(true))
    - name: store
      lookup: {group: barmancloud.cnpg.io, kind: ObjectStore, name: "${barman[0].?parameters.barmanObjectName}", optional: true}
    pods:
    # An instance's initdb or join Job has the instance's resources and ends before the instance starts,
    # so it adds nothing to the peak.
    - component: postgres
      count: "object.metadata.?annotations[?'cnpg.io/hibernation'].orValue('') == 'on' ? 0 : spec.?instances.orValue(1)"
      countPath: spec.instances
      # A hook that connects to the database waits for the primary, and for no replica.
      besideHooks: 1
      selector: labels
      labels: spec.?inheritedMetadata.labels
      initContainers:
      - name: bootstrap-controller
        resources: spec.?resources
      containers:
      - name: postgres
        resources: spec.?resources
      - name: plugin-barman-cloud
        when: size(barman) > 0
        resources: store.?spec.instanceSidecarConfiguration.resources
      spec: >-
        merge(placement(affinity), {
          ?'topologySpreadConstraints': spec.?topologySpreadConstraints,
          ?'priorityClassName': spec.?priorityClassName,
          ?'schedulerName': spec.?schedulerName,
          ?'volumes': spec.?ephemeralVolumeSource.optMap(source, [{'name': 'scratch-data', 'ephemeral': source}]),
          'affinity': {
            ?'nodeAffinity': affinity.?nodeAffinity,
            ?'podAffinity': affinity.?additionalPodAffinity,
            'podAntiAffinity': {'requiredDuringSchedulingIgnoredDuringExecution':
              apart + affinity.?additionalPodAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.orValue([])}}})
      claims:
      - forEach: volumes
        name: ${item.name}
        nameFormat: ${name}-{i}${item.suffix}
        firstOrdinal: 1
        spec: item.storage.?pvcTemplate
        size: item.storage.?size
        storageClass: item.storage.?storageClass
        resizes: item.storage.?resizeInUseVolumes.orValue(true)
    services:
    - forEach: "['rw', 'ro', 'r']"
      when: "!(item in spec.?managed.services.disabledDefaultServices.orValue([]))"
      name: ${name}-${item}
    - forEach: spec.?managed.services.additional
      name: ${item.?serviceTemplate.metadata.name}
      spec: item.?serviceTemplate.spec

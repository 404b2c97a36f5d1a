apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: percona-server-mongodb}
  spec:
    group: psmdb.percona.com
    kind: PerconaServerMongoDB
    source:
      repository: github.com/percona/percona-server-mongodb-operator
      version: v1.22.0
      files: [pkg/apis/psmdb/v1/psmdb_defaults.go, pkg/psmdb/statefulset.go, pkg/psmdb/mongos.go, pkg/psmdb/service.go]
    variables:
    - name: sharded
      expression: spec.?sharding.enabled.orValue(false)
    # Each group is a StatefulSet: its settings, and how it is named and labelled.
    - name: replsets
      expression: >-
        spec.?replsets.orValue([]).transformList(i, rs, {'of': rs, 'set': firstSet(rs.?name, 'rs' + string(i)), 'role': 'mongod', 'suffix': ''}) +
        (sharded ? [?spec.sharding.?configsvrReplSet].map(rs, {'of': rs, 'set': 'cfg', 'role': 'cfg', 'suffix': ''}) : [])
    - name: others
      expression: >-
        replsets.filter(g, g.of.?arbiter.enabled.orValue(false)).map(g,
          {'of': g.of.arbiter, 'set': g.set, 'role': 'arbiter', 'suffix': '-arbiter'}) +
        replsets.filter(g, g.of.?nonvoting.enabled.orValue(false)).map(g,
          {'of': g.of.nonvoting, 'set': g.set, 'role': 'nonVoting', 'suffix': '-nv', ?'volume': g.of.?volumeSpec}) +
        replsets.filter(g, g.of.?hidden.enabled.orValue(false)).map(g,
          {'of': g.of.hidden, 'set': g.set, 'role': 'hidden', 'suffix': '-hidden', ?'volume': g.of.?volumeSpec})
    - name: mongos
      expression: "sharded ? [?spec.sharding.?mongos].map(m, {'of': m, 'set': 'mongos', 'role': 'mongos', 'suffix': ''}) : []"
    pods:
    - forEach: replsets + others + mongos
      variables:
      - name: group
        expression: item.of
      - name: holdsData
        expression: "!(item.role in ['arbiter', 'mongos'])"
      - name: labels
        expression: >-
          merge({'app.kubernetes.io/name': 'percona-server-mongodb', 'app.kubernetes.io/instance': name, 'app.kubernetes.io/component': item.role},
            item.role == 'mongos' ? {} : {'app.kubernetes.io/replset': item.set})
      - name: key
        expression: group.?affinity.antiAffinityTopologyKey.orValue('')
      # Unless told otherwise, the operator requires each pod to have a node of its own.
      - name: affinity
        expression: >-
          group.?affinity.advanced.orValue(key == 'none' ? {} : {'podAntiAffinity': {'requiredDuringSchedulingIgnoredDuringExecution': [{
            'labelSelector': {'matchLabels': labels},
            'topologyKey': key in ['topology.kubernetes.io/zone', 'topology.kubernetes.io/region'] ? key : 'kubernetes.io/hostname'}]}})
      component: ${item.set}${item.suffix}
      count: "spec.?pause.orValue(false) ? 0 : group.?size.orValue(0)"
      selector: labels
      labels: group.?labels
      initContainers:
      - name: mongo-init
        resources: group.?resources
      containers:
      - name: "${item.role == 'mongos' ? 'mongos' : 'mongod'}"
        resources: group.?resources
      - name: backup-agent
        when: holdsData && spec.?backup.enabled.orValue(false)
        resources: spec.backup.?resources
      - forEach: "holdsData && spec.?logcollector.enabled.orValue(false) ? ['logs', 'logrotate'] : []"
        name: ${item}
        estimate: log collection depends on the crVersion
        resources: spec.logcollector.?resources
      - name: pmm-client
        when: item.role != 'arbiter' && spec.?pmm.enabled.orValue(false)
        estimate: the monitoring sidecar runs only when its credentials exist
        resources: spec.pmm.?resources
      spec: "merge(placement(group), {?'containers': group.?sidecars, 'affinity': affinity})"
      claims:
      - name: ${item.set}${item.suffix}-data
        when: holdsData
        nameFormat: mongod-data-${name}-${item.set}${item.suffix}-{i}
        spec: group.?volumeSpec.or(item.?volume).persistentVolumeClaim
        resizes: spec.?enableVolumeExpansion.orValue(false) || spec.?storageScaling.enableVolumeScaling.orValue(false)
        keepsFirstSize: true
    refusals:
    - forEach: spec.?replsets
      variables:
      - name: members
        expression: item.?size.orValue(0)
      - name: arbiter
        expression: item.?arbiter.enabled.orValue(false)
      - name: least
        expression: "arbiter ? 4 : 3"
      when: >-
        !spec.?pause.orValue(false) && !spec.?unmanaged.orValue(false) && !has(item.externalNodes) &&
        !spec.?unsafeFlags.replsetSize.orValue(false) && !spec.?allowUnsafeConfigurations.orValue(false) &&
        (members < least || members % 2 != least % 2)
      estimate: "${spec.?crVersion.orValue('').matches('^1[.]([0-9]|1[0-5])[.]') ? 'before crVersion 1.16 the operator corrects the size' : ''}"
      path: spec.replsets[${index}].size
      value: ${members}
      message: >-
        must be ${arbiter ? 'even and at least 4 beside an arbiter' : 'odd and at least 3'}, or the MongoDB operator makes no pods
      candidates: "members < least ? [least] : [members - 1, members + 1]"
    services:
    - forEach: replsets
      name: ${name}-${item.set}
    - forEach: replsets
      when: item.of.?expose.enabled
      name: ${name}-${item.set}-pod
      count: item.of.?size.orValue(0)
      spec: &exposed "{'type': firstSet(item.of.?expose.type, item.of.?expose.exposeType, 'ClusterIP')}"
    - forEach: mongos
      name: ${name}-mongos
      count: "item.of.?expose.servicePerPod.orValue(false) ? item.of.?size.orValue(0) : 1"
      spec: *exposed

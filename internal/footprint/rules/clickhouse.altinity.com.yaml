apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: clickhouse}
  spec:
    group: clickhouse.altinity.com
    kind: ClickHouseInstallation
    source:
      repository: github.com/Altinity/clickhouse-operator
      version: release-0.25.2
      files: [pkg/model/chi/normalizer, pkg/model/chi/namer, pkg/model/chi/creator, pkg/model/common/creator]
    variables:
    - name: clusters
      expression: >-
        firstSet(spec.?configuration.clusters, [{'name': 'cluster'}]).map(c, {
          'name': c.?name.orValue('cluster'),
          'shards': math.greatest(firstSet(c.?layout.shardsCount, 1), size(c.?layout.shards.orValue([]))),
          'replicas': math.greatest(firstSet(c.?layout.replicasCount, 1), size(c.?layout.replicas.orValue([]))),
          'listed': c.?layout.shards.or(c.?layout.replicas).hasValue(),
          'uses': merge(spec.?defaults.templates, c.?templates)})
    pods:
    - forEach: clusters
      variables:
      - name: cluster
        expression: item
      - name: template
        expression: spec.?templates.podTemplates.orValue([]).filter(t, t.name == cluster.uses.?podTemplate.orValue(''))[?0].orValue({})
      - name: containers
        expression: template.?spec.containers.orValue([])
      component: "clickhouse${size(clusters) > 1 ? '-' + cluster.name : ''}"
      count: "string(spec.?stop.orValue('')) in ['1', 'yes', 'Yes', 'true', 'True', 'on', 'On'] ? 0 : cluster.shards * cluster.replicas"
      estimate: "${cluster.listed || has(spec.useTemplates) ? 'listed shards and shared templates can differ from the defaults' : ''}"
      selector: "{'clickhouse.altinity.com/chi': name, 'clickhouse.altinity.com/cluster': cluster.name}"
      labels: template.?metadata.labels
      containers:
      - name: clickhouse
        when: size(containers) == 0
      - name: clickhouse-log
        when: has(cluster.uses.logVolumeClaimTemplate)
      spec: template.?spec
      # A claim template is used when it is named as the data or log volume, or a container mounts it.
      claims:
      - forEach: spec.?templates.volumeClaimTemplates
        when: >-
          item.name in [?cluster.uses.?dataVolumeClaimTemplate, ?cluster.uses.?logVolumeClaimTemplate, ?cluster.uses.?volumeClaimTemplate] ||
          containers.exists(c, c.?volumeMounts.orValue([]).exists(m, m.name == item.name))
        variables:
        - name: format
          expression: item.name + '-chi-' + name + '-' + cluster.name + '-0-{i}-0'
        name: ${item.name}
        nameFormat: "${cluster.shards == 1 ? format : ''}"
        spec: item.?spec
        resizes: "true"
    services:
    - name: clickhouse-${name}
      spec: spec.?templates.serviceTemplates.orValue([]).filter(t, t.name == spec.?defaults.templates.serviceTemplate.orValue(''))[?0].spec
    - forEach: clusters
      name: chi-${name}-${item.name}-host
      count: item.shards * item.replicas

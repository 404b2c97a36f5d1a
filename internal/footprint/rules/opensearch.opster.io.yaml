apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: opensearch}
  spec:
    group: opensearch.opster.io
    kind: OpenSearchCluster
    source:
      repository: github.com/opensearch-project/opensearch-k8s-operator
      version: v2.8.0
      files: [opensearch-operator/pkg/builders/cluster.go, opensearch-operator/pkg/builders/dashboards.go, opensearch-operator/pkg/reconcilers/cluster.go]
    variables:
    - name: service
      expression: spec.?general.serviceName.orValue(name)
    pods:
    - forEach: spec.?nodePools
      component: ${item.?component.orValue('nodes')}
      count: item.?replicas.orValue(0)
      countPath: spec.nodePools[${index}].replicas
      selector: "{'opster.io/opensearch-cluster': name, 'opster.io/opensearch-nodepool': item.?component.orValue('nodes')}"
      labels: item.?labels
      initContainers: &helpers
      - name: init
        resources: spec.?initHelper.resources
      - name: init-sysctl
        when: spec.?general.setVMMaxMapCount
        resources: spec.?initHelper.resources
      containers:
      - name: opensearch
        resources: item.?resources
      spec: placement(item)
      claims:
      - name: data
        when: "!has(item.persistence) || has(item.persistence.pvc)"
        nameFormat: data-${name}-${item.?component.orValue('nodes')}-{i}
        spec: "{?'accessModes': item.?persistence.pvc.accessModes}"
        size: firstSet(item.?diskSize, '30Gi')
        storageClass: item.?persistence.pvc.storageClass
        resizes: "true"
    # It stays until the cluster has formed, so the node pools must fit beside it.
    - component: bootstrap
      bootstrap: true
      labels: "{'opster.io/opensearch-cluster': name}"
      initContainers: *helpers
      containers:
      - name: opensearch
        resources: spec.?bootstrap.resources
      spec: placement(spec.?bootstrap)
    - component: securityconfig
      bootstrap: true
      when: spec.?security.config.hasValue()
      estimate: the Job that loads the security settings may not overlap with the bootstrap pod
      containers:
      - name: updater
        resources: spec.security.config.?updateJob.resources
    - component: dashboards
      when: spec.?dashboards.enable
      count: spec.dashboards.?replicas.orValue(0)
      countPath: spec.dashboards.replicas
      selector: "{'opensearch.cluster.dashboards': name}"
      rollout: "{}"
      containers:
      - name: dashboards
        resources: spec.dashboards.?resources
      spec: placement(spec.dashboards)
    services:
    - name: ${service}
    - name: ${name}-discovery
    - forEach: spec.?nodePools
      name: ${service}-${item.?component}
    - name: ${service}-dashboards
      when: spec.?dashboards.enable
      spec: "{?'type': spec.dashboards.?service.type}"

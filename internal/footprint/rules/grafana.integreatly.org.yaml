apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: grafana}
  spec:
    group: grafana.integreatly.org
    kind: Grafana
    source:
      repository: github.com/grafana/grafana-operator
      version: v5.13.0
      files: [controllers/reconcilers/grafana/deployment_reconciler.go, controllers/reconcilers/grafana/pvc_reconciler.go, api/v1beta1/typeoverrides.go]
    pods:
    - component: grafana
      when: &managed "!has(spec.external)"
      count: spec.?deployment.spec.replicas
      countPath: spec.deployment.spec.replicas
      selector: "{'app': name}"
      labels: spec.?deployment.spec.template.metadata.labels
      rollout: spec.?deployment.spec.strategy.orValue({})
      containers:
      - name: grafana
        resources: "{'requests': {'cpu': '100m', 'memory': '256Mi'}, 'limits': {'memory': '1024Mi'}}"
      spec: spec.?deployment.spec.template.spec
    claims:
    - name: ${name}-pvc
      when: *managed
      spec: spec.?persistentVolumeClaim.spec
    services:
    - name: ${name}-service
      when: *managed
      spec: spec.?service.spec

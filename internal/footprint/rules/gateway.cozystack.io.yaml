apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: cozystack-tenant-gateway}
  spec:
    group: gateway.cozystack.io
    kind: TenantGateway
    source:
      repository: github.com/cozystack/cozystack
      version: 3c780acd
      files: [internal/controller/tenantgateway/reconciler.go]
    services:
    - name: ${name}
      estimate: the Gateway's class decides whether it gets a load balancer
      spec: "{'type': 'LoadBalancer'}"

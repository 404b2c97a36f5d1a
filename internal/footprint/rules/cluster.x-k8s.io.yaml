apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: cluster-api-machine-deployment}
  spec:
    group: cluster.x-k8s.io
    kind: MachineDeployment
    source:
      repository: github.com/kubernetes-sigs/cluster-api-provider-kubevirt
      version: v0.1.10
      files: [pkg/kubevirt/utils.go]
    variables:
    - name: machine
      lookup: {group: infrastructure.cluster.x-k8s.io, kind: KubevirtMachineTemplate, name: "${spec.template.spec.infrastructureRef.name}"}
    - name: vm
      expression: machine.spec.template.spec.virtualMachineTemplate.spec
    - name: least
      expression: object.metadata.?annotations[?'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size']
    - name: most
      expression: object.metadata.?annotations[?'cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size']
    objects:
    # Machines of other providers, or in another cluster, take no room here.
    - when: >-
        spec.?template.spec.infrastructureRef.kind.orValue('') == 'KubevirtMachineTemplate' &&
        !has(machine.spec.template.spec.infraClusterSecretRef)
      count: spec.?replicas.or(least.optMap(text, int(dyn(text))))
      maxCount: most.optMap(text, int(dyn(text)))
      selector: >-
        merge(vm.?template.metadata.labels, {?'cluster.x-k8s.io/cluster-name': spec.?clusterName, 'cluster.x-k8s.io/role': 'worker'})
      object: "{'apiVersion': 'kubevirt.io/v1', 'kind': 'VirtualMachine', 'metadata': {'name': name}, 'spec': vm}"

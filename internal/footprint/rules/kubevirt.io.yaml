apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: kubevirt-virtual-machine}
  spec:
    group: kubevirt.io
    kind: VirtualMachine
    source:
      repository: github.com/kubevirt/kubevirt
      version: v1.8.4
      files: [pkg/virt-controller/services/template.go, pkg/virt-controller/services/renderresources.go, pkg/hypervisor/kvm, pkg/instancetype/apply]
    variables:
    - name: strategy
      expression: "spec.?runStrategy.orValue(spec.?running.orValue(true) ? 'Always' : 'Halted')"
    - name: clusterType
      lookup: {group: instancetype.kubevirt.io, kind: VirtualMachineClusterInstancetype, name: "${spec.instancetype.name}"}
    - name: localType
      lookup: {group: instancetype.kubevirt.io, kind: VirtualMachineInstancetype, name: "${spec.instancetype.name}"}
    - name: shape
      expression: >-
        !spec.?instancetype.name.hasValue() ? {}
        : spec.instancetype.?kind.orValue('').matches('(?i)^VirtualMachineInstancetypes?$') ? localType.spec : clusterType.spec
    - name: clusterPreference
      lookup: {group: instancetype.kubevirt.io, kind: VirtualMachineClusterPreference, name: "${spec.preference.name}", optional: true}
    - name: kubevirt
      lookup: {group: kubevirt.io, kind: KubeVirt, namespace: cozy-kubevirt, name: kubevirt, optional: true}
    - name: cpuRatio
      expression: double(firstSet(kubevirt.?spec.configuration.developerConfiguration.cpuAllocationRatio, 10))
    - name: domain
      expression: spec.?template.spec.domain.orValue({})
    - name: requests
      expression: domain.?resources.requests.orValue({})
    - name: limits
      expression: domain.?resources.limits.orValue({})
    - name: cpu
      expression: merge(domain.?cpu, shape.?cpu)
    - name: vcpus
      expression: >-
        has(cpu.guest) ? double(cpu.guest)
        : firstSet(cpu.?cores, cpu.?sockets, cpu.?threads, 0) > 0
          ? double(firstSet(cpu.?cores, 1)) * double(firstSet(cpu.?sockets, 1)) * double(firstSet(cpu.?threads, 1))
          : math.ceil(firstSet(amount(limits.?cpu), amount(requests.?cpu), 1.0))
    - name: dedicated
      expression: cpu.?dedicatedCpuPlacement.or(cpu.?dedicatedCPUPlacement).orValue(false)
    - name: cpuLimit
      expression: >-
        dedicated ? vcpus + (cpu.?isolateEmulatorThread.orValue(false) ? 1.0 : 0.0)
        : has(limits.cpu) ? amount(limits.cpu) : math.greatest(vcpus, amount(requests.?cpu))
    - name: cpuRequest
      expression: >-
        has(requests.cpu) && !dedicated ? math.least(cpuLimit, amount(requests.cpu)) : dedicated || has(limits.cpu) ? cpuLimit : vcpus / cpuRatio
    - name: guest
      expression: >-
        firstSet(amount(requests.?memory), amount(limits.?memory), amount(domain.?memory.guest),
          amount(shape.?memory.guest) * (1.0 - double(shape.?memory.overcommitPercent.orValue(0)) / 100.0))
    - name: hugepageSize
      expression: domain.?memory.hugepages.pageSize.or(shape.?memory.hugepages.pageSize).orValue('')
    - name: deviceNames
      expression: >-
        (domain.?devices.gpus.orValue([]) + domain.?devices.hostDevices.orValue([]) + shape.?gpus.orValue([]) + shape.?hostDevices.orValue([]))
        .filter(d, has(d.deviceName)).map(d, d.deviceName)
    - name: tpm
      expression: >-
        has(domain.devices) && has(domain.devices.tpm) ? domain.devices.tpm.?enabled.orValue(true)
        : spec.?preference.name.hasValue() && !spec.preference.?kind.orValue('').matches('(?i)^VirtualMachinePreferences?$') &&
          clusterPreference.?spec.devices.preferredTPM.hasValue()
    # The launcher's processes (220Mi), an I/O thread (8Mi), the vCPUs, page tables, video memory, VFIO and a TPM.
    - name: overhead
      expression: >-
        amount(requests.?memory) / 512.0 + amount('1Mi') * (228.0 + 8.0 * vcpus +
          (domain.?devices.autoattachGraphicsDevice.orValue(true) ? 32.0 : 0.0) +
          (size(deviceNames) > 0 ? 1024.0 : 0.0) + (dedicated ? 100.0 : 0.0) + (tpm ? 53.0 : 0.0))
    - name: ordinary
      expression: "hugepageSize == '' ? guest : 0.0"
    - name: memoryRequest
      expression: "ordinary + (domain.?resources.overcommitGuestOverhead.orValue(false) ? 0.0 : overhead)"
    # The limit that KubeVirt sets by itself is the request times a ratio, which is 1 in Cozystack's tenants.
    - name: memoryLimit
      expression: "has(limits.memory) ? math.greatest(memoryRequest, amount(limits.memory) - guest + ordinary + overhead) : memoryRequest"
    - name: exact
      expression: >-
        merge(deviceNames.transformMapEntry(i, d, deviceNames.exists(j, e, j < i && e == d) ? {} : {d: size(deviceNames.filter(e, e == d))}),
          hugepageSize == '' ? {} : {'hugepages-' + hugepageSize: quantity(guest)})
    pods:
    - component: vm
      when: strategy != 'Halted'
      estimate: "${strategy in ['Manual', 'WaitAsReceiver'] ? 'the VM runs only when it is started' : ''}"
      selector: "{'vm.kubevirt.io/name': name}"
      labels: spec.?template.metadata.labels
      containers:
      - name: compute
        resources: >-
          {'requests': merge(requests, exact, {'cpu': quantity(cpuRequest), 'memory': quantity(memoryRequest),
             'ephemeral-storage': quantity(amount(requests[?'ephemeral-storage']) + amount('50M'))}),
           'limits': merge(limits, exact, dedicated || has(limits.cpu) ? {'cpu': quantity(cpuLimit)} : {},
             dedicated || has(limits.memory) ? {'memory': quantity(memoryLimit)} : {}, {
             ?'ephemeral-storage': limits[?'ephemeral-storage'].optMap(limit, quantity(amount(limit) + amount('50M')))})}
        quotaLimits: "{'cpu': quantity(cpuLimit), 'memory': quantity(memoryLimit)}"
      # Cozystack turns this container off unless a VM asks for it.
      - name: guest-console-log
        when: domain.?devices.logSerialConsole
        resources: "{'requests': {'cpu': '5m', 'memory': '35M'}, 'limits': {'cpu': '15m', 'memory': '60M'}}"
      spec: merge(placement(spec.?template.spec), placement(shape))
    claims:
    - forEach: spec.?dataVolumeTemplates
      name: ${item.?metadata.name}
      spec: item.?spec.pvc.or(item.?spec.storage)

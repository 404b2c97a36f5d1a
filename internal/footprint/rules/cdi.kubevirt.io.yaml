apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: cdi-data-volume}
  spec:
    group: cdi.kubevirt.io
    kind: DataVolume
    source:
      repository: github.com/kubevirt/containerized-data-importer
      version: v1.64.0
      files: [pkg/controller/datavolume/util.go, pkg/controller/common/util.go, pkg/controller/config-controller.go]
    variables:
    - name: imports
      expression: spec.?source.orValue({}).exists(kind, kind in ['http', 'registry', 's3', 'gcs', 'upload'])
    pods:
    - component: importer
      bootstrap: true
      when: imports
      estimate: CDI's configuration can change the size of the pod that fills the disk
      containers:
      - name: importer
        resources: "{'requests': {'cpu': '100m', 'memory': '60M'}, 'limits': {'cpu': '750m', 'memory': '600M'}}"
    # CDI adds 6% where the class's StorageProfile picks a filesystem. That is not known here, so the
    # claim counts at its stated size, the least that it can be.
    claims:
    - name: ${name}
      spec: spec.?pvc.or(spec.?storage)
    # CDI fills a second claim and then hands its volume over, and converts an image in a third.
    - forEach: "(imports || spec.?source.blank.hasValue() ? ['prime'] : []) + (imports ? ['scratch'] : [])"
      bootstrap: true
      estimate: CDI needs it while it fills the disk, depending on the driver and the image
      name: ${name}-${item}
      spec: spec.?pvc.or(spec.?storage)

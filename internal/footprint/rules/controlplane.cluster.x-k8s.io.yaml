apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRuleList
items:
- metadata: {name: kamaji-control-plane}
  spec:
    group: controlplane.cluster.x-k8s.io
    kind: KamajiControlPlane
    source:
      repository: github.com/clastix/cluster-api-control-plane-provider-kamaji, with github.com/clastix/kamaji
      version: v0.19.0, with 26.3.6-edge
      files: [controllers/kamajicontrolplane_controller_tcp.go, internal/builders/controlplane/deployment.go, internal/builders/controlplane/konnectivity_server.go]
    variables:
    - name: here
      expression: "!spec.?deployment.externalClusterReference.hasValue()"
    pods:
    - component: control-plane
      when: here
      count: spec.?replicas.orValue(2)
      countPath: spec.replicas
      selector: "{'kamaji.clastix.io/name': name}"
      labels: spec.?deployment.podAdditionalMetadata.labels
      rollout: "merge({'rollingUpdate': spec.?deployment.strategy.rollingUpdate.orValue({'maxSurge': '100%', 'maxUnavailable': 0})}, spec.?deployment.strategy)"
      containers:
      - name: kube-apiserver
        resources: spec.?apiServer.resources
      - name: kube-controller-manager
        resources: spec.?controllerManager.resources
      - name: kube-scheduler
        resources: spec.?scheduler.resources
      - name: konnectivity-server
        when: spec.?addons.konnectivity.hasValue()
        resources: spec.addons.konnectivity.?server.resources
      - name: kine
        when: spec.?kine.resources.hasValue()
        estimate: kine runs only when the data store is not etcd
        resources: spec.kine.resources
      spec: >-
        merge(placement(spec.?deployment), {?'containers': spec.?deployment.extraContainers, ?'initContainers': spec.?deployment.extraInitContainers})
    services:
    - name: ${name}
      when: here
      spec: "{'type': spec.?network.serviceType.orValue('LoadBalancer')}"

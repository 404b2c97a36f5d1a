--- # kafka with load balancers
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: a}
spec:
  kafka:
    replicas: 3
    listeners: [{name: in, type: internal}, {name: out, type: loadbalancer}]
    storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 5Gi, class: fast}, {id: 1, type: ephemeral}]}
  zookeeper: {replicas: 1, storage: {type: persistent-claim, size: 1Gi}}
  entityOperator: {userOperator: {}}
#= kafka × 3: kafka; claim data-0-a-kafka-{i} 5Gi in fast
#= zookeeper × 1: zookeeper; claim data-a-zookeeper-{i} 1Gi
#= entity-operator × 1: user-operator
#= services [ClusterIP:4 LoadBalancer:4]
--- # kafka with node pools
{apiVersion: kafka.strimzi.io/v1beta2, kind: Kafka, metadata: {name: a, annotations: {strimzi.io/node-pools: enabled}}, spec: {kafka: {replicas: 3}}}
---
{apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaNodePool, metadata: {name: p}, spec: {replicas: 2, resources: {limits: {cpu: 1}}, storage: {type: persistent-claim, size: 1Gi}}}
#= kafka × 0: kafka
#= p × 2: kafka cpu=0/1; claim  1Gi
#= services [ClusterIP:2]
--- # rabbitmq defaults
{apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, metadata: {name: a}}
#= rabbitmq × 1: init setup-container cpu=100m/100m memory=500Mi/500Mi; rabbitmq cpu=1/2 memory=2Gi/2Gi; claim persistence-a-server-{i} 10Gi
#= services [ClusterIP:2]
--- # rabbitmq overrides
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: a}
spec:
  replicas: 3
  resources: {}
  persistence: {storage: "0"}
  service: {type: LoadBalancer}
  override: {statefulSet: {spec: {template: {spec: {containers: [], initContainers: [{name: setup-container, resources: {limits: {cpu: 1}}}]}}}}}
#= rabbitmq × 3: init setup-container cpu=100m/1 memory=500Mi/500Mi; rabbitmq
#= services [ClusterIP:1 LoadBalancer:1]

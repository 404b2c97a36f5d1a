--- # redis defaults to three of each
{apiVersion: databases.spotahome.com/v1, kind: RedisFailover, metadata: {name: a}, spec: {redis: {replicas: 0, exporter: {enabled: true}}}}
#= redis × 3: redis; exporter cpu=10m/1 memory=50Mi/100Mi
#= sentinel × 3: init sentinel-config-copy cpu=10m/10m memory=32Mi/32Mi; sentinel
#= services [ClusterIP:4]
--- # redis that bootstraps has no sentinels
apiVersion: databases.spotahome.com/v1
kind: RedisFailover
metadata: {name: a}
spec:
  bootstrapNode: {host: old}
  redis:
    replicas: 1
    exporter: {enabled: true, resources: {limits: {memory: 20Mi}}}
    extraContainers: [{name: extra}]
    storage: {persistentVolumeClaim: {metadata: {name: v}, spec: {resources: {requests: {storage: 1Gi}}}}}
#= redis × 1: redis; exporter memory=0/20Mi; extra; claim v-rfr-a-{i} 1Gi
#= services [ClusterIP:3]
--- # invalid values are traced to the object's own fields
apiVersion: databases.spotahome.com/v1
kind: RedisFailover
metadata: {name: a}
spec:
  redis: {replicas: two, resources: {limits: {memory: 2GB}}}
  sentinel: {resources: {limits: {memory: 128m}}}
#= redis × 1: redis memory=0/2Gi
#= sentinel × 3: init sentinel-config-copy cpu=10m/10m memory=32Mi/32Mi; sentinel memory=0/128Mi
#= services [ClusterIP:3]
#= spec.redis.replicas (two) is not a whole number []
#= spec.redis.resources.limits.memory (2GB) is not a quantity [2Gi]
#= spec.sentinel.resources.limits.memory (128m) is under 1Mi: m means thousandths of a byte [128Mi]
--- # postgres with every kind of volume
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: a}
spec:
  instances: 3
  resources: {limits: {memory: 1Gi}}
  affinity: {podAntiAffinityType: required, topologyKey: zone}
  storage: {size: 10Gi, storageClass: fast}
  walStorage: {pvcTemplate: {storageClassName: slow, resources: {requests: {storage: 2Gi}}}}
  tablespaces: [{name: idx, storage: {size: 1Gi}}]
  plugins: [{name: barman-cloud.cloudnative-pg.io, parameters: {barmanObjectName: s}}]
  managed: {services: {disabledDefaultServices: [ro], additional: [{serviceTemplate: {metadata: {name: lb}, spec: {type: LoadBalancer}}}]}}
---
{apiVersion: barmancloud.cnpg.io/v1, kind: ObjectStore, metadata: {name: s}, spec: {instanceSidecarConfiguration: {resources: {limits: {cpu: 1}}}}}
#= postgres × 3: init bootstrap-controller memory=0/1Gi; postgres memory=0/1Gi; plugin-barman-cloud cpu=0/1; claim a-{i} 10Gi in fast; claim a-{i}-wal 2Gi in slow; claim a-{i}-tbs-idx 1Gi; apart by zone
#= services [ClusterIP:2 LoadBalancer:1]
--- # hibernating postgres
{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: a, annotations: {cnpg.io/hibernation: "on"}}, spec: {instances: 2, storage: {size: 5GB}}}
#= postgres × 0: init bootstrap-controller; postgres; claim a-{i} 5Gi
#= services [ClusterIP:3]
#= spec.storage.size (5GB) is not a quantity [5Gi]
--- # one mariadb has no agent
{apiVersion: k8s.mariadb.com/v1alpha1, kind: MariaDB, metadata: {name: a}, spec: {storage: {size: 1Gi}, service: {type: LoadBalancer}, primaryService: {type: LoadBalancer}}}
#= mariadb × 1: mariadb; claim storage-a-{i} 1Gi
#= services [ClusterIP:1 LoadBalancer:1]
--- # galera
apiVersion: k8s.mariadb.com/v1alpha1
kind: MariaDB
metadata: {name: a}
spec:
  replicas: 3
  galera: {enabled: true, agent: {resources: {limits: {memory: 64Mi}}}}
  affinity: {antiAffinityEnabled: true}
  storage: {size: 1Gi, storageClassName: fast}
  metrics: {enabled: true}
#= mariadb × 3: init init; mariadb; agent memory=0/64Mi; claim storage-a-{i} 1Gi in fast; claim galera-a-{i} 100Mi; apart by kubernetes.io/hostname
#= exporter × 1: exporter
#= services [ClusterIP:5]
--- # sharded mongodb
apiVersion: psmdb.percona.com/v1
kind: PerconaServerMongoDB
metadata: {name: a}
spec:
  backup: {enabled: true}
  replsets:
  - size: 4
    expose: {enabled: true, type: LoadBalancer}
    volumeSpec: {persistentVolumeClaim: {resources: {requests: {storage: 3Gi}}}}
    arbiter: {enabled: true, size: 1, affinity: {antiAffinityTopologyKey: none}}
    nonvoting: {enabled: true, size: 1, affinity: {advanced: {}}}
  sharding:
    enabled: true
    configsvrReplSet: {size: 3, volumeSpec: {emptyDir: {}}, affinity: {antiAffinityTopologyKey: topology.kubernetes.io/zone}}
    mongos: {size: 2, resources: {limits: {cpu: 1}}, expose: {exposeType: NodePort}}
#= rs0 × 4: init mongo-init; mongod; backup-agent; claim mongod-data-a-rs0-{i} 3Gi; apart by kubernetes.io/hostname
#= cfg × 3: init mongo-init; mongod; backup-agent; apart by topology.kubernetes.io/zone
#= rs0-arbiter × 1: init mongo-init; mongod
#= rs0-nv × 1: init mongo-init; mongod; backup-agent; claim mongod-data-a-rs0-nv-{i} 3Gi
#= mongos × 2: init mongo-init cpu=0/1; mongos cpu=0/1; apart by kubernetes.io/hostname
#= services [ClusterIP:2 LoadBalancer:4 NodePort:1]
--- # mongodb ignores sharding that is off
{apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB, metadata: {name: a}, spec: {replsets: [{name: x, size: 3}], sharding: {mongos: {size: 2}}}}
#= x × 3: init mongo-init; mongod; apart by kubernetes.io/hostname
#= services [ClusterIP:1]
--- # clickhouse shards
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: a}
spec:
  configuration: {clusters: [{name: c, layout: {shardsCount: 2, replicasCount: 3}}, {name: d, templates: {podTemplate: big}}]}
  defaults: {templates: {dataVolumeClaimTemplate: data}}
  templates:
    podTemplates: [{name: big, spec: {containers: [{name: server, resources: {limits: {cpu: 4}}, volumeMounts: [{name: cold}]}]}}]
    volumeClaimTemplates:
    - {name: data, spec: {resources: {requests: {storage: 1Gi}}}}
    - {name: cold, spec: {resources: {requests: {storage: 9Gi}}}}
#= clickhouse-c × 6: clickhouse; claim  1Gi
#= clickhouse-d × 1: server cpu=0/4; claim data-chi-a-d-0-{i}-0 1Gi; claim cold-chi-a-d-0-{i}-0 9Gi
#= services [ClusterIP:8]
--- # clickhouse with a log volume
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: a}
spec:
  defaults: {templates: {logVolumeClaimTemplate: log}}
  templates: {volumeClaimTemplates: [{name: log, spec: {resources: {requests: {storage: 1Gi}}}}]}
#= clickhouse × 1: clickhouse; clickhouse-log; claim log-chi-a-cluster-0-{i}-0 1Gi
#= services [ClusterIP:2]
--- # keeper
{apiVersion: clickhouse-keeper.altinity.com/v1, kind: ClickHouseKeeperInstallation, metadata: {name: a}, spec: {configuration: {clusters: [{name: c, layout: {replicasCount: 3}}]}}}
#= keeper × 3: keeper
#= services [ClusterIP:4]
--- # opensearch
apiVersion: opensearch.opster.io/v1
kind: OpenSearchCluster
metadata: {name: a}
spec:
  bootstrap: {resources: {limits: {memory: 2Gi}}}
  dashboards: {enable: true, replicas: 1, service: {type: LoadBalancer}}
  nodePools: [{component: data, replicas: 3}, {component: edge, replicas: 1, persistence: {emptyDir: {}}}]
#= data × 3: init init; opensearch; claim data-a-data-{i} 30Gi
#= edge × 1: init init; opensearch
#= bootstrap × 1: init init; opensearch memory=0/2Gi; bootstrap
#= dashboards × 1: dashboards
#= services [ClusterIP:4 LoadBalancer:1]
--- # foundationdb derives its processes
{apiVersion: apps.foundationdb.org/v1beta2, kind: FoundationDBCluster, metadata: {name: a}, spec: {}}
#= storage × 3: foundationdb cpu=1/1 memory=8Gi/8Gi; foundationdb-kubernetes-sidecar cpu=100m/100m memory=256Mi/256Mi; claim  128G
#= log × 4: foundationdb cpu=1/1 memory=8Gi/8Gi; foundationdb-kubernetes-sidecar cpu=100m/100m memory=256Mi/256Mi; claim  128G
#= stateless × 9: foundationdb cpu=1/1 memory=8Gi/8Gi; foundationdb-kubernetes-sidecar cpu=100m/100m memory=256Mi/256Mi
#= services [ClusterIP:1]
--- # foundationdb with stated counts
apiVersion: apps.foundationdb.org/v1beta2
kind: FoundationDBCluster
metadata: {name: a}
spec:
  databaseConfiguration: {redundancy_mode: single}
  processCounts: {log: -1, stateless: -1}
  processes:
    general:
      podTemplate: {spec: {containers: [{name: foundationdb, resources: {requests: {memory: 1Gi}}}]}}
      volumeClaimTemplate: {spec: {resources: {requests: {storage: 4Gi}}}}
#= storage × 1: foundationdb memory=1Gi/1Gi; foundationdb-kubernetes-sidecar cpu=100m/100m memory=256Mi/256Mi; claim  4Gi
#= services [ClusterIP:1]
--- # a default request above a stated limit is not the object's fault
apiVersion: apps.foundationdb.org/v1beta2
kind: FoundationDBCluster
metadata: {name: a}
spec:
  processCounts: {storage: 2, log: -1, stateless: -1}
  processes: {general: {podTemplate: {spec: {containers: [{name: foundationdb, resources: {limits: {cpu: 2, memory: 2Gi}}}]}}}}
#= storage × 2: foundationdb cpu=1/2 memory=2Gi/2Gi; foundationdb-kubernetes-sidecar cpu=100m/100m memory=256Mi/256Mi; claim  128G
#= services [ClusterIP:1]
#= failed: rule foundationdb: spec.containers[0].resources.requests.memory (8Gi) is above its limit (2Gi)
--- # etcd defaults
{apiVersion: etcd-operator.cozystack.io/v1alpha2, kind: EtcdCluster, metadata: {name: a}, spec: {}}
#= etcd × 3: etcd cpu=100m/0 memory=128Mi/0; claim  1Gi
#= services [ClusterIP:2]

--- # metrics cluster fills in default resources
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMCluster
metadata: {name: a}
spec:
  vmstorage: {replicaCount: 2, resources: {}, storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 10Gi}}}}}}
  vmselect: {replicaCount: 2, resources: {requests: {cpu: 50m}}, cacheMountPath: /c, storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 2Gi}}}}}}
  vminsert: {useDefaultResources: false}
#= vmstorage-a × 2: vmstorage cpu=250m/1 memory=500Mi/1500Mi; claim vmstorage-db-vmstorage-a-{i} 10Gi
#= vmselect-a × 2: vmselect cpu=50m/0 memory=500Mi/1000Mi; claim vmselect-cachedir-vmselect-a-{i} 2Gi
#= vminsert-a × 1: vminsert
#= services [ClusterIP:3]
--- # logs cluster
{apiVersion: operator.victoriametrics.com/v1, kind: VLCluster, metadata: {name: a}, spec: {vlstorage: {replicaCount: 2}, vlinsert: {}}}
#= vlstorage-a × 2: vlstorage cpu=200m/1 memory=512Mi/2Gi
#= vlinsert-a × 1: vlinsert cpu=100m/1 memory=256Mi/1Gi
#= services [ClusterIP:2]
--- # agent, alert and alertmanager reload their settings
{apiVersion: operator.victoriametrics.com/v1beta1, kind: VMAgent, metadata: {name: vmagent}, spec: {shardCount: 2, replicaCount: 2}}
---
{apiVersion: operator.victoriametrics.com/v1beta1, kind: VMAlert, metadata: {name: vmalert-a}, spec: {selectAllByDefault: true}}
---
{apiVersion: operator.victoriametrics.com/v1beta1, kind: VMAlertmanager, metadata: {name: a}, spec: {replicaCount: 3}}
#= vmagent × 4: init config-init cpu=10m/0 memory=25Mi/0; vmagent cpu=50m/200m memory=200Mi/500Mi; config-reloader cpu=10m/0 memory=25Mi/0
#= vmalert-a × 1: vmalert cpu=50m/200m memory=200Mi/500Mi; config-reloader cpu=10m/0 memory=25Mi/0
#= vmalertmanager-a × 3: init config-init cpu=10m/0 memory=25Mi/0; alertmanager cpu=30m/100m memory=56Mi/256Mi; config-reloader cpu=10m/0 memory=25Mi/0
#= services [ClusterIP:3]
--- # grafana merges its overrides
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: a}
spec:
  deployment: {spec: {replicas: 2, template: {spec: {containers: [{name: grafana, resources: {limits: {cpu: 1}}}]}}}}
  persistentVolumeClaim: {spec: {resources: {requests: {storage: 1Gi}}}}
#= grafana × 2: grafana cpu=100m/1 memory=256Mi/1Gi
#= claim a-pvc 1Gi
#= services [ClusterIP:1]

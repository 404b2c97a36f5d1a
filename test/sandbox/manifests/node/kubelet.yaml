apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
resolvConf: ""
volumePluginDir: /var/lib/kubelet/volumeplugins
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
authentication: {x509: {clientCAFile: "${DIR}/ca.crt"}}
# A full emptyDir is noticed, and a changed Secret mounted, sooner than after the default minute.
volumeStatsAggPeriod: 10s
syncFrequency: 20s
# Pulls are from loopback, and many pods start at once.
registryPullQPS: 0

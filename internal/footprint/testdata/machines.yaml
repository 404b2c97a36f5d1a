--- # vm of an instance type
{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: a}, spec: {runStrategy: Always, instancetype: {name: u1.medium}}}
---
{apiVersion: instancetype.kubevirt.io/v1beta1, kind: VirtualMachineClusterInstancetype, metadata: {name: u1.medium}, spec: {cpu: {guest: 1}, memory: {guest: 4Gi}}}
#= vm × 1: compute cpu=100m/(1) memory=4364Mi/(4364Mi)
--- # vm with dedicated cores and huge pages
{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: a}, spec: {running: true, instancetype: {kind: VirtualMachineInstancetype, name: cx}}}
---
apiVersion: instancetype.kubevirt.io/v1beta1
kind: VirtualMachineInstancetype
metadata: {name: cx}
spec: {cpu: {guest: 2, dedicatedCPUPlacement: true, isolateEmulatorThread: true}, memory: {guest: 4Gi, hugepages: {pageSize: 2Mi}}}
#= vm × 1: compute cpu=3/3 memory=376Mi/376Mi hugepages-2Mi=4Gi/4Gi
--- # vm whose instance type is unknown
{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: a}, spec: {runStrategy: Always, instancetype: {name: u9.vast}}}
#= failed: rule kubevirt-virtual-machine: VirtualMachineClusterInstancetype u9.vast was not found
--- # vm with GPUs
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: a}
spec:
  runStrategy: Manual
  template:
    spec:
      domain:
        cpu: {cores: 4, sockets: 2}
        resources: {requests: {memory: 8Gi}, limits: {memory: 10Gi}}
        devices: {logSerialConsole: true, gpus: [{deviceName: nvidia.com/gpu}, {deviceName: nvidia.com/gpu}]}
#= vm × 1: compute cpu=800m/(8) memory=9556Mi/11604Mi nvidia.com/gpu=2/2; guest-console-log cpu=5m/15m memory=35M/60M; estimate
--- # halted vm keeps its disks
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: a}
spec:
  running: false
  instancetype: {name: unknown}
  dataVolumeTemplates: [{metadata: {name: d}, spec: {storage: {resources: {requests: {storage: 5Gi}}}}}]
#= claim d 5Gi
--- # vm with misspelt memory
{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: a}, spec: {running: true, template: {spec: {domain: {memory: {guest: 4GB}}}}}}
#= spec.template.spec.domain.memory.guest (4GB) is not a quantity [4Gi]
--- # disk from a URL
{apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, metadata: {name: a}, spec: {source: {http: {url: u}}, pvc: {storageClassName: fast, resources: {requests: {storage: 5Gi}}}}}
#= importer × 1: importer cpu=100m/750m memory=60M/600M; bootstrap; estimate
#= claim a 5Gi in fast
#= claim a-prime 5Gi in fast
#= claim a-scratch 5Gi in fast
--- # workers start at the autoscaler's minimum
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: a, annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "3"}}
spec: {template: {spec: {infrastructureRef: {kind: KubevirtMachineTemplate, name: t}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KubevirtMachineTemplate
metadata: {name: t}
spec:
  template:
    spec:
      virtualMachineTemplate:
        spec:
          runStrategy: Always
          dataVolumeTemplates: [{metadata: {name: d}, spec: {storage: {resources: {requests: {storage: 20Gi}}}}}]
          template: {spec: {domain: {cpu: {cores: 2}, memory: {guest: 1Gi}}}}
#= vm × 3: compute cpu=200m/(2) memory=1300Mi/(1300Mi); claim  20Gi
--- # control plane
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: KamajiControlPlane
metadata: {name: a}
spec:
  apiServer: {resources: {limits: {memory: 2Gi}}}
  addons: {konnectivity: {}}
  deployment: {extraContainers: [{name: signer}]}
#= control-plane × 2: kube-apiserver memory=0/2Gi; kube-controller-manager; kube-scheduler; konnectivity-server; signer
#= services [LoadBalancer:1]
--- # vm with a CPU limit alone and a TPM
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: a}
spec: {template: {spec: {domain: {cpu: {cores: 2}, memory: {guest: 1Gi}, resources: {limits: {cpu: 2}}, devices: {tpm: {}}}}}}
#= vm × 1: compute cpu=2/2 memory=1353Mi/(1353Mi)

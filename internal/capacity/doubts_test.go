package capacity_test

import (
	"strings"
	"testing"
)

func TestWhatNodesMayStillOffer(t *testing.T) {
	asking := func(limits string) docs {
		return docs{deployment("web", 1, "containers: [{name: main, resources: {limits: {"+limits+"}}}]")}
	}
	gpu, plain := asking("nvidia.com/gpu: 1"), asking("cpu: 1")
	withCapacity := func(count string) string {
		return strings.Replace(node("a", "cpu: 8, nvidia.com/gpu: 0", "", ""), "status: {", "status: {capacity: {nvidia.com/gpu: "+count+"}, ", 1)
	}
	gpuNode := func(spec string) string { return node("a", "cpu: 8, nvidia.com/gpu: 2", "", spec) }
	deviceClass := custom("resource.k8s.io/v1", "DeviceClass", "extendedResourceName: nvidia.com/gpu")
	tenant := func(annotations string) string {
		return annotated("{apiVersion: v1, kind: Namespace, metadata: {name: tenant}}", annotations)
	}
	const lostQuorum = "{key: drbd.linbit.com/lost-quorum, effect: NoSchedule}"
	checkOutcomes(t, []outcome{
		{name: "a device plugin restarts", cluster: docs{withCapacity("4")}, new: gpu, want: "not now NoRoomNow"},
		{name: "a kubelet restarts", cluster: docs{withCapacity("0")}, new: gpu, want: "not now NoRoomNow"},
		{name: "more than the plugin has", cluster: docs{withCapacity("4")}, new: asking("nvidia.com/gpu: 5"), want: "never NoNodeFits"},
		{name: "a DeviceClass serves the resource", cluster: docs{bigNode, deviceClass}, new: gpu},
		{name: "but no other", cluster: docs{bigNode, deviceClass}, new: asking("amd.com/gpu: 1"), want: "never NoNodeFits"},
		{name: "HAMi may serve GPU memory", cluster: docs{gpuNode("")}, new: asking("nvidia.com/gpu: 1, nvidia.com/gpumem: 30"), want: "unproved NoNodeFits", says: "HAMi"},
		{name: "and does for another pod", new: asking("nvidia.com/gpu: 1, nvidia.com/gpumem: 30"),
			cluster: docs{gpuNode(""), pod("other", "a", "containers: [{name: main, resources: {limits: {nvidia.com/gpumem: 1}}}]")}},
		{name: "but not without a GPU", cluster: docs{bigNode}, new: asking("nvidia.com/gpu: 1, nvidia.com/gpumem: 30"), want: "never NoNodeFits"},
		{name: "admission may tolerate the device's taint", cluster: docs{gpuNode(tainted("nvidia.com/gpu"))}, new: gpu, want: "unproved NoNodeFits", says: "ExtendedResourceToleration"},
		{name: "but no other taint", cluster: docs{gpuNode(tainted("dedicated"))}, new: gpu, want: "never NoNodeFits"},
		{name: "the namespace gives a toleration", new: plain,
			cluster: docs{gpuNode(tainted("team")), tenant(`scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "team", "operator": "Exists"}]'`)}},
		{name: "the namespace may give a selector", cluster: docs{bigNode, tenant("scheduler.alpha.kubernetes.io/node-selector: team=a")}, new: plain,
			want: "unproved NoNodeFits", says: "PodNodeSelector"},
		{name: "Karpenter has a pool", cluster: docs{bigNode, custom("karpenter.sh/v1", "NodePool", "")}, new: gpu, want: "unproved NoNodeFits", says: "Karpenter"},
		{name: "Karpenter made a node", cluster: docs{node("a", "cpu: 8", "karpenter.sh/nodepool: general", "")}, new: gpu, want: "unproved NoNodeFits"},
		{name: "lost quorum on a node that is down", cluster: docs{gpuNode("taints: [" + lostQuorum + ", {key: node.kubernetes.io/unreachable, effect: NoSchedule}]")}, new: plain, want: "not now NoRoomNow"},
		{name: "lost quorum on a healthy node", cluster: docs{gpuNode("taints: [" + lostQuorum + "]")}, new: plain, want: "never NoNodeFits"},
	})
}

func TestPodLevelResourcesFollowTheVersion(t *testing.T) {
	at := func(version string, more ...string) docs {
		return append(docs{bigNode, "{apiVersion: headroom.cozystack.io/v1alpha1, kind: Snapshot, metadata: {name: a}, formatVersion: 1, kubeVersion: " + version + "}"}, more...)
	}
	large := docs{deployment("web", 1, limited("1Gi", "resources: {limits: {memory: 8Gi}}"))}
	bare := docs{deployment("web", 1, "containers: [{name: main}], resources: {limits: {memory: 8Gi}}")}
	defaults := limitRange("defaults", "{type: Container, default: {memory: 1Gi}}")
	checkOutcomes(t, []outcome{
		{name: "dropped before 1.34", cluster: at("v1.33.12", quota("limits.memory: 4Gi", "")), new: large},
		{name: "counted since", cluster: at("v1.34.3-eks-1", quota("limits.memory: 4Gi", "")), new: large, want: "never OverQuota"},
		{name: "the request is the limit before admission", cluster: at("v1.36.0", quota("requests.memory: 4Gi", ""), defaults), new: bare, want: "never OverQuota"},
		{name: "and the containers' after it", cluster: at("v1.37.0", quota("requests.memory: 4Gi", ""), defaults), new: bare},
	})
}

func TestDeviceClassesMustExist(t *testing.T) {
	order := func(request string) docs {
		return docs{
			custom("resource.k8s.io/v1", "ResourceClaimTemplate", "spec: {devices: {requests: [{name: gpu, "+request+"}]}}"),
			deployment("web", 1, limited("1Gi", "resourceClaims: [{name: gpu, resourceClaimTemplateName: app}]")),
		}
	}
	cluster := docs{bigNode, custom("resource.k8s.io/v1", "DeviceClass", "")}
	checkOutcomes(t, []outcome{
		{name: "it exists", cluster: cluster, new: order("exactly: {deviceClassName: app}")},
		{name: "it does not", cluster: cluster, new: order("exactly: {deviceClassName: gpu}"), want: "never UnknownDeviceClass", says: "names DeviceClass gpu"},
		{name: "in an older API", cluster: cluster, new: order("deviceClassName: gpu"), want: "never UnknownDeviceClass"},
		{name: "none is in sight", cluster: docs{bigNode}, new: order("exactly: {deviceClassName: gpu}"), want: "unproved UnknownDeviceClass"},
	})
}

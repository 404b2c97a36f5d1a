# What a policy engine can check of a VllmInference from its spec: quota, StorageClass and node size.
package system

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {"uid": input.request.uid, "allowed": count(deny) == 0, "status": {"message": concat("; ", deny)}},
}

spec := input.request.object.spec

presets := {
	"small": {"cpu": "1", "memory": "2Gi"},
	"medium": {"cpu": "2", "memory": "4Gi"},
	"large": {"cpu": "4", "memory": "8Gi"},
	"xlarge": {"cpu": "8", "memory": "16Gi"},
}

limits := object.union(presets[object.get(spec, "resourcesPreset", "small")], object.get(spec, "resources", {}))

replicas := object.get(spec, "replicas", 1)

amount(value) := value if is_number(value)

amount(value) := units.parse(value) if is_string(value)

cpu := amount(limits.cpu)

memory := amount(limits.memory)

needs := {
	"limits.cpu": replicas * cpu,
	"requests.cpu": (replicas * cpu) / 10,
	"limits.memory": replicas * memory,
	"requests.memory": replicas * memory,
	"requests.storage": amount(object.get(spec, ["storage", "size"], "10Gi")),
}

deny contains message if {
	some name, quota in data.kubernetes.resourcequotas[input.request.namespace]
	some key, need in needs
	need > amount(quota.status.hard[key]) - amount(quota.status.used[key])
	message := sprintf("%s exceeds quota %s", [key, name])
}

deny contains message if {
	class := spec.storage.storageClass
	class != ""
	not data.kubernetes.storageclasses[class]
	message := sprintf("there is no StorageClass %s", [class])
}

deny contains "no node is large enough" if not some_node_fits

# It stops at the first node that fits.
some_node_fits if {
	some node in data.kubernetes.nodes
	not node.spec.taints
	amount(node.status.allocatable.memory) >= memory
	amount(node.status.allocatable.cpu) >= cpu / 10
}

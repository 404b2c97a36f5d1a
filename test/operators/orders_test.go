//go:build operators

package operators

import (
	"fmt"
	"math/rand/v2"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

// order is what a user chooses of either operator's object.
type order struct {
	replicas, memoryMi, sizeGi int
	// extra is a further part of the spec, which no edit changes.
	extra string
}

// operator says how to order from an operator, and how to tell that it has acted.
type operator struct {
	apiVersion, kind string
	// container is the one that gets the order's memory.
	container string
	spec      func(order) string
	extras    []string
	// refused says whether the operator has reported that it will not carry out the stored spec.
	refused func(*unstructured.Unstructured) bool
}

func resources(o order) string {
	return fmt.Sprintf("resources: {requests: {cpu: 100m, memory: %[1]dMi}, limits: {cpu: 500m, memory: %[1]dMi}}", o.memoryMi)
}

var postgres = operator{
	apiVersion: "postgresql.cnpg.io/v1", kind: "Cluster", container: "postgres",
	spec: func(o order) string {
		return fmt.Sprintf("instances: %d, storage: {size: %dGi}, %s", o.replicas, o.sizeGi, resources(o))
	},
	extras: []string{
		"enableSuperuserAccess: true",
		"walStorage: {size: 2Gi}",
		"managed: {services: {disabledDefaultServices: [ro, r]}}",
		"managed: {services: {additional: [{selectorType: rw, serviceTemplate: {metadata: {name: outside}, spec: {type: LoadBalancer}}}]}}",
		"affinity: {podAntiAffinityType: required, topologyKey: kubernetes.io/hostname}",
	},
	refused: func(*unstructured.Unstructured) bool { return false },
}

var rabbitMQ = operator{
	apiVersion: "rabbitmq.com/v1beta1", kind: "RabbitmqCluster", container: "rabbitmq",
	spec: func(o order) string {
		return fmt.Sprintf("replicas: %d, persistence: {storage: %dGi}, %s", o.replicas, o.sizeGi, resources(o))
	},
	extras: []string{
		"service: {type: LoadBalancer}",
		"service: {type: NodePort}, rabbitmq: {additionalPlugins: [rabbitmq_mqtt, rabbitmq_web_stomp, rabbitmq_stream]}",
		"override: {statefulSet: {spec: {template: {spec: {containers: [{name: sidecar, image: a, resources: {limits: {cpu: 50m, memory: 64Mi}}}]}}}}}",
		"service: {type: ClusterIP}",
	},
	refused: func(object *unstructured.Unstructured) bool {
		return sandbox.Condition(object, "ReconcileSuccess").Reason == "UnsupportedOperation"
	},
}

func (op operator) manifest(namespace string, o order) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: app, namespace: %s}, spec: {%s, %s}}", op.apiVersion, op.kind, namespace, op.spec(o), o.extra)
}

// sequence is the nth order from an operator and its edits: more replicas, other memory and a larger
// disk in any order, and at last one replica fewer.
func (op operator) sequence(random *rand.Rand, nth int) []order {
	memories := []int{256, 640, 1024, 1536}
	at := random.IntN(len(memories))
	o := order{replicas: 1 + random.IntN(2), memoryMi: memories[at], sizeGi: 1 + random.IntN(10), extra: op.extras[nth%len(op.extras)]}
	steps := []order{o}
	for _, edit := range random.Perm(3) {
		switch edit {
		case 0:
			o.replicas++
		case 1:
			o.memoryMi = memories[(at+1+random.IntN(len(memories)-1))%len(memories)]
		default:
			o.sizeGi += 1 + random.IntN(10)
		}
		steps = append(steps, o)
	}
	o.replicas--
	return append(steps, o)
}

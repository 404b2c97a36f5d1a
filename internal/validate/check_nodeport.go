package validate

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// A node port belongs to one Service in the whole cluster, whatever its protocol. That Service is named only if it is
// in the same namespace. The API server's port range is configurable, so a port outside the default only warns.
var nodePortCheck = check{run: checkNodePorts, judgesChange: true}

const lowestNodePort, highestNodePort = 30000, 32767

func checkNodePorts(_ context.Context, order *Order, object *Object) (faults []fault) {
	own := order.View.Service(object.Meta.Namespace, object.Meta.Name)
	for i, port := range nodePortsOf(object) {
		if port == 0 || (own != nil && slices.Contains(own.NodePorts, port)) {
			continue
		}
		f := fault{
			code: reason.NodePortTaken, path: specPath.Child("ports").Index(i).Child("nodePort"), got: fmt.Sprint(port),
			remedy: "choose another port, or leave it out to be given a free one",
		}
		switch holder, mayRelease := order.holderOf(port, object); {
		case holder != nil:
			if f.problem = "is taken"; holder.Namespace == object.Meta.Namespace {
				f.problem += " by Service " + holder.Name
			}
			if mayRelease {
				f.outlook, f.remedy = finding.NotNow, "apply it after the change that frees the port"
			}
		case port < 0 || port > 65535:
			f.problem = "is not a port"
		case port < lowestNodePort || port > highestNodePort:
			f.problem, f.outlook = "is outside the range of 30000 to 32767, unless the API server sets another", finding.Unproved
		default:
			continue
		}
		faults = append(faults, f)
	}
	return faults
}

// nodePortsOf has an entry for each port of a Service that takes node ports.
func nodePortsOf(object *Object) (ports []int32) {
	service, ok := object.typed.(*corev1.Service)
	if ok && (service.Spec.Type == corev1.ServiceTypeNodePort || service.Spec.Type == corev1.ServiceTypeLoadBalancer) {
		for _, port := range service.Spec.Ports {
			ports = append(ports, port.NodePort)
		}
	}
	return ports
}

// holderOf finds another Service with a port. mayRelease is set when that one is being changed too.
func (o *Order) holderOf(port int32, asker *Object) (holder *manifest.Ref, mayRelease bool) {
	for _, other := range o.Objects {
		if other.ref() == asker.ref() {
			break
		}
		if other.appliedOn(o.Upgrade) && slices.Contains(nodePortsOf(other), port) {
			return new(other.ref()), false
		}
	}
	for namespace := range o.View.Namespaces() {
		for service := range o.View.Services(namespace.Name) {
			if slices.Contains(service.NodePorts, port) {
				ref := manifest.Ref{Kind: cluster.ServiceKind.Kind, Namespace: service.Namespace, Name: service.Name}
				if ordered := find(o.Objects, ref); ordered != nil {
					return &ref, !slices.Contains(nodePortsOf(ordered), port)
				}
				return &ref, o.Cluster.Changes(ref)
			}
		}
	}
	return nil, false
}

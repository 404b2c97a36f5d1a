package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestAddressPending(t *testing.T) {
	operated := func(name, status string) string { return Object(name, MadeBy("app"), status) }
	balancer := operated("Service/web", "spec: {type: LoadBalancer}")
	check(t, []situation{
		{"no address", of(gaveUp, balancer), "LoadBalancerPending: Service web is a LoadBalancer with no address."},
		{"the pool is empty", of(installing, balancer, Event("Service/web", "AllocationFailed", "no available IPs", "1m")), "LoadBalancerPending: Service web is a LoadBalancer with no address: no available IPs."},
		{"an Ingress", of(installed, operated("Ingress/web", "spec: {}")), "IngressPending: Ingress web has no address."},
	})
}

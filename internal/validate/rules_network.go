package validate

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"

	"github.com/headroom-k8s/headroom/internal/values"
)

func (r *rules) service(service *corev1.Service) {
	spec := &service.Spec
	kind := cmp.Or(spec.Type, corev1.ServiceTypeClusterIP)
	balanced, named, headless := kind == corev1.ServiceTypeLoadBalancer, kind == corev1.ServiceTypeExternalName, isHeadless(spec)
	exposed := balanced || kind == corev1.ServiceTypeNodePort
	oneOf(r, specPath.Child("type"), kind, "ClusterIP", "NodePort", "LoadBalancer", "ExternalName")
	r.requireIf(len(spec.Ports) == 0 && !headless && !named, specPath.Child("ports"))
	r.servicePorts(spec.Ports, kind)
	r.labels(specPath.Child("selector"), spec.Selector)
	oneOf(r, specPath.Child("sessionAffinity"), spec.SessionAffinity, "None", "ClientIP")
	if address := specPath.Child("clusterIP"); headless && exposed {
		r.invalid(address, corev1.ClusterIPNone, "is not allowed with the type "+string(kind))
	} else if spec.ClusterIP != "" && !headless {
		r.address(address, spec.ClusterIP)
	}
	for i, address := range spec.ExternalIPs {
		r.address(specPath.Child("externalIPs").Index(i), address)
	}
	if named {
		r.subdomain(specPath.Child("externalName"), strings.TrimSuffix(spec.ExternalName, "."))
		if spec.ClusterIP != "" {
			r.invalid(specPath.Child("clusterIP"), spec.ClusterIP, "is not allowed with the type ExternalName").droppedWithType = true
		}
	}
	for i, family := range spec.IPFamilies {
		oneOf(r, specPath.Child("ipFamilies").Index(i), family, "IPv4", "IPv6")
	}
	oneOf(r, specPath.Child("ipFamilyPolicy"), ptr.Deref(spec.IPFamilyPolicy, ""), "SingleStack", "PreferDualStack", "RequireDualStack")
	oneOf(r, specPath.Child("internalTrafficPolicy"), ptr.Deref(spec.InternalTrafficPolicy, ""), "Cluster", "Local")
	oneOf(r, specPath.Child("externalTrafficPolicy"), spec.ExternalTrafficPolicy, "Cluster", "Local")
	r.onlyWithType(!exposed && len(spec.ExternalIPs) == 0 && spec.ExternalTrafficPolicy != "", specPath.Child("externalTrafficPolicy"), "NodePort or LoadBalancer")
	r.onlyWithType(!balanced && spec.AllocateLoadBalancerNodePorts != nil, specPath.Child("allocateLoadBalancerNodePorts"), "LoadBalancer")
	r.onlyWithType(!balanced && spec.LoadBalancerClass != nil, specPath.Child("loadBalancerClass"), "LoadBalancer")
	r.refuseIf(!balanced && len(spec.LoadBalancerSourceRanges) > 0, specPath.Child("loadBalancerSourceRanges"), "may be set only with the type LoadBalancer")
	for i, sourceRange := range spec.LoadBalancerSourceRanges {
		r.addressRange(specPath.Child("loadBalancerSourceRanges").Index(i), strings.TrimSpace(sourceRange))
	}
}

func isHeadless(spec *corev1.ServiceSpec) bool {
	return spec.ClusterIP == corev1.ClusterIPNone || (len(spec.ClusterIPs) == 1 && spec.ClusterIPs[0] == corev1.ClusterIPNone)
}

// onlyWithType is for the fields that the API server drops from a Service that changes its type, and refuses otherwise.
func (r *rules) onlyWithType(wrong bool, path values.Path, types string) {
	if wrong {
		r.invalid(path, "", "may be set only with the type "+types).droppedWithType = true
	}
}

func (r *rules) servicePorts(ports []corev1.ServicePort, kind corev1.ServiceType) {
	names, numbers, nodePorts := seen{}, seen{}, seen{}
	for i, port := range ports {
		at, protocol := specPath.Child("ports").Index(i), cmp.Or(port.Protocol, corev1.ProtocolTCP)
		if port.Name != "" || len(ports) > 1 {
			r.dnsLabel(at.Child("name"), port.Name)
		}
		r.unique(names, at.Child("name"), port.Name)
		r.port(at.Child("port"), port.Port)
		r.unique(numbers, at.Child("port"), fmt.Sprint(port.Port, "/", protocol))
		r.protocol(at.Child("protocol"), string(protocol))
		if port.TargetPort != intstr.FromInt32(0) && port.TargetPort != intstr.FromString("") {
			r.portOrName(at.Child("targetPort"), port.TargetPort)
		}
		if port.NodePort != 0 {
			r.onlyWithType(kind == corev1.ServiceTypeClusterIP, at.Child("nodePort"), "NodePort or LoadBalancer")
			r.unique(nodePorts, at.Child("nodePort"), fmt.Sprint(port.NodePort, "/", protocol))
		}
	}
}

func (r *rules) address(path values.Path, address string) {
	if netutils.ParseIPSloppy(address) == nil {
		r.invalid(path, address, "is not an IP address")
	}
}

func (r *rules) addressRange(path values.Path, cidr string) {
	if _, _, err := netutils.ParseCIDRSloppy(cidr); err != nil {
		r.invalid(path, cidr, "is not a range of addresses, such as 10.0.0.0/8")
	}
}

func (r *rules) ingress(ingress *networkingv1.Ingress) {
	spec := &ingress.Spec
	r.requireIf(len(spec.Rules) == 0 && spec.DefaultBackend == nil, specPath.Child("rules"))
	if spec.IngressClassName != nil {
		r.subdomain(specPath.Child("ingressClassName"), *spec.IngressClassName)
		if class, annotated := ingress.Annotations["kubernetes.io/ingress.class"]; annotated && class != *spec.IngressClassName {
			r.invalid(specPath.Child("ingressClassName"), *spec.IngressClassName, "must match the annotation kubernetes.io/ingress.class").onCreate = true
		}
	}
	if spec.DefaultBackend != nil {
		r.backend(specPath.Child("defaultBackend"), spec.DefaultBackend)
	}
	for i, tls := range spec.TLS {
		at := specPath.Child("tls").Index(i)
		r.optional((*rules).subdomain, at.Child("secretName"), tls.SecretName)
		for j, host := range tls.Hosts {
			r.subdomain(at.Child("hosts").Index(j), strings.TrimPrefix(host, "*."))
		}
	}
	for i, rule := range spec.Rules {
		at := specPath.Child("rules").Index(i)
		if netutils.ParseIPSloppy(rule.Host) != nil {
			r.invalid(at.Child("host"), rule.Host, "must be a name, not an IP address")
		} else {
			r.optional((*rules).subdomain, at.Child("host"), strings.TrimPrefix(rule.Host, "*."))
		}
		if rule.HTTP != nil {
			r.ingressPaths(at.Child("http", "paths"), rule.HTTP.Paths)
		}
	}
}

func (r *rules) ingressPaths(path values.Path, routes []networkingv1.HTTPIngressPath) {
	r.requireIf(len(routes) == 0, path)
	for i, route := range routes {
		at, kind := path.Index(i), ptr.Deref(route.PathType, "")
		r.requireIf(kind == "", at.Child("pathType"))
		oneOf(r, at.Child("pathType"), kind, "Prefix", "Exact", "ImplementationSpecific")
		literal := kind == networkingv1.PathTypePrefix || kind == networkingv1.PathTypeExact
		if !strings.HasPrefix(route.Path, "/") && (route.Path != "" || literal) {
			r.invalid(at.Child("path"), route.Path, "must start with /")
		} else if literal && strings.Contains(route.Path, "//") {
			r.invalid(at.Child("path"), route.Path, "may not have //")
		}
		r.backend(at.Child("backend"), &route.Backend)
	}
}

func (r *rules) backend(path values.Path, backend *networkingv1.IngressBackend) {
	r.refuseIf(countSet(backend) != 1, path, "must have one of service and resource")
	if backend.Service == nil {
		return
	}
	port, at := backend.Service.Port, path.Child("service", "port")
	r.serviceName(path.Child("service", "name"), backend.Service.Name)
	r.refuseIf(countSet(&port) != 1, at, "must have one of name and number")
	r.optional((*rules).portName, at.Child("name"), port.Name)
	if port.Number != 0 {
		r.port(at.Child("number"), port.Number)
	}
}

func (r *rules) networkPolicy(policy *networkingv1.NetworkPolicy) {
	r.selector(specPath.Child("podSelector"), &policy.Spec.PodSelector)
	for i, kind := range policy.Spec.PolicyTypes {
		oneOf(r, specPath.Child("policyTypes").Index(i), kind, "Ingress", "Egress")
	}
	for i, rule := range policy.Spec.Ingress {
		r.trafficRule(specPath.Child("ingress").Index(i), rule.Ports, "from", rule.From)
	}
	for i, rule := range policy.Spec.Egress {
		r.trafficRule(specPath.Child("egress").Index(i), rule.Ports, "to", rule.To)
	}
}

func (r *rules) trafficRule(path values.Path, ports []networkingv1.NetworkPolicyPort, direction string, peers []networkingv1.NetworkPolicyPeer) {
	for i, port := range ports {
		at := path.Child("ports").Index(i)
		r.protocol(at.Child("protocol"), string(ptr.Deref(port.Protocol, "")))
		if port.Port != nil {
			r.portOrName(at.Child("port"), *port.Port)
		}
	}
	for i, peer := range peers {
		at, chosen := path.Child(direction).Index(i), countSet(&peer)
		r.refuseIf(chosen == 0 || (chosen > 1 && peer.IPBlock != nil), at, "must have either selectors or an ipBlock")
		r.selector(at.Child("podSelector"), peer.PodSelector)
		r.selector(at.Child("namespaceSelector"), peer.NamespaceSelector)
		if peer.IPBlock != nil {
			r.addressRange(at.Child("ipBlock", "cidr"), peer.IPBlock.CIDR)
		}
	}
}

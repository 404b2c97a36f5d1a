package capacity

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

const (
	countPrefix = "count/"
	classInfix  = ".storageclass.storage.k8s.io/"
	// allPods differs from pods in that it counts finished ones too.
	allPods corev1.ResourceName = countPrefix + "pods"
)

// stage is a time at which components take room besides the steady ones. The zero stage is steady.
type stage struct {
	lifetime footprint.Lifetime
	setID
}

// stageOf puts all plain Jobs in one stage, and gives each hook, CronJob and start-up pod its own.
func stageOf(lifetime footprint.Lifetime, source footprint.Ref, component string) stage {
	switch lifetime {
	case footprint.Steady, footprint.Finite:
		return stage{lifetime: lifetime}
	case footprint.Bootstrap:
		return stage{lifetime, setID{source, component}}
	}
	return stage{lifetime, setID{source: source}}
}

// charge is a number of like objects as a quota sees them.
type charge struct {
	source footprint.Ref
	label  string
	stage  stage
	count  int64
	// each is the use of one, under canonical keys.
	each corev1.ResourceList
	// pod is set for pods, and attributesClass may be for claims: quota scopes ask for them.
	pod             *cluster.Demand
	attributesClass *string
	// set or claims is what the charge comes from, if it is an order's pods or claims.
	set    *podSet
	claims *claimSet
	// untraceable objects cannot be looked up in the View.
	untraceable bool
	// estimated is set for Services that are a guess.
	estimated bool
}

// aliases are the quota keys that count the same as another.
var aliases = map[corev1.ResourceName]corev1.ResourceName{
	corev1.ResourceCPU:                    corev1.ResourceRequestsCPU,
	corev1.ResourceMemory:                 corev1.ResourceRequestsMemory,
	corev1.ResourceEphemeralStorage:       corev1.ResourceRequestsEphemeralStorage,
	allPods:                               corev1.ResourcePods,
	"count/services":                      corev1.ResourceServices,
	"count/persistentvolumeclaims":        corev1.ResourcePersistentVolumeClaims,
	corev1.ResourceConfigMaps:             "count/configmaps",
	corev1.ResourceSecrets:                "count/secrets",
	corev1.ResourceReplicationControllers: "count/replicationcontrollers",
	corev1.ResourceQuotas:                 "count/resourcequotas",
}

func canonical(key corev1.ResourceName) corev1.ResourceName {
	if isHugePages(key) {
		return corev1.DefaultResourceRequestsPrefix + key
	}
	return cmp.Or(aliases[key], key)
}

// QuotaResource returns the resource that a quota key measures: memory for limits.memory.
func QuotaResource(key corev1.ResourceName) corev1.ResourceName {
	_, name := splitKey(key)
	return name
}

// splitKey returns the resource that a quota key measures, and the side of it.
func splitKey(key corev1.ResourceName) (side, corev1.ResourceName) {
	name := string(canonical(key))
	if _, rest, perClass := strings.Cut(name, classInfix); perClass {
		name = rest
	}
	if rest, found := strings.CutPrefix(name, "limits."); found {
		return limits, corev1.ResourceName(rest)
	}
	return requests, corev1.ResourceName(strings.TrimPrefix(name, corev1.DefaultResourceRequestsPrefix))
}

func (c *charge) unit(key corev1.ResourceName) resource.Quantity {
	if amount, found := c.each[key]; found {
		return amount
	}
	return c.each[canonical(key)]
}

func (c *charge) total(key corev1.ResourceName) resource.Quantity {
	return product(c.unit(key), c.count)
}

// charges lists all that a quota would count of a plan.
func (p *plan) charges() []charge {
	if p.charged != nil {
		return p.charged
	}
	p.charged = make([]charge, 0, len(p.sets)+len(p.claims)+len(p.footprint.Services)+len(p.footprint.Objects))
	for _, set := range p.running() {
		p.charged = append(p.charged, set.charge())
	}
	for _, claims := range p.claims {
		add := func(spec *corev1.PersistentVolumeClaimSpec, count int64) {
			c := claimCharge(spec, count)
			c.source, c.label, c.stage, c.claims, c.untraceable = claims.source, claims.name, claims.stage, claims, claims.nameless
			p.charged = append(p.charged, c)
		}
		if unstored := claims.count - int64(len(claims.stored)); unstored > 0 {
			add(&claims.spec, unstored)
		}
		for _, stored := range claims.stored {
			// A claim that exists counts as steady, even if a hook made it.
			add(new(claims.after(stored)), 1)
			p.charged[len(p.charged)-1].stage = stage{}
		}
	}
	for _, services := range p.footprint.Services {
		if p.includes(services.Estimate) && services.Count > 0 {
			c := serviceCharge(services.Spec.Type, nodePortsOf(&services.Spec))
			c.source, c.label, c.count = services.Source, services.Name, services.Count
			c.untraceable, c.estimated = services.Source.Kind != cluster.ServiceKind.Kind, services.Estimate != ""
			p.charged = append(p.charged, c)
		}
	}
	for _, objects := range p.footprint.Objects {
		p.charged = append(p.charged, charge{
			source: objects.Source, label: objects.Source.Name, stage: stageOf(objects.Lifetime, objects.Source, ""), count: objects.Count,
			each: corev1.ResourceList{canonical(corev1.ResourceName(countPrefix + objects.Resource.String())): number(1)}, untraceable: true,
		})
	}
	return p.charged
}

func (s *podSet) charge() charge {
	return charge{
		source: s.Source, label: s.Component, stage: stageOf(s.Lifetime, s.Source, s.Component), count: s.count, set: s,
		each: s.use, pod: s.demand, untraceable: s.Selector == nil && s.Source.Kind != cluster.PodKind.Kind,
	}
}

// podUse follows the quota's evaluator, which counts the limits of CPU, memory and ephemeral storage only.
func podUse(requested, limited corev1.ResourceList) corev1.ResourceList {
	use := corev1.ResourceList{corev1.ResourcePods: number(1)}
	for name, amount := range requested {
		if name != corev1.ResourcePods {
			use[corev1.DefaultResourceRequestsPrefix+name] = amount
		}
	}
	for name, amount := range limited {
		if name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
			use["limits."+name] = amount
		}
	}
	return use
}

// storedPodCharges has one charge for each group of like pods.
func storedPodCharges(pods []*cluster.Pod) []charge {
	type like struct {
		namespace string
		demand    *cluster.Demand
		finished  bool
	}
	var charges []charge
	at := map[like]int{}
	for _, pod := range pods {
		kind := like{pod.Namespace, pod.Demand, pod.Finished}
		if _, seen := at[kind]; !seen {
			use := corev1.ResourceList{allPods: number(1)}
			if !pod.Finished {
				use = podUse(pod.Requests.List(), pod.Limits.List())
			}
			at[kind] = len(charges)
			charges = append(charges, charge{source: footprint.Ref{Namespace: pod.Namespace}, each: use, pod: pod.Demand})
		}
		charges[at[kind]].count++
	}
	return charges
}

func claimCharge(spec *corev1.PersistentVolumeClaimSpec, count int64) charge {
	size := sizeOf(spec)
	size.RoundUp(0)
	use := corev1.ResourceList{corev1.ResourcePersistentVolumeClaims: number(1), corev1.ResourceRequestsStorage: size}
	if class := corev1.ResourceName(classOf(spec)); class != "" {
		use[class+classInfix+corev1.ResourcePersistentVolumeClaims], use[class+classInfix+corev1.ResourceRequestsStorage] = number(1), size
	}
	return charge{count: count, each: use, attributesClass: spec.VolumeAttributesClassName}
}

func storedClaimCharge(claim *corev1.PersistentVolumeClaim) charge {
	c := claimCharge(new(specOf(claim)), 1)
	c.source.Namespace = claim.Namespace
	return c
}

func serviceCharge(kind corev1.ServiceType, nodePorts int) charge {
	use := corev1.ResourceList{corev1.ResourceServices: number(1)}
	if kind == corev1.ServiceTypeLoadBalancer {
		use[corev1.ResourceServicesLoadBalancers] = number(1)
	}
	if kind == corev1.ServiceTypeLoadBalancer || kind == corev1.ServiceTypeNodePort {
		use[corev1.ResourceServicesNodePorts] = number(int64(nodePorts))
	}
	return charge{count: 1, each: use}
}

func storedServiceCharge(service *cluster.Service) charge {
	c := serviceCharge(service.Type, len(service.NodePorts))
	c.source.Namespace = service.Namespace
	return c
}

func nodePortsOf(spec *corev1.ServiceSpec) int {
	if allocate := spec.AllocateLoadBalancerNodePorts; spec.Type == corev1.ServiceTypeLoadBalancer && allocate != nil && !*allocate {
		return len(slices.DeleteFunc(slices.Clone(spec.Ports), func(port corev1.ServicePort) bool { return port.NodePort == 0 }))
	}
	return len(spec.Ports)
}

package validate

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	kjson "sigs.k8s.io/json"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/quantity"
)

// A builtInKind is a kind that every supported version of Kubernetes serves.
type builtInKind struct {
	goType reflect.Type
	name   nameRule
	// decode returns nil unless every field has its type. exact is set when all fields are known, too.
	decode   func(data []byte) (typed any, exact bool)
	shared   func(*manifest.Object) any
	validate func(*rules)
}

// builtInKinds is keyed by apiVersion/Kind, as in Helm's .Capabilities.APIVersions.
var builtInKinds = map[string]builtInKind{
	"v1/ConfigMap":             kindOf((*rules).subdomain, (*rules).configMap),
	"v1/Endpoints":             kindOf[corev1.Endpoints]((*rules).subdomain, nil), //nolint:staticcheck // Charts still make them.
	"v1/LimitRange":            kindOf[corev1.LimitRange]((*rules).subdomain, nil),
	"v1/Namespace":             kindOf[corev1.Namespace]((*rules).dnsLabel, nil),
	"v1/PersistentVolume":      kindOf[corev1.PersistentVolume]((*rules).pathSegment, nil),
	"v1/PersistentVolumeClaim": kindOf((*rules).subdomain, (*rules).claim),
	"v1/Pod":                   kindOf((*rules).subdomain, (*rules).pod),
	"v1/ResourceQuota":         kindOf[corev1.ResourceQuota]((*rules).subdomain, nil),
	"v1/Secret":                kindOf((*rules).subdomain, (*rules).secret),
	"v1/Service":               kindOf((*rules).serviceName, (*rules).service),
	"v1/ServiceAccount":        kindOf[corev1.ServiceAccount]((*rules).subdomain, nil),

	"apps/v1/DaemonSet":   kindOf((*rules).subdomain, (*rules).daemonSet),
	"apps/v1/Deployment":  kindOf((*rules).subdomain, (*rules).deployment),
	"apps/v1/ReplicaSet":  kindOf((*rules).subdomain, (*rules).replicaSet),
	"apps/v1/StatefulSet": kindOf((*rules).statefulSetName, (*rules).statefulSet),
	"batch/v1/CronJob":    kindOf((*rules).cronJobName, (*rules).cronJob),
	"batch/v1/Job":        kindOf((*rules).subdomain, (*rules).job),

	"autoscaling/v2/HorizontalPodAutoscaler": kindOf((*rules).subdomain, (*rules).autoscaler),
	"policy/v1/PodDisruptionBudget":          kindOf((*rules).pathSegment, (*rules).disruptionBudget),
	"networking.k8s.io/v1/Ingress":           kindOf((*rules).subdomain, (*rules).ingress),
	"networking.k8s.io/v1/IngressClass":      kindOf[networkingv1.IngressClass]((*rules).subdomain, nil),
	"networking.k8s.io/v1/NetworkPolicy":     kindOf((*rules).subdomain, (*rules).networkPolicy),
	"scheduling.k8s.io/v1/PriorityClass":     kindOf[schedulingv1.PriorityClass]((*rules).subdomain, nil),
	"storage.k8s.io/v1/StorageClass":         kindOf[storagev1.StorageClass]((*rules).subdomain, nil),

	"rbac.authorization.k8s.io/v1/ClusterRole":        kindOf((*rules).pathSegment, (*rules).clusterRole),
	"rbac.authorization.k8s.io/v1/ClusterRoleBinding": kindOf((*rules).pathSegment, (*rules).clusterRoleBinding),
	"rbac.authorization.k8s.io/v1/Role":               kindOf((*rules).pathSegment, (*rules).role),
	"rbac.authorization.k8s.io/v1/RoleBinding":        kindOf((*rules).pathSegment, (*rules).roleBinding),
}

// kindOf describes a kind. If validate is nil, only field types and metadata are checked.
func kindOf[T any](name nameRule, validate func(*rules, *T)) builtInKind {
	return builtInKind{
		goType: reflect.TypeFor[T](),
		name:   name,
		decode: func(data []byte) (any, bool) {
			if quantity.CheckJSON[T](data) != nil {
				return nil, false
			}
			typed := new(T)
			unknown, err := kjson.UnmarshalStrict(data, typed, kjson.DisallowUnknownFields)
			if err != nil {
				return nil, false
			}
			return typed, len(unknown) == 0
		},
		shared: func(object *manifest.Object) any {
			if typed, err := manifest.Shared[T](object); err == nil {
				return typed
			}
			return nil
		},
		validate: func(r *rules) {
			if validate != nil {
				validate(r, r.object.typed.(*T))
			}
		},
	}
}

package validate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

// The cluster must serve an object's kind in its version, unless the order brings the definition. Helm looks up
// the kinds of all but hooks before it makes anything, so a definition in the same chart's templates comes too late.
// Without discovery, only the versions that Kubernetes has removed are known not to be served.
var servedCheck = check{run: checkServed, judgesChange: true}

// removedIn gives the minor version of Kubernetes that removed an API version. Versions that were later
// reused for other kinds are listed by kind.
var removedIn = map[string]int{
	"apps/v1beta1": 16, "apps/v1beta2": 16,
	"extensions/v1beta1": 22, "apiextensions.k8s.io/v1beta1": 22, "apiregistration.k8s.io/v1beta1": 22, "rbac.authorization.k8s.io/v1beta1": 22,
	"networking.k8s.io/v1beta1/Ingress": 22, "networking.k8s.io/v1beta1/IngressClass": 22, "scheduling.k8s.io/v1beta1/PriorityClass": 22,
	"storage.k8s.io/v1beta1/StorageClass": 22, "storage.k8s.io/v1beta1/CSIDriver": 22,
	"admissionregistration.k8s.io/v1beta1/MutatingWebhookConfiguration":   22,
	"admissionregistration.k8s.io/v1beta1/ValidatingWebhookConfiguration": 22,
	"batch/v1beta1": 25, "policy/v1beta1": 25, "autoscaling/v2beta1": 25, "discovery.k8s.io/v1beta1": 25, "node.k8s.io/v1beta1": 25,
	"autoscaling/v2beta2": 26, "flowcontrol.apiserver.k8s.io/v1beta1": 26, "flowcontrol.apiserver.k8s.io/v1beta2": 29,
	"flowcontrol.apiserver.k8s.io/v1beta3": 32,
}

var alwaysServed = strings.Fields(`admissionregistration.k8s.io/v1 apiextensions.k8s.io/v1 apiregistration.k8s.io/v1 autoscaling/v1
	certificates.k8s.io/v1 coordination.k8s.io/v1 discovery.k8s.io/v1 flowcontrol.apiserver.k8s.io/v1 node.k8s.io/v1 storage.k8s.io/v1`)

func checkServed(_ context.Context, order *Order, object *Object) []fault {
	if _, isBuiltIn := builtInKinds[object.api()]; isBuiltIn || order.serves(object.api()) {
		return nil
	}
	kind := object.GroupKind()
	others := order.otherVersions(object)
	schemas := order.Cluster.Schemas(kind)
	tooLate := len(schemas) > 0 && !object.isHook() && order.Cluster.DefinedOnlyByTemplate(kind)
	if tooLate {
		schemas = nil
	}
	for _, s := range schemas {
		if slices.Contains(s.served, object.APIVersion) {
			return nil
		}
		others = append(others, s.served...)
	}
	f := fault{code: reason.NotServed, path: values.Keys("apiVersion"), got: object.APIVersion}
	f.statement = fmt.Sprintf("would be refused: the cluster does not serve %s in %s", kind.Kind, object.APIVersion)
	discovered := order.APIs != nil && len(order.APIs.Versions) > 0
	switch removed := max(removedIn[object.api()], removedIn[object.APIVersion]); {
	case !discovered && order.Release != nil && order.Release.ReadsAPIs:
		// Without discovery, the chart may have chosen this version only because it could not see the cluster's APIs.
		return nil
	case removed > 0 && removed <= order.minor():
		f.statement += fmt.Sprintf(", which Kubernetes 1.%d removed", removed)
	case len(schemas) == 0 && (!discovered || order.mayOmit(object.APIVersion) || order.Cluster.Holds(kind, object.APIVersion)):
		return nil
	case tooLate:
		f.absent, f.remedy = true, "move its definition from the chart's templates to its crds folder, which Helm installs first"
	default:
		f.absent, f.ask = true, "to install "+kind.String()
	}
	if len(others) > 0 {
		slices.Sort(others)
		f.remedy, f.ask, f.candidates = "use "+alternatives(slices.Compact(others)), "", others[:1]
	}
	return []fault{f}
}

func (o *Order) serves(api string) bool {
	return o.APIs != nil && slices.Contains(o.APIs.Versions, api)
}

// mayOmit reports whether the API list may be incomplete for a version. Discovery lists no kinds for an
// aggregated API server that is down, and a hand-written list may omit APIs that every cluster has.
func (o *Order) mayOmit(apiVersion string) bool {
	hasKinds := slices.ContainsFunc(o.APIs.Versions, func(api string) bool { return strings.HasPrefix(api, apiVersion+"/") })
	return !hasKinds && (o.serves(apiVersion) || slices.Contains(alwaysServed, apiVersion))
}

// otherVersions lists the API versions that serve an object's kind. For the extensions group it searches
// all groups, since those kinds have moved.
func (o *Order) otherVersions(object *Object) (versions []string) {
	group := object.GroupKind().Group
	add := func(api string) {
		if version, ok := strings.CutSuffix(api, "/"+object.Kind); ok && (group == "" || group == "extensions" || strings.HasPrefix(version, group+"/")) {
			versions = append(versions, version)
		}
	}
	for api := range builtInKinds {
		add(api)
	}
	if o.APIs != nil {
		for _, api := range o.APIs.Versions {
			add(api)
		}
	}
	return versions
}

package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// checkRights asks the API server whether the server may read what it judges by.
func checkRights(ctx context.Context, found *installation) Result {
	deployment, err := found.deployment()
	if err != nil {
		return unknown(err)
	}
	custom, err := found.Reader.List(ctx, cluster.RuleKind, "")
	if err != nil {
		return unknown(err)
	}
	// A rule that is not valid is left out, and says so in its own status.
	rules, _ := footprint.NewRules(custom)
	account := deployment.Spec.Template.Spec.ServiceAccountName
	var missing []string
	for _, permission := range permissions(rules, flagOf(deployment, "controller", "true") == "true") {
		allowed, err := found.Allowed(ctx, deployment.Namespace, account, permission)
		if err != nil {
			return unknown(err)
		}
		if !allowed {
			missing = append(missing, strings.TrimSpace(permission.Verb+" "+permission.Kind.String()+" "+permission.Name))
		}
	}
	if len(missing) == 0 {
		return ok("ServiceAccount %s may read the cluster, the catalogue and every kind that has a rule.", account)
	}
	return Result{
		Status: Fail, Message: fmt.Sprintf("ServiceAccount %s lacks permissions, so some checks are skipped.", account), Details: missing,
		Action: "Grant them in the chart's rbac.extraRules.",
	}
}

func permissions(rules *footprint.Rules, withController bool) []Permission {
	needed := []Permission{
		{Verb: "create", Kind: schema.GroupKind{Group: authorizationv1.GroupName, Kind: "SubjectAccessReview"}},
		{Verb: "watch", Kind: cluster.SecretKind, Name: application.PlatformSecret},
		{Verb: "get", Kind: cluster.ConfigMapKind},
		{Verb: "watch", Kind: cluster.CRDKind},
		{Verb: "watch", Kind: schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}},
	}
	catalogue := []schema.GroupKind{cluster.DefinitionKind, cluster.HelmReleaseKind, cluster.PolicyKind, cluster.RuleKind}
	for _, kind := range slices.Concat(cluster.ViewKinds(), catalogue, cluster.ChartSourceKinds) {
		needed = append(needed, Permission{Verb: "list", Kind: kind}, Permission{Verb: "watch", Kind: kind})
	}
	for _, kind := range rules.Kinds() {
		needed = append(needed, Permission{Verb: "list", Kind: kind})
	}
	deployments := schema.GroupKind{Group: "apps", Kind: "Deployment"}
	needed = append(needed, Permission{Verb: "get", Kind: deployments})
	if withController {
		needed = append(needed, Permission{Verb: "create", Kind: diagnose.DiagnosisKind},
			Permission{Verb: "watch", Kind: schema.GroupKind{Kind: "Event"}}, Permission{Verb: "watch", Kind: deployments})
	}
	return needed
}

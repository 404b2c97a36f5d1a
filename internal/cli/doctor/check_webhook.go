package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/headroom-k8s/headroom/internal/text"
)

// checkWebhook has the API server call the server, which proves the CRDs, the Service and the certificate at once.
func checkWebhook(ctx context.Context, found *installation) Result {
	_, err := found.Review(ctx, nil)
	if err == nil {
		return ok("The API server reaches Headroom, and Headroom answers.")
	}
	result := Result{Status: Fail, Message: "A Review got no answer.", Details: []string{err.Error()}}
	switch deployment, err := found.deployment(); {
	case errors.Is(err, errNotFound):
		result.Action = fmt.Sprintf("Install or upgrade Headroom's chart: %v.", err)
	case err != nil:
		result.Action = "Check that you may create Reviews in this namespace, or ask an administrator to run this command."
	case deployment.Status.ReadyReplicas == 0:
		result.Action = fmt.Sprintf("No replica is ready. See why: kubectl describe pods -n %s -l app.kubernetes.io/name=%s", deployment.Namespace, name)
	default:
		result.Action = fmt.Sprintf("Check the certificate, and that no NetworkPolicy keeps the API server from the pods in %s.", deployment.Namespace)
	}
	return result
}

// checkOrders looks for the entries that send orders to the server. Reviews work without them.
func checkOrders(ctx context.Context, found *installation) Result {
	config, err := get[admissionv1.ValidatingWebhookConfiguration](ctx, found.Reader, validatingKind, "", name)
	if errors.Is(err, errNotFound) {
		return Result{Status: Fail, Message: fmt.Sprintf("No order is judged: %v.", err), Action: "Upgrade Headroom's release, which brings it back."}
	} else if err != nil {
		return unknown(err)
	}
	var judged []string
	for _, webhook := range config.Webhooks {
		if entry, _, _ := strings.Cut(webhook.Name, "."); slices.Contains([]string{"applications", "helmreleases"}, entry) {
			judged = append(judged, entry)
		}
	}
	if len(judged) == 0 {
		return Result{
			Status: Fail, Message: "No order is judged: both webhook entries are off.",
			Action: "Set the chart's webhooks.applications.enabled or webhooks.helmReleases.enabled.",
		}
	}
	return ok("Headroom is registered for %s.", text.List(judged, len(judged)))
}

package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// webhookService finds the Service in the address of a webhook that does not answer.
var webhookService = regexp.MustCompile(`https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc`)

// inContext refines a fault with what the rest of the application shows. It returns nil if the fault
// turns out to be a normal part of starting.
func inContext(x *explainer, it *item, f *fault) *fault {
	if f.missingSecret != "" {
		if f = awaitSecret(x, it, f); f == nil {
			return nil
		}
	}
	// If the application serves the unreachable webhook itself, rank this as a symptom, since its pods show the cause.
	if match := webhookService.FindStringSubmatch(strings.Join(f.evidence, " ")); match != nil && f.code == reason.WebhookUnreachable {
		if service := x.items[ownership.NewRef(cluster.ServiceKind, match[2], match[1])]; service != nil && service.notReady() {
			f.rank = rankConnection
		}
	}
	hook := cmp.Or(it.Meta.Annotations[ownership.HookAnnotation], it.workload().Meta.Annotations[ownership.HookAnnotation])
	switch {
	case strings.Contains(hook, "pre-") && (f.rank == rankConfig || f.code == reason.ClaimMissing):
		f.details = append(slices.Clip(f.details), "It is a Helm hook ("+quote(hook)+"), which runs before the chart's other objects are applied. What it needs from the chart must be an earlier hook.")
	case hook != "":
		f.details = append(slices.Clip(f.details), "It is a Helm hook ("+quote(hook)+").")
	case needsOldPodsRoom(f) && keepsOldPods(it):
		f.details = append(slices.Clip(f.details), "The rolling update keeps the old pods until a new one is ready. A maxUnavailable of 1, or the Recreate strategy, would free their room first.")
	}
	return f
}

func needsOldPodsRoom(f *fault) bool {
	return slices.Contains([]reason.Code{reason.RefusedByQuota, reason.OverQuota, reason.NoRoomNow, reason.TooFewNodes, reason.PodHostPortTaken}, f.code) ||
		f.rank == rankScheduling && containsAny(strings.Join(f.evidence, " "), "anti-affinity", "topology spread", "readwriteoncepod")
}

// keepsOldPods says whether an object belongs to a Deployment whose older revision still runs.
func keepsOldPods(it *item) bool {
	owner := it.workload()
	return owner.kind == deploymentKind && slices.ContainsFunc(slices.Collect(owner.all()), func(old *item) bool {
		return old.kind == cluster.PodKind && old.superseded && !old.terminating() && podReady(old.pod())
	})
}

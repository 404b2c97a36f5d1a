package footprint

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// timing says when Helm applies an object. The zero value is an ordinary object's.
type timing struct {
	hook     Lifetime
	occasion Occasion
	// stays is set for a hook that keeps its room once the release is installed.
	stays bool
}

// of gives the lifetime and occasion of a component that would have own outside a hook.
func (t timing) of(own Lifetime) (Lifetime, Occasion) {
	switch {
	case t.hook != Steady && !t.stays && own != Periodic:
		return t.hook, t.occasion
	case own == Bootstrap:
		return own, OnInstall
	}
	return own, t.occasion
}

// timingsOf is empty for delete, test and rollback hooks, which take no room when an order is
// applied. A hook that runs both before and after counts as after, when room is scarcer.
func timingsOf(object *manifest.Object) []timing {
	events, isHook := object.Meta.Annotations[ownership.HookAnnotation]
	if !isHook {
		return []timing{{}}
	}
	var install, upgrade Lifetime
	for event := range strings.SplitSeq(events, ",") {
		switch strings.ToLower(strings.TrimSpace(event)) {
		case "pre-install":
			install = max(install, PreHook)
		case "post-install":
			install = PostHook
		case "pre-upgrade":
			upgrade = max(upgrade, PreHook)
		case "post-upgrade":
			upgrade = PostHook
		}
	}
	stays := outlivesHook(object)
	if install != Steady && install == upgrade && !stays {
		return []timing{{hook: install}}
	}
	var timings []timing
	if install != Steady {
		timings = append(timings, timing{install, OnInstall, stays})
	}
	if upgrade != Steady {
		timings = append(timings, timing{hook: upgrade, occasion: OnUpgrade})
	}
	return timings
}

// outlivesHook says whether an object is still there when its hooks have run. Jobs and bare pods
// end, and Helm deletes other objects only if their policy asks for it.
func outlivesHook(object *manifest.Object) bool {
	ends := object.Kind == "Job" || object.Kind == "Pod"
	return !ends && !strings.Contains(strings.ToLower(object.Meta.Annotations["helm.sh/hook-delete-policy"]), "hook-succeeded")
}

// ReleaseRecord is the Secret in which Helm stores one revision of a release, before it applies anything.
func ReleaseRecord(namespace, release string) *Footprint {
	source := Ref{Kind: "Secret", Namespace: namespace, Name: "sh.helm.release.v1." + release}
	return &Footprint{Objects: []Counted{{Source: source, Resource: schema.GroupResource{Resource: "secrets"}, Count: 1}}}
}

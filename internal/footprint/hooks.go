package footprint

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// timing says when Helm applies an object. The zero value means that the object is not a hook.
type timing struct {
	hook     Lifetime
	occasion Occasion
	// stays is set for a hook that still uses resources after the release is installed.
	stays bool
}

// of returns a component's lifetime and occasion. own is the lifetime that it would have outside a hook.
func (t timing) of(own Lifetime) (Lifetime, Occasion) {
	switch {
	case t.hook != Steady && !t.stays && own != Periodic:
		return t.hook, t.occasion
	case own == Bootstrap:
		return own, OnInstall
	}
	return own, t.occasion
}

// timingsOf returns when Helm applies an object. It is empty for delete, test and rollback hooks, which do not run on
// install or upgrade. A hook that is both pre and post counts as post, when less capacity is free.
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

// outlivesHook reports whether a hook object still uses resources after the hooks have run. Jobs and bare
// pods finish, and Helm deletes other objects only if their delete policy asks for it.
func outlivesHook(object *manifest.Object) bool {
	ends := object.Kind == "Job" || object.Kind == "Pod"
	return !ends && !strings.Contains(strings.ToLower(object.Meta.Annotations["helm.sh/hook-delete-policy"]), "hook-succeeded")
}

// ReleaseRecord is the Secret in which Helm stores one revision of a release, before it applies anything.
func ReleaseRecord(namespace, release string) *Footprint {
	source := Ref{Kind: "Secret", Namespace: namespace, Name: "sh.helm.release.v1." + release}
	return &Footprint{Objects: []Counted{{Source: source, Resource: schema.GroupResource{Resource: "secrets"}, Count: 1}}}
}

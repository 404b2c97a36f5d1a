package footprint

import (
	"strings"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// timing says when Helm applies an object. The zero value is an ordinary object's.
type timing struct {
	hook     Lifetime
	occasion Occasion
}

// of gives the lifetime and occasion of a component that would have own outside a hook.
func (t timing) of(own Lifetime) (Lifetime, Occasion) {
	switch {
	case t.hook != Steady && own != Periodic:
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
	if install != Steady && install == upgrade {
		return []timing{{install, Always}}
	}
	var timings []timing
	if install != Steady {
		timings = append(timings, timing{install, OnInstall})
	}
	if upgrade != Steady {
		timings = append(timings, timing{upgrade, OnUpgrade})
	}
	return timings
}

package diagnose

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// Events are kept for an hour, even after their object is deleted. They are matched to an application by
// the names that controllers generate.

// generatedNames are what each kind of workload adds to its own name, for each kind that it makes.
var generatedNames = map[[2]string]*regexp.Regexp{
	{"Deployment", "ReplicaSet"}: regexp.MustCompile(`^-[b-df-hj-np-tv-xz2-9]{5,10}$`),
	{"Deployment", "Pod"}:        regexp.MustCompile(`^-[b-df-hj-np-tv-xz2-9]{5,10}-[a-z0-9]{5}$`),
	{"ReplicaSet", "Pod"}:        regexp.MustCompile(`^-[a-z0-9]{5}$`),
	{"DaemonSet", "Pod"}:         regexp.MustCompile(`^-[a-z0-9]{5}$`),
	{"Job", "Pod"}:               regexp.MustCompile(`^-[a-z0-9]{5}$`),
	{"StatefulSet", "Pod"}:       regexp.MustCompile(`^-\d+$`),
}

// helm3Waited matches the lines of Helm 3's log that name what it waited for, which its error does not.
var helm3Waited = regexp.MustCompile(`\b(Deployment|StatefulSet|DaemonSet|PersistentVolumeClaim|Job) is not (?:ready|bound|completed): [a-z0-9-]+/([a-z0-9-]+)`)

// remediated says whether Flux has rolled back or uninstalled a failed attempt.
func remediated(release *item) bool {
	return notReadyFor(release, helmv2.RollbackSucceededReason, helmv2.UninstallSucceededReason) ||
		meta.IsStatusConditionTrue(release.release().Status.Conditions, helmv2.RemediatedCondition)
}

// addRemoved finds the events of objects that are gone: those of an attempt that Flux undid, of a
// hook's or a virtual machine's earlier runs, and of the failed pods that a StatefulSet or DaemonSet has replaced.
func addRemoved(ctx context.Context, b *builder) {
	for it := range b.root.all() {
		var makers []eventTarget
		namespace := it.Meta.Namespace
		switch {
		case it.isRelease() && !isTrue(it.ready) && it.release().Spec.KubeConfig == nil:
			makers, namespace = attemptedObjects(it), it.release().GetReleaseNamespace()
		case (it.kind == statefulSetKind || it.kind == daemonSetKind) && it.notReady():
			makers = []eventTarget{{it.Kind, it.Meta.Name}}
		case it.Kind == "VirtualMachine" && it.notReady() && len(it.pods()) == 0:
			makers = []eventTarget{{"VirtualMachineInstance", it.Meta.Name}}
		}
		if len(makers) > 0 && b.mayRead(namespace) {
			it.removed = removedObjects(b, it, namespace, makers, eventsIn(ctx, b, namespace))
		}
	}
}

// attemptedObjects names the objects of a failed attempt whose pods may be gone.
func attemptedObjects(release *item) []eventTarget {
	var named []eventTarget
	for _, name := range awaited(fluxMessages(release)) {
		kind, name, _ := strings.Cut(name, "/")
		named = append(named, eventTarget{kind, name})
	}
	for _, match := range helm3Waited.FindAllStringSubmatch(helmLogs(release), -1) {
		named = append(named, eventTarget{match[1], match[2]})
	}
	if len(named) == 0 {
		for _, child := range release.children {
			named = append(named, eventTarget{child.Kind, child.Meta.Name})
		}
	}
	if !remediated(release) {
		return slices.DeleteFunc(named, func(target eventTarget) bool { return target.kind != jobKind.Kind })
	}
	// Use only the superseded ReplicaSets. Pods of the restored revision failed their probes while being
	// stopped, which would look like a fault.
	for _, deployment := range release.children {
		if deployment.kind != deploymentKind || !slices.Contains(named, eventTarget{deployment.Kind, deployment.Meta.Name}) {
			continue
		}
		for _, set := range deployment.children {
			if set.kind == replicaSetKind && set.superseded {
				named = append(slices.DeleteFunc(named, func(target eventTarget) bool { return target == eventTarget{deployment.Kind, deployment.Meta.Name} }),
					eventTarget{set.Kind, set.Meta.Name})
			}
		}
	}
	return named
}

// removedObjects returns a placeholder item, with its events, for each deleted or superseded object that
// is one of makers or was created by one.
func removedObjects(b *builder, parent *item, namespace string, makers []eventTarget, events map[eventTarget][]event) []*item {
	var removed []*item
	for target := range events {
		if !slices.ContainsFunc(makers, target.isOrIsMadeBy) {
			continue
		}
		kind := schema.GroupKind{Kind: target.kind}
		if at := slices.IndexFunc(builtinKinds, func(known schema.GroupKind) bool { return known.Kind == target.kind }); at >= 0 {
			kind = builtinKinds[at]
		}
		at := ownership.NewRef(kind, namespace, target.name)
		current := b.items[at]
		if current == nil && b.graphs[namespace] != nil && b.graphs[namespace].Get(at) != nil {
			// The object still exists, and belongs to another application.
			continue
		}
		it := &item{Object: absentObject(at), kind: kind, parent: parent, absent: true}
		for _, e := range events[target] {
			if current == nil || current.superseded || !e.about(current) {
				it.events = append(it.events, e)
			}
		}
		removed = append(removed, it)
	}
	slices.SortFunc(removed, func(a, b *item) int { return cmp.Compare(a.String(), b.String()) })
	return removed
}

func (t eventTarget) isOrIsMadeBy(maker eventTarget) bool {
	suffix, ok := strings.CutPrefix(t.name, maker.name)
	pattern := generatedNames[[2]string{maker.kind, t.kind}]
	return t == maker || ok && pattern != nil && pattern.MatchString(suffix)
}

// addTerminatingNamespaces adds the namespaces that a failing release made and that are being deleted.
func addTerminatingNamespaces(ctx context.Context, b *builder, release *item) {
	if isTrue(release.ready) {
		return
	}
	names := map[string]bool{}
	for _, at := range ownership.Inventory(release.release()) {
		if at.Kind == cluster.NamespaceKind && release.terminating() {
			names[at.Name] = true
		}
	}
	for _, name := range awaited(fluxMessages(release)) {
		if name, ok := strings.CutPrefix(name, "Namespace/"); ok {
			names[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !b.mayRead(name) {
			continue
		}
		if namespace, _ := b.store.get(ctx, cluster.NamespaceKind, "", name); namespace != nil && namespace.Meta.DeletionTimestamp != nil {
			b.add(release, namespace)
		}
	}
}

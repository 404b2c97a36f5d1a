package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/panics"
)

// editGrace is how long helm-controller may take to look at a change before that is a finding.
const editGrace = 30 * time.Second

// reconciler brings what is stored in line with what a diagnosis finds.
type reconciler struct {
	client  client.Client
	reader  cluster.Reader
	view    func() *cluster.View
	options Options
	now     func() time.Time
}

// outcome is what one pass over a namespace leaves for the next.
type outcome struct {
	at           time.Time
	applications int
	// troubled is set when an application is not healthy. waiting is set when its diagnosis may soon
	// change through time alone.
	troubled, waiting bool
	// reaches are the other namespaces that its applications have objects in.
	reaches []string
	// edited is when each change that Flux has yet to look at was first seen.
	edited map[types.UID]time.Time
}

func (r *reconciler) reconcile(ctx context.Context, namespace string, before outcome) (outcome, error) {
	releases, err := r.reader.List(ctx, cluster.HelmReleaseKind, namespace)
	if err != nil {
		return before, err
	}
	optedIn, err := r.optedIn(ctx, namespace)
	if err != nil {
		return before, err
	}
	after := outcome{at: r.now(), edited: map[types.UID]time.Time{}}
	reads := &failureRecorder{Reader: r.reader}
	collector := diagnose.NewCollector(reads, diagnose.Options{
		Now: after.at, StuckAfter: r.options.StuckAfter, Capacity: r.options.Capacity, ForTenant: true,
		View: func(context.Context) *cluster.View { return r.view() },
	})
	var errs []error
	for _, object := range releases {
		if r.covers(object, optedIn) {
			after.applications++
			err = r.diagnose(ctx, collector, reads, object, before, &after)
		} else {
			err = r.withdraw(ctx, object)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", object, err))
		}
	}
	return after, errors.Join(errs...)
}

func (r *reconciler) diagnose(ctx context.Context, collector *diagnose.Collector, reads *failureRecorder, object *manifest.Object, before outcome, after *outcome) (err error) {
	// One application must not keep the others in its namespace from being diagnosed.
	defer panics.Recover("diagnosis", &err)
	release, err := manifest.Decode[helmv2.HelmRelease](object)
	if err != nil {
		return err
	}
	stored, err := r.stored(ctx, object)
	if err != nil {
		return err
	}
	if diagnose.Unobserved(release) && len(release.Status.Conditions) > 0 && !release.Spec.Suspend {
		first, ok := before.edited[release.UID]
		if !ok {
			first = after.at
		}
		// Flux sees no change while an install or upgrade runs, but its pods can be diagnosed meanwhile.
		running := diagnose.ReadyCondition(release) != nil && diagnose.ReadyCondition(release).Status == metav1.ConditionUnknown
		if after.edited[release.UID] = first; !running && after.at.Sub(first) < min(editGrace, r.options.StuckAfter) {
			after.troubled, after.waiting = true, true
			return nil
		}
	}
	status := collector.Diagnose(ctx, object)
	if err := reads.failure(); err != nil {
		// A diagnosis from incomplete lists could replace a true cause with a false one.
		after.troubled = true
		return err
	}
	if stored != nil && metav1.IsControlledBy(stored, release) {
		carryOver(status, &stored.Status, after.at, r.options.StuckAfter)
	}
	after.troubled = after.troubled || !diagnose.Settled(status)
	after.waiting = after.waiting || !diagnose.Settled(status) && !status.Stuck
	after.reach(release.GetReleaseNamespace(), release.Namespace)
	after.reachTree(status.Tree, release.Namespace)
	// The Diagnosis is stored first, since it keeps the text of Flux that setReady overwrites.
	if err := r.store(ctx, release, collector.Definition(ctx, object), stored, status); err != nil {
		return err
	}
	return r.setReady(ctx, release, wantedReady(release, status, r.options.RewriteReady))
}

// carryOver keeps the earlier NotReadySince, which a new pod or a new attempt would otherwise reset.
func carryOver(status, before *v1alpha1.DiagnosisStatus, now time.Time, stuckAfter time.Duration) {
	since, err := time.Parse(time.RFC3339, before.NotReadySince)
	if err != nil || status.NotReadySince <= before.NotReadySince || !inTrouble(status) || !inTrouble(before) {
		return
	}
	status.NotReadySince, status.Stuck = before.NotReadySince, now.Sub(since) >= stuckAfter
}

func inTrouble(status *v1alpha1.DiagnosisStatus) bool {
	return len(status.Causes) > 0 || status.Release == nil || status.Release.Ready == nil || status.Release.Ready.Status != metav1.ConditionTrue
}

func (o *outcome) reach(namespace, home string) {
	if namespace != home && !slices.Contains(o.reaches, namespace) {
		o.reaches = append(o.reaches, namespace)
	}
}

func (o *outcome) reachTree(node v1alpha1.TreeNode, home string) {
	if node.Kind == helmv2.HelmReleaseKind || node.Kind == cluster.PodKind.Kind {
		o.reach(node.Namespace, home)
	}
	for _, child := range node.Children {
		o.reachTree(child, home)
	}
}

// withdraw puts Flux's text back and removes a Diagnosis that would only grow stale. It writes
// nothing for a release that was never covered.
func (r *reconciler) withdraw(ctx context.Context, object *manifest.Object) error {
	release, err := manifest.Decode[helmv2.HelmRelease](object)
	if err != nil {
		return err
	}
	// Ignore a failure to read the Diagnosis, since Flux's text can nearly always be restored from its
	// other conditions.
	stored, _ := r.stored(ctx, object)
	var kept *v1alpha1.DiagnosisStatus
	if stored != nil {
		kept = &stored.Status
	}
	status := &v1alpha1.DiagnosisStatus{Release: &v1alpha1.ReleaseStatus{Ready: diagnose.FluxReady(release, kept)}}
	if err := r.setReady(ctx, release, wantedReady(release, status, false)); err != nil || stored == nil {
		return err
	}
	return client.IgnoreNotFound(r.client.Delete(ctx, stored))
}

// looksHealthy says, from caches alone, whether a release is Ready and nothing was wrong when it was last diagnosed.
func (r *reconciler) looksHealthy(ctx context.Context, object *manifest.Object) bool {
	defer panics.Recover("diagnosis", nil)
	release, err := manifest.Decode[helmv2.HelmRelease](object)
	if err != nil {
		return false
	}
	stored, _ := r.stored(ctx, object)
	ready := diagnose.ReadyCondition(release)
	return (stored == nil || diagnose.Settled(&stored.Status)) && ready != nil && ready.Status == metav1.ConditionTrue
}

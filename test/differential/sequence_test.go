//go:build e2e

package differential

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

var (
	steps       = flag.Int("steps", 0, "how many steps to take through helm-controller")
	parallelism = flag.Int("namespaces", 20, "how many sequences run at once")
	helmTimeout = flag.Duration("helm-timeout", 20*time.Second, "how long Helm waits for a release's pods")
	webhook     = flag.String("webhook", "", "the server's binary, in place of a build of this checkout")
	stopAfter   = flag.Duration("stop-after", time.Hour, "take no further step after this long")
)

const stepsPerSequence = 25

// What helm-controller makes of a step.
const (
	fateRan     = "ran"
	fateOverran = "ran because Kubernetes overran the quota"
	fateRefused = "refused by the quota"
	fateFailed  = "failed otherwise"
	fateIdle    = "not acted on"
)

// A sequenceBed is a sandbox with Flux, and with Headroom installed from its chart.
type sequenceBed struct {
	*sandbox.Sandbox
	t      *testing.T
	cached cache.Cache
	peaks  *peaks
	// exempt stores a step whatever Headroom said of it.
	exempt *sandbox.User

	mu    sync.Mutex
	tally map[string]int
}

func TestNoStepThroughFluxIsFalselyDenied(t *testing.T) {
	if *steps == 0 {
		t.Skip("set -steps, or run make differential")
	}
	deadline := time.Now().Add(*stopAfter)
	bed := startSequenceBed(t)
	var started atomic.Int64
	var group sync.WaitGroup
	for range *parallelism {
		group.Go(func() {
			for time.Now().Before(deadline) {
				index := int(started.Add(1) - 1)
				length := min(stepsPerSequence, *steps-index*stepsPerSequence)
				if length <= 0 {
					return
				}
				if err := bed.runSequence(index, length, deadline); err != nil {
					t.Errorf("sequence %d could not be run: %v", index, err)
				}
			}
		})
	}
	group.Wait()
	for _, key := range slices.Sorted(maps.Keys(bed.tally)) {
		t.Logf("%5d %s", bed.tally[key], key)
	}
}

func startSequenceBed(t *testing.T) *sequenceBed {
	sb, err := sandbox.Start(sandbox.Options{Flux: true, NoStandIn: true})
	sandbox.Must(t, err)
	t.Cleanup(sb.Stop)
	bed := &sequenceBed{Sandbox: sb, t: t, tally: map[string]int{}}
	bed.cached, err = cache.New(sb.Config, cache.Options{Scheme: sandbox.Scheme, DefaultTransform: cache.TransformStripManagedFields()})
	sandbox.Must(t, err)
	bed.peaks, err = watchPeaks(sb.Context(), bed.cached)
	sandbox.Must(t, err)
	go func() { _ = bed.cached.Start(sb.Context()) }()
	bed.cached.WaitForCacheSync(sb.Context())
	sandbox.Must(t, errors.Join(sb.AddNodes(sandbox.Node("large", "cpu=1000,memory=100Ti,pods=100000")),
		sb.PublishChart("sequence-1", sandbox.Chart(sequenceChart(1))), sb.PublishChart("sequence-2", sandbox.Chart(sequenceChart(2)))))
	// With the controller off, the live objects are read with the webhook's own role.
	_, err = sb.InstallHeadroom(sandbox.HeadroomOptions{Binary: *webhook, Set: []string{"controller.enabled=false", "webhooks.timeoutSeconds=30", "server.deadline=25s"}})
	sandbox.Must(t, err)
	bed.exempt, err = sb.NewUser("exempt", "system:masters")
	sandbox.Must(t, err)
	sandbox.Must(t, sb.Apply("{apiVersion: headroom.cozystack.io/v1alpha1, kind: HeadroomPolicy, metadata: {name: exempt}, spec: {exempt: {users: [exempt]}}}"))
	return bed
}

// A sequence is a series of steps in a namespace of its own.
type sequence struct {
	*sequenceBed
	history
	namespace string
	log       []string
	// hard is the quota's limit on memory.
	hard resource.Quantity
	// staleVersion is the last version of the quota that differed from the pods, first seen at staleSince.
	staleVersion string
	staleSince   time.Time
}

func (bed *sequenceBed) runSequence(index, length int, deadline time.Time) error {
	s := &sequence{sequenceBed: bed, namespace: fmt.Sprint("sequence-", index), history: history{
		Rand: rand.New(rand.NewPCG(*seed, uint64(index))), stored: map[string]releaseSpec{}, lastGood: map[string]releaseSpec{},
	}}
	if err := bed.AddNamespace(s.namespace, map[string]string{"headroom.cozystack.io/helmreleases": "enabled"}); err != nil {
		return err
	}
	quota := fmt.Sprintf("limits.memory=%dMi,services.nodeports=2", 256*(8+s.IntN(7)))
	if err := bed.SetQuota(s.namespace, quota); err != nil {
		return err
	}
	s.log = []string{"quota " + quota}
	for taken := 0; taken < length && time.Now().Before(deadline); taken++ {
		if err := s.take(s.next()); err != nil {
			return fmt.Errorf("%w\n%s", err, strings.Join(s.log, "\n"))
		}
	}
	return nil
}

// take asks Headroom about a step, takes it whatever the answer, and compares the answer with what happens.
func (s *sequence) take(next step) error {
	if next.deletes != "" {
		delete(s.stored, next.deletes)
		if err := s.Client.Delete(s.Context(), &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: next.deletes}}); err != nil {
			return err
		}
		s.log = append(s.log, "delete "+next.deletes)
	}
	if next.spec.name == "" {
		s.count("steps", "action "+next.action)
		_, err := s.awaitSettled("", 0)
		return err
	}
	manifest := next.spec.manifest(s.namespace)
	answer, err := s.Preview(manifest)
	if err != nil {
		return err
	}
	began := time.Now()
	s.peaks.take(s.namespace)
	if err := s.exempt.Apply(manifest); err != nil {
		return err
	}
	s.stored[next.spec.name] = next.spec
	stored := &helmv2.HelmRelease{}
	if err := s.Client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: next.spec.name}, stored); err != nil {
		return err
	}
	if stored, err = s.awaitSettled(stored.Name, stored.Generation); err != nil {
		return err
	}
	happened, said := s.fateOf(stored, began)
	if peak := s.peaks.take(s.namespace); happened == fateRan && peak.Cmp(s.hard) > 0 {
		// The quota controller can store a sum that lacks a pod just admitted, and so let in one too many.
		happened, said = fateOverran, fmt.Sprintf("the pods used %s of %s", peak, &s.hard)
	}
	s.log = append(s.log, fmt.Sprintf("%s %+v\n    Headroom: %s %s\n    Flux: %s %s", next.action, next.spec, answer.Verdict(), answer, happened, said))
	s.count("steps", "action "+next.action, fmt.Sprintf("%s: %s", happened, answer.Verdict()))
	switch {
	case happened == fateRan && answer.Verdict() == v1alpha1.VerdictDeny:
		s.t.Errorf("%s: %s\n%s", s.namespace, falseDenial, strings.Join(s.log, "\n"))
	case happened == fateRefused && answer.Verdict() == v1alpha1.VerdictAllow:
		s.t.Logf("%s: %s\n%s", s.namespace, missed, strings.Join(s.log, "\n"))
	case happened == fateOverran:
		s.t.Logf("%s: %s", s.namespace, s.log[len(s.log)-1])
	case happened == fateRan && answer.Verdict() == v1alpha1.VerdictWarn:
		s.t.Logf("%s: ran with a warning: %s", s.namespace, s.log[len(s.log)-1])
	}
	if happened == fateRan {
		s.lastGood[next.spec.name] = next.spec
	}
	return nil
}

func (bed *sequenceBed) count(keys ...string) {
	bed.mu.Lock()
	defer bed.mu.Unlock()
	for _, key := range keys {
		bed.tally[key]++
	}
}

// awaitSettled waits until Flux has finished with every release and the quota shows the pods that
// there are. It returns the named release, at no less than a generation.
func (s *sequence) awaitSettled(name string, generation int64) (named *helmv2.HelmRelease, err error) {
	// A step can start releases that depend on it, and each may fail and then fail to roll back.
	err = sandbox.PollFor(sandbox.Patience+6**helmTimeout, func() error {
		var releases helmv2.HelmReleaseList
		if err := s.cached.List(s.Context(), &releases, client.InNamespace(s.namespace)); err != nil {
			return err
		}
		byName := map[string]*helmv2.HelmRelease{}
		for i := range releases.Items {
			byName[releases.Items[i].Name] = &releases.Items[i]
		}
		if named = byName[name]; len(byName) != len(s.stored) || (name != "" && (named == nil || named.Generation < generation)) {
			return errors.New("the releases are not yet those that were stored")
		}
		for _, release := range byName {
			if !isSettled(release, byName) {
				return fmt.Errorf("release %s has not settled: %+v", release.Name, release.Status.Conditions)
			}
		}
		return s.quotaIsCurrent()
	})
	return named, err
}

func holds(release *helmv2.HelmRelease, conditionType string) bool {
	condition := meta.FindStatusCondition(release.Status.Conditions, conditionType)
	return condition != nil && condition.Status == metav1.ConditionTrue && condition.ObservedGeneration == release.Generation
}

func isSettled(release *helmv2.HelmRelease, all map[string]*helmv2.HelmRelease) bool {
	if release.DeletionTimestamp != nil {
		return false
	}
	if release.Spec.Suspend {
		return true
	}
	if ready := meta.FindStatusCondition(release.Status.Conditions, "Ready"); ready != nil && ready.Reason == helmv2.DependencyNotReadyReason && len(release.Spec.DependsOn) > 0 {
		needed := all[release.Spec.DependsOn[0].Name]
		return needed == nil || needed.Status.ObservedGeneration != needed.Generation || !meta.IsStatusConditionTrue(needed.Status.Conditions, "Ready")
	}
	return holds(release, "Stalled") || (release.Status.ObservedGeneration == release.Generation && meta.IsStatusConditionTrue(release.Status.Conditions, "Ready"))
}

func (s *sequence) quotaIsCurrent() error {
	var pods corev1.PodList
	var quota corev1.ResourceQuota
	if err := errors.Join(s.cached.List(s.Context(), &pods, client.InNamespace(s.namespace)),
		s.cached.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: sandbox.TenantQuota}, &quota)); err != nil {
		return err
	}
	var sum resource.Quantity
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp != nil {
			return errors.New("pod " + pod.Name + " is terminating")
		}
		if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			sum.Add(*pod.Spec.Containers[0].Resources.Limits.Memory())
		}
	}
	if used := quota.Status.Used[corev1.ResourceLimitsMemory]; !used.Equal(sum) {
		// The quota controller can store an older sum, and recounts only when the spec changes or after minutes.
		quota.Status.Used[corev1.ResourceLimitsMemory] = sum
		if quota.ResourceVersion != s.staleVersion {
			s.staleVersion, s.staleSince = quota.ResourceVersion, time.Now()
		}
		// A sum that is too large may hold a pod that is being admitted, so it gets time.
		if used.Cmp(sum) < 0 || time.Since(s.staleSince) > *helmTimeout {
			_ = s.Client.Status().Update(s.Context(), &quota) // A conflict means that the status has moved on.
		}
		return fmt.Errorf("the quota shows %s in use, and the pods use %s", &used, &sum)
	}
	s.hard = quota.Spec.Hard[corev1.ResourceLimitsMemory]
	return nil
}

// fateOf tells what became of a settled release. A failure counts as the quota's only if Kubernetes said so.
func (s *sequence) fateOf(release *helmv2.HelmRelease, since time.Time) (happened, said string) {
	ready := meta.FindStatusCondition(release.Status.Conditions, "Ready")
	switch {
	case release.Spec.Suspend || ready == nil || ready.Reason == helmv2.DependencyNotReadyReason:
		return fateIdle, ""
	case ready.Status == metav1.ConditionTrue:
		return fateRan, ""
	}
	const refusal = "exceeded quota"
	if released := meta.FindStatusCondition(release.Status.Conditions, helmv2.ReleasedCondition); released != nil {
		said, _, _ = strings.Cut(released.Message, "\n")
	}
	if strings.Contains(said, refusal) {
		return fateRefused, said
	}
	var events corev1.EventList
	_ = s.Client.List(s.Context(), &events, client.InNamespace(s.namespace), client.MatchingFields{"reason": "FailedCreate"}) // No events are no evidence.
	for _, event := range events.Items {
		if strings.HasPrefix(event.InvolvedObject.Name, release.Name+"-") && strings.Contains(event.Message, refusal) && !event.LastTimestamp.Time.Before(since.Truncate(time.Second)) {
			return fateRefused, event.Message
		}
	}
	return fateFailed, said
}

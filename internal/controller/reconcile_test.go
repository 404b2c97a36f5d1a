package controller

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus/testutil"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
	"github.com/headroom-k8s/headroom/internal/values"
)

var unschedulablePod = Object("Pod/db-0", MadeBy("app"), `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: 0/1 nodes}]}`)

func TestNothingIsWrittenWhileNothingChanges(t *testing.T) {
	repeated := func(count, ago string) string {
		return strings.Replace(Event("Pod/db-0", "BackOff", "Back-off", ago), "type:", "firstTimestamp: @-9m, count: "+count+", type:", 1)
	}
	b := newBench(t, Release("app", appLabels, "", Installing), crashingPod(""), repeated("3", "2m"))
	b.pass()
	release, diagnosis := b.release(), b.diagnosis()
	if !metav1.IsControlledBy(diagnosis, release) || diagnosis.Status.Name != "db" {
		t.Errorf("got %+v", diagnosis.ObjectMeta)
	}
	b.world, b.now = World(t, crashingPod(""), repeated("4", "1m")), func() time.Time { return Now.Add(time.Minute) }
	b.pass()
	if b.release().ResourceVersion != release.ResourceVersion || b.diagnosis().ResourceVersion != diagnosis.ResourceVersion || len(b.events()) != 1 {
		t.Errorf("a second pass wrote: %q", b.events())
	}
}

func TestAnEventMarksEachChangeOfCause(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Installing))
	for _, world := range [][]string{{unschedulablePod}, {crashingPod("a")}, {crashingPod("b")}, nil, nil} {
		b.world = World(t, world...)
		b.pass()
	}
	want := []string{
		"Warning SchedulingFailed HelmRelease/app: Pod db-0 cannot be scheduled: 0/1 nodes.",
		"Warning ContainerCrashing HelmRelease/app: Container db in pod db-0 exits with code 1: a.",
		"Normal CauseCleared HelmRelease/app: ContainerCrashing no longer applies.",
	}
	if !slices.Equal(b.events(), want) {
		t.Errorf("got %q", b.events())
	}
}

func TestANewPodDoesNotResetTheClock(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Installed), crashingPod(""))
	b.pass()
	b.world = World(t, strings.Replace(crashingPod(""), "@-28m", "@-30s", 1))
	if b.pass(); !b.diagnosis().Status.Stuck || b.diagnosis().Status.NotReadySince != "2026-01-10T10:00:00Z" {
		t.Errorf("got %s", b.diagnosis().Status.NotReadySince)
	}
}

func TestAFailedReadKeepsTheLastAnswer(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Installing), crashingPod(""))
	b.pass()
	b.failing = map[string]error{"Pod": errors.New("connection reset")}
	if after, err := b.reconcile(t.Context(), Namespace, b.last); err == nil || !after.troubled || b.ready().Reason != "ContainerCrashing" {
		t.Errorf("got %v and %+v", err, b.ready())
	}
}

func TestAForbiddenKindIsANoteAndIsAskedForOnce(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Installing), crashingPod(""))
	b.reader, b.failing = newBackoffReader(b), map[string]error{"Job": apierrors.NewForbidden(schema.GroupResource{}, "", nil)}
	b.pass()
	b.listed = nil
	if b.pass(); slices.Contains(b.listed, "Job") || !slices.Equal(b.diagnosis().Status.Notes, []string{"Could not read Jobs."}) {
		t.Errorf("listed %v, noted %q", b.listed, b.diagnosis().Status.Notes)
	}
}

func TestAHealthyApplicationCostsNoEventsNodesOrOperators(t *testing.T) {
	b := newBench(t, Object("HelmRelease/app", appLabels, "status: {conditions: ["+Installed+"], inventory: {entries: [{id: tenant-a_x__Secret, v: v1}]}}"),
		Object("Pod/db-0", MadeBy("app"), "spec: {nodeName: n1}, status: {phase: Running}"))
	b.pass()
	if b.last.troubled || slices.ContainsFunc(b.listed, func(kind string) bool {
		return kind == "Event" || kind == "Node" || kind == "Kafka" || kind == "Secret"
	}) {
		t.Errorf("listed %v", b.listed)
	}
}

func TestFluxGetsTimeToSeeAChange(t *testing.T) {
	b := newBench(t, Release("app", strings.Replace(appLabels, "1", "2", 1), "", strings.Replace(Installed, "}", ", observedGeneration: 1}", 1)))
	if b.pass(); len(b.events()) > 0 || !b.last.troubled {
		t.Fatalf("got %q", b.events())
	}
	b.now = func() time.Time { return Now.Add(editGrace) }
	if b.pass(); b.diagnosis().Status.Causes[0].Code != "ChangeNotSeen" {
		t.Errorf("got %+v", b.diagnosis().Status.Causes)
	}
}

func TestPoliciesSayWhetherTheyAreInForce(t *testing.T) {
	b := newBench(t, Object("HeadroomPolicy/good", "generation: 4", "spec: {}")+"\n---\n"+Object("HeadroomPolicy/bad", "", "spec: {nodeReservePercent: 99}"))
	read := func(name string) *v1alpha1.HeadroomPolicy {
		must(t, b.reconcileConfig(t.Context()))
		policy := &v1alpha1.HeadroomPolicy{}
		must(t, b.client.Get(t.Context(), client.ObjectKey{Name: name}, policy))
		return policy
	}
	if good := read("good"); good.Status.Conditions[0].Reason != "InForce" || good.Status.Conditions[0].ObservedGeneration != 4 || read("good").ResourceVersion != good.ResourceVersion {
		t.Errorf("got %+v", good)
	}
	if bad := read("bad").Status.Conditions[0]; bad.Status != metav1.ConditionFalse || !strings.Contains(bad.Message, "spec.nodeReservePercent") {
		t.Errorf("got %+v", bad)
	}
}

func TestAShadowedPolicySaysSoUntilItIsNot(t *testing.T) {
	b := newBench(t, Object("HeadroomPolicy/a", "", "spec: {requirements: []}")+"\n---\n"+Object("HeadroomPolicy/b", "", "spec: {requirements: [{nodes: 2}]}")+
		"\n---\n"+Object("HeadroomPolicy/c", "", `spec: {}, status: {conditions: [{type: Shadowed, status: "True", reason: Overridden}]}`))
	must(t, b.reconcileConfig(t.Context()))
	for name, want := range map[string]string{"a": "", "b": "Overridden: Policy a overrides spec.requirements.", "c": ""} {
		policy, got := &v1alpha1.HeadroomPolicy{}, ""
		must(t, b.client.Get(t.Context(), client.ObjectKey{Name: name}, policy))
		for _, condition := range policy.Status.Conditions {
			if condition.Type == shadowedCondition {
				got, _, _ = strings.Cut(condition.Reason+": "+condition.Message, " Use ")
			}
		}
		if got != want {
			t.Errorf("policy %s: got %q", name, got)
		}
	}
}

func order(t *testing.T, spec string, findings ...v1alpha1.Finding) *pendingOrder {
	tree, err := values.Parse([]byte(spec))
	must(t, err)
	return &pendingOrder{ObjectKey: appKey, values: tree.Digest(), findings: findings}
}

func admissionsOf(b *bench) *admissions {
	return newAdmissions(b, b.client, newTally(b, func() bool { return true }, func(string) {}), logr.Discard())
}

func TestWarningsBecomeEventsOnceTheirOrderIsStored(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "values: {a: 1, b: 2}", Installing))
	a, warning := admissionsOf(b), v1alpha1.Finding{Reason: "SchedulingFailed", Message: "No room now."}
	if a.recordIfStored(t.Context(), order(t, `{"a": 2}`, warning)) || len(b.events()) > 0 {
		t.Fatal("an order that was never stored was announced")
	}
	for range 2 {
		a.recordIfStored(t.Context(), order(t, `{"b": 2, "a": 1}`, warning))
	}
	if want := []string{"Warning SchedulingFailed HelmRelease/app: Admitted with a warning: No room now."}; !slices.Equal(b.events(), want) {
		t.Errorf("got %q", b.events())
	}
	for range 2 * cap(a.orders) {
		(&Controller{admissions: a}).Record(Admitted{})
	}
}

func TestAMissIsACleanAdmissionThatGotStuckForeseeably(t *testing.T) {
	for name, c := range map[string]struct {
		findings []v1alpha1.Finding
		worlds   []string
		want     float64
	}{
		"clean, then stuck":      {nil, []string{unschedulablePod, unschedulablePod}, 1},
		"warned":                 {[]v1alpha1.Finding{{Reason: "Unchecked"}}, []string{unschedulablePod}, 0},
		"not admission's to see": {nil, []string{crashingPod("")}, 0},
		"not stuck yet":          {nil, []string{strings.Replace(unschedulablePod, "@-28m", "@-30s", 1)}, 0},
		"it worked first":        {nil, []string{"", unschedulablePod}, 0},
	} {
		b := newBench(t, Release("app", appLabels, "", Installed))
		a := admissionsOf(b)
		a.recordIfStored(t.Context(), order(t, "null", c.findings...))
		for _, world := range c.worlds {
			b.world = World(t, world)
			b.pass()
			a.tally.refresh(t.Context(), appKey)
		}
		if got := testutil.ToFloat64(a.tally.missed.WithLabelValues("SchedulingFailed")); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestOnlyTheLeaderCountsApplications(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Installing), crashingPod(""))
	leading, removed := true, ""
	tally := newTally(b, func() bool { return leading }, func(namespace string) { removed = namespace })
	b.pass()
	tally.refresh(t.Context(), appKey)
	must(t, testutil.CollectAndCompare(tally, strings.NewReader(`
# HELP headroom_applications Applications by state and by the reason of their best cause. Only the leader reports it.
# TYPE headroom_applications gauge
headroom_applications{reason="ContainerCrashing",state="Unavailable"} 1
# HELP headroom_applications_stuck Applications that have not worked for longer than --stuck-after. Only the leader reports it.
# TYPE headroom_applications_stuck gauge
headroom_applications_stuck{reason="ContainerCrashing"} 1
`), "headroom_applications", "headroom_applications_stuck"))
	if leading = false; testutil.CollectAndCount(tally, "headroom_applications") != 0 {
		t.Error("a follower reports applications")
	}
	must(t, b.client.Delete(t.Context(), b.diagnosis()))
	tally.refresh(t.Context(), appKey)
	if leading = true; testutil.CollectAndCount(tally, "headroom_applications") != 0 || removed != Namespace {
		t.Error("a removed Diagnosis is still counted, or is not made again")
	}
}

func TestOnlyNamespacesWithApplicationsAreQueued(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Installing), unschedulablePod)
	s := newScheduler(b, b.reconciler, logr.Discard())
	defer s.queue.ShutDown()
	s.term.Store(new(t.Context()))
	s.known[Namespace] = outcome{applications: 1}
	s.changed(cluster.Change{Kind: cluster.PodKind, Namespace: "kube-system", Name: "dns"})
	s.changed(cluster.Change{Kind: cluster.PodKind, Namespace: Namespace, Name: "db-0"})
	if key, priority, _ := s.queue.GetWithPriority(); key != Namespace || priority != urgent.priority || s.queue.Len() != 0 {
		t.Errorf("got %q at priority %d", key, priority)
	}
}

func TestAPolicyDoesNotWaitBehindBusyNamespaces(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Installing))
	s := newScheduler(b, b.reconciler, logr.Discard())
	defer s.queue.ShutDown()
	s.term.Store(new(t.Context()))
	s.changed(cluster.Change{Kind: cluster.PolicyKind, Name: "p"})
	if key, priority, _ := s.queue.GetWithPriority(); key != configKey || priority <= urgent.priority || relaxed.priority != urgent.priority {
		t.Errorf("got %q at priority %d", key, priority)
	}
}

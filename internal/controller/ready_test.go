package controller

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
	"github.com/headroom-k8s/headroom/internal/reason"
)

func TestOnlyTheReasonAndMessageChange(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Installing+`, {type: Reconciling, status: "True", reason: Progressing, message: x, lastTransitionTime: @-3m}`), crashingPod("bad WAL"))
	want := b.release().Status
	want.Conditions[0].Reason = "ContainerCrashing"
	want.Conditions[0].Message = "Container db in pod db-0 exits with code 1: bad WAL.\n" +
		"  Read its log to see why it exits.\n" +
		"  Attempt 1 to install times out at 2026-01-10T10:35:00Z (after 10m0s); Flux will not retry by itself.\n" +
		"  More: kubectl headroom explain ContainerCrashing"
	b.pass()
	if diff := cmp.Diff(want, b.release().Status); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyFluxsVagueReasonsAreWrittenOver(t *testing.T) {
	replaced := []string{"Progressing", "InstallFailed", "UpgradeFailed", "RollbackSucceeded", "UninstallSucceeded"}
	for _, before := range slices.Concat(replaced, readBack, []string{"RollbackFailed", "UninstallFailed", "TestFailed", "Timeout"}) {
		b := newBench(t, Release("app", appLabels, "", NotReady(before, "context deadline exceeded")), crashingPod(""))
		b.pass()
		if after := b.ready(); (after.Message != "context deadline exceeded") != slices.Contains(replaced, before) || after.Status != metav1.ConditionFalse {
			t.Errorf("%s became %+v", before, after)
		}
	}
}

func TestAReadyReleaseIsLeftAloneAndTheEventCarriesTheCause(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Installed), crashingPod("bad WAL"))
	before := b.release().ResourceVersion
	b.pass()
	want := []string{"Warning ContainerCrashing HelmRelease/app: Container db in pod db-0 exits with code 1: bad WAL."}
	if b.release().ResourceVersion != before || !slices.Equal(b.events(), want) || b.diagnosis().Status.Causes[0].Code != "ExitedWithError" {
		t.Errorf("got %+v and %q", b.ready(), b.events())
	}
}

func TestAWriteFromAnOldReadFails(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Installing))
	old, finished := b.release(), b.release()
	finished.Status.Conditions[0].Status = metav1.ConditionTrue
	must(t, b.client.Status().Update(t.Context(), finished))
	if err := b.setReady(t.Context(), old, &wording{"Timeout", "late"}); !apierrors.IsConflict(err) || b.ready().Status != metav1.ConditionTrue {
		t.Errorf("got %v and %+v", err, b.ready())
	}
}

func TestNoCauseGetsAReasonThatFluxReadsBack(t *testing.T) {
	release := newBench(t, Release("app", appLabels, "", Installing)).release()
	for _, r := range reason.All() {
		for _, code := range r.Codes() {
			status := &v1alpha1.DiagnosisStatus{Release: &v1alpha1.ReleaseStatus{}, Causes: []v1alpha1.Cause{{Reason: string(r), Code: code.String()}}}
			wanted := wantedReady(release, status, true)
			if wanted == nil || slices.Contains(readBack, wanted.reason) || !diagnose.OwnText(&metav1.Condition{Reason: wanted.reason}) {
				t.Errorf("%s is written as %+v", code, wanted)
			}
		}
	}
}

func TestThePlungersWordsAreNeverRemoved(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Failed(`"app" has no deployed releases`)), crashingPod(""))
	before := b.ready()
	if b.pass(); b.ready() != before {
		t.Errorf("got %+v", b.ready())
	}
}

func TestThePlungersWordsAreNeverIntroduced(t *testing.T) {
	parent := Release("app", appLabels, "", Failed("context deadline exceeded"))
	for name, b := range map[string]*bench{
		"a child":         newBench(t, parent+"\n---\n"+Release("child", MadeBy("app"), "", Failed(`"child" has no deployed releases`))),
		"a container":     newBench(t, parent, crashingPod("x has no deployed releases")),
		"over two lines":  newBench(t, parent, crashingPod("x has no\n  deployed releases")),
		"words in itself": newBench(t, parent, crashingPod("has no deployed has no deployed releases releases")),
	} {
		if b.pass(); strings.Contains(b.ready().Message, plungerWords) || !strings.Contains(b.ready().Message, harmlessForm) {
			t.Errorf("%s: got %q", name, b.ready().Message)
		}
	}
}

func TestFluxsTextIsKeptAndPutBack(t *testing.T) {
	for name, change := range map[string]func(*bench){
		"the cause clears":      func(b *bench) { b.world = World(t) },
		"rewriting is off":      func(b *bench) { b.options.RewriteReady = false },
		"the controller is off": func(b *bench) { b.options.Diagnose = false },
	} {
		b := newBench(t, Release("app", appLabels, "", Installing), crashingPod("exceeded quota"))
		flux := b.ready()
		b.pass()
		b.pass()
		if kept := b.diagnosis().Status.Release.Ready; kept.Message != flux.Message || kept.Reason != flux.Reason || b.ready() == flux {
			t.Fatalf("%s: kept %+v", name, kept)
		}
		change(b)
		if b.pass(); b.ready() != flux {
			t.Errorf("%s: got %+v", name, b.ready())
		}
		if err := b.client.Get(t.Context(), appKey, &v1alpha1.Diagnosis{}); apierrors.IsNotFound(err) == b.options.Diagnose {
			t.Errorf("%s: the Diagnosis is there only while the controller is on, but got %v", name, err)
		}
	}
}

func TestFluxsTextComesBackWithoutTheDiagnosis(t *testing.T) {
	failed := Failed("context deadline exceeded")
	b := newBench(t, Release("app", appLabels, "", failed+", "+strings.Replace(failed, "Ready", "Released", 1)), crashingPod(""))
	flux := b.ready()
	b.pass()
	must(t, b.client.Delete(t.Context(), b.diagnosis()))
	b.options.RewriteReady = false
	if b.pass(); b.ready() != flux {
		t.Errorf("got %+v", b.ready())
	}
}

func TestItsOwnTextIsNoEvidence(t *testing.T) {
	b := newBench(t, Release("app", appLabels, "", Failed("context deadline exceeded")), crashingPod("exceeded quota"))
	b.pass()
	b.world = World(t)
	if b.pass(); b.ready().Reason != "Timeout" || strings.Contains(b.ready().Message, "quota") {
		t.Errorf("got %+v", b.ready())
	}
}

package controller

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
	"github.com/headroom-k8s/headroom/internal/panics"
	"github.com/headroom-k8s/headroom/internal/values"
)

// start runs a controller over the bench, which must be inside a synctest bubble.
func (b *bench) start() *Controller {
	c := newController(b, b.client, b.options, logr.Discard())
	go func() { _ = c.Start(b.Context()) }()
	return c
}

// aWhile is longer than any retry or timer of a troubled namespace.
func aWhile() {
	time.Sleep(time.Minute)
	synctest.Wait()
}

func (b *bench) diagnosed() bool {
	return b.client.Get(b.Context(), appKey, &v1alpha1.Diagnosis{}) == nil
}

func TestAReplicaWritesInEveryTermAndNeverBetween(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, Release("app", appLabels, "", Installing), crashingPod(""))
		c := b.start()
		for term := 1; term <= 4; term++ {
			c.scheduler.changed(cluster.Change{Kind: cluster.HelmReleaseKind, Namespace: Namespace, Name: "app"})
			if aWhile(); b.diagnosed() {
				t.Fatalf("a Diagnosis was written before term %d", term)
			}
			ctx, lose := context.WithCancel(t.Context())
			go c.Lead(ctx)
			if aWhile(); !b.diagnosed() {
				t.Fatalf("no Diagnosis was written in term %d", term)
			}
			lose()
			synctest.Wait()
			must(t, b.client.Delete(t.Context(), b.diagnosis()))
		}
	})
}

func TestDiagnosisGoesOnAfterAPanicInAnyRead(t *testing.T) {
	// The sweep, the workers, the tally and the admissions read releases and Diagnoses. Pods are listed
	// in goroutines that a diagnosis starts.
	for _, kind := range []string{"HelmRelease", "Diagnosis", "HeadroomPolicy", "Pod"} {
		t.Run(kind, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBench(t, Release("app", appLabels, "", Installing), crashingPod(""))
				var mended atomic.Bool
				b.onList = func(listed string) {
					if listed == kind && !mended.Load() {
						panic("bug")
					}
				}
				c, before := b.start(), panics.Count()
				go c.Lead(t.Context())
				synctest.Wait()
				change := cluster.Change{Kind: cluster.HelmReleaseKind, Namespace: Namespace, Name: "app"}
				c.scheduler.changed(change)
				c.tally.changed(change)
				c.Record(Admitted{Namespace: Namespace, Release: "app", Values: values.Digest{}})
				if aWhile(); panics.Count() == before {
					t.Error("no panic was counted")
				}
				mended.Store(true)
				if aWhile(); b.ready().Reason != "ContainerCrashing" {
					t.Errorf("afterwards the release says %+v", b.ready())
				}
			})
		})
	}
}

// panicOnCreate has a bug that only one name brings out.
type panicOnCreate struct {
	client.Client
	name string
}

func (p panicOnCreate) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if object.GetName() == p.name {
		panic("bug")
	}
	return p.Client.Create(ctx, object, options...)
}

func TestAPanicOverOneApplicationSparesItsNeighbours(t *testing.T) {
	b := newBench(t, Release("ahead", appLabels, "", Installing)+"\n---\n"+Release("app", appLabels, "", Installing), crashingPod(""))
	b.client = panicOnCreate{b.client, "ahead"}
	_, err := b.reconcile(t.Context(), Namespace, outcome{})
	if !errors.Is(err, panics.ErrRecovered) || !strings.Contains(err.Error(), "ahead") || !b.diagnosed() {
		t.Errorf("got %v; diagnosed: %t", err, b.diagnosed())
	}
}

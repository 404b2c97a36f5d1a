package main

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/kubernetes/typed/coordination/v1/fake"
	clienttesting "k8s.io/client-go/testing"
)

func TestEachOutageEndsATermAndAnotherFollows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var down atomic.Bool
		leases := &fake.FakeCoordinationV1{Fake: &clienttesting.Fake{}}
		leases.AddReactor("*", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
			return down.Load(), &coordinationv1.Lease{}, errors.New("no answer")
		})
		leases.AddReactor("*", "*", clienttesting.ObjectReaction(clienttesting.NewObjectTracker(scheme.Scheme, scheme.Codecs.UniversalDecoder())))
		var began, ended atomic.Int32
		go runElections(t.Context(), leases, "ops", func(term context.Context) {
			began.Add(1)
			<-term.Done()
			ended.Add(1)
		}, logr.Discard())
		for term := range int32(4) {
			for _, outage := range []bool{false, true} {
				down.Store(outage)
				time.Sleep(2 * leaseDuration)
				if leading := began.Load() > ended.Load(); began.Load() != term+1 || leading == outage {
					t.Fatalf("term %d, outage %t: %d terms began and %d ended", term+1, outage, began.Load(), ended.Load())
				}
			}
		}
	})
}

//go:build chaos

package chaos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

const (
	pace = 250 * time.Millisecond
	// The stream creates, edits and deletes this many applications, of 100Mi to 200Mi each.
	applications = 7
	// The quota has room for them one and a half times, so that counting them twice is a denial.
	quota = "limits.memory=2100Mi"
)

// A stream keeps ordering what fits in one tenant, and what cannot fit in another.
type stream struct {
	t              *testing.T
	rig            *rig
	honest, greedy *sandbox.User
	stop           func()
	turns          atomic.Int32

	// These belong to the stream's goroutine until it has stopped.
	stored    map[string]string
	unchecked int
	slipped   int
}

var streams atomic.Int32

func (r *rig) newTenant(t *testing.T, role string) *sandbox.User {
	t.Helper()
	tenant, err := r.AddTenant(fmt.Sprintf("tenant-%s-%d", role, streams.Add(1)), quota)
	sandbox.Must(t, err)
	return tenant
}

// startStream returns once Headroom has judged a few orders.
func (r *rig) startStream(t *testing.T) *stream {
	t.Helper()
	s := r.newStream(t)
	s.awaitFullChecks()
	s.start()
	s.flow(4)
	return s
}

func (r *rig) newStream(t *testing.T) *stream {
	t.Helper()
	return &stream{t: t, rig: r, honest: r.newTenant(t, "honest"), greedy: r.newTenant(t, "greedy"), stored: map[string]string{}}
}

func (s *stream) start() {
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	s.stop = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(s.stop)
	running.Go(func() {
		for ticks := time.Tick(pace); ctx.Err() == nil; <-ticks {
			s.turn(int(s.turns.Load()))
			s.turns.Add(1)
		}
	})
}

// flow waits until the stream has made some more turns.
func (s *stream) flow(turns int32) {
	s.t.Helper()
	until := s.turns.Load() + turns
	sandbox.Eventually(s.t, func() error {
		if s.turns.Load() < until {
			return errors.New("the stream has stalled")
		}
		return nil
	})
}

func sized(name, memory string) string {
	return sandbox.Order(kind, name, "{resources: {memory: "+memory+"}}")
}

func (s *stream) turn(turn int) {
	// Each size is new, so that each order is rendered.
	name, memory := fmt.Sprint("app-", turn%applications), fmt.Sprint(100+turn%100, "Mi")
	if turn%5 == 4 {
		s.persist(func() error { return s.honest.Delete(sized(name, memory)) })
		delete(s.stored, name)
	} else if answer := s.submit(s.honest, sized(name, memory)); answer.Denial != "" {
		s.t.Errorf("FALSE DENIAL of %s at %s: %s", name, memory, answer)
	} else {
		s.stored[name] = memory
		if strings.Contains(answer.String(), "Unchecked") {
			s.unchecked++
		}
	}

	impossible := sized(fmt.Sprint("huge-", turn), fmt.Sprint(4000+turn, "Mi"))
	var answer sandbox.Answer
	s.persist(func() (err error) {
		answer, err = s.greedy.Preview(impossible)
		return err
	})
	if answer.Denial == "" {
		if s.slipped++; s.slipped == 1 {
			s.t.Logf("the first impossible order was let through in turn %d, with the warnings %q", turn, answer.Warnings)
		}
	}
}

func (s *stream) submit(user *sandbox.User, order string) (answer sandbox.Answer) {
	s.persist(func() (err error) {
		answer, err = sandbox.ReadAnswer(user.Submit(order))
		return err
	})
	return answer
}

// persist retries as a GitOps client does, but never an error that comes from a webhook.
func (s *stream) persist(request func() error) {
	err := sandbox.Poll(func() error {
		err := request()
		if err != nil && strings.Contains(err.Error(), "webhook") {
			return sandbox.GiveUp(err)
		}
		return err
	})
	if err != nil {
		s.t.Errorf("a request failed: %v", err)
	}
}

// awaitFullChecks waits for answers that need the chart, the quota and the platform's values, and
// for every replica to be ready.
func (s *stream) awaitFullChecks() {
	s.t.Helper()
	for _, replica := range s.rig.headroom.Replicas {
		sandbox.Must(s.t, replica.AwaitReady())
	}
	for range 4 {
		sandbox.Must(s.t, s.greedy.AwaitAnswer(sandbox.Order(kind, "probe", "{weight: 3Gi}"), v1alpha1.VerdictDeny, "exceeds tenant quota"))
		sandbox.Must(s.t, s.greedy.AwaitAnswer(sized("probe", "1Gi"), v1alpha1.VerdictAllow))
	}
}

// finish checks that Headroom has recovered with no help, that it has not crashed, and that
// every application that was accepted runs as it was last ordered.
func (s *stream) finish() {
	s.t.Helper()
	started := time.Now()
	s.awaitFullChecks()
	recovery := time.Since(started)
	s.flow(4)
	s.stop()
	for _, replica := range s.rig.headroom.Replicas {
		if log := replica.Log(); !replica.Running() || strings.Contains(log, "panicked") || strings.Contains(log, "panic:") {
			s.t.Errorf("%s crashed:\n%s", replica.Name, replica.LogTail(30))
		}
	}
	sandbox.Eventually(s.t, s.allRunning)
	s.t.Logf("%d turns, %d fitting orders unchecked, %d impossible ones let through; full checks %s after the fault ended",
		s.turns.Load(), s.unchecked, s.slipped, recovery.Round(100*time.Millisecond))
	for name := range s.stored {
		sandbox.Must(s.t, s.honest.Delete(sized(name, "")))
	}
}

// finishUnnoticed is finish for a fault that must not let a single impossible order through.
func (s *stream) finishUnnoticed() {
	s.t.Helper()
	s.finish()
	if s.slipped > 0 {
		s.t.Errorf("%d impossible orders were let through", s.slipped)
	}
}

func (s *stream) allRunning() error {
	var deployments appsv1.DeploymentList
	if err := s.rig.Client.List(s.rig.Context(), &deployments, client.InNamespace(s.honest.Namespace)); err != nil {
		return err
	}
	running := map[string]string{}
	for _, deployment := range deployments.Items {
		size := deployment.Spec.Template.Spec.Containers[0].Resources.Limits.Memory().String()
		if deployment.Status.ReadyReplicas == 0 {
			size += " (not ready)"
		}
		running[strings.TrimPrefix(deployment.Name, "worker-")] = size
	}
	if !maps.Equal(running, s.stored) {
		return fmt.Errorf("running %v, ordered %v", running, s.stored)
	}
	return nil
}

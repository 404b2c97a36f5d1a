package worker

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom-k8s/headroom/internal/render/rendertest"
)

// occupy has a tenant wait for a turn and keep it for a while, unless it is stopped.
func occupy(t *testing.T, q *queue, tenant string, work time.Duration) <-chan error {
	outcome := make(chan error, 1)
	go func() {
		ctx, stop := context.WithCancelCause(t.Context())
		defer stop(nil)
		turn, err := q.enter(ctx, tenant, stop)
		if err == nil {
			select {
			case <-time.After(work):
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
			q.leave(turn)
		}
		outcome <- err
	}()
	synctest.Wait()
	return outcome
}

func TestNewcomersGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(2)
		for i := range 40 {
			occupy(t, q, fmt.Sprint("busy-", i%4), 100*time.Millisecond)
		}
		time.Sleep(350 * time.Millisecond)
		began := time.Now()
		rendertest.Must(t, <-occupy(t, q, "newcomer", 0))
		if waited := time.Since(began); waited != 50*time.Millisecond {
			t.Errorf("waited %s, want only until the next turn", waited)
		}
	})
}

func TestSlowTenantsTogetherAreStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(2)
		oldest := occupy(t, q, "slow-1", time.Hour)
		other := occupy(t, q, "slow-2", 5*time.Second)
		began := time.Now()
		rendertest.Must(t, <-occupy(t, q, "innocent", 0))
		if waited := time.Since(began); waited != 1100*time.Millisecond {
			t.Errorf("waited %s", waited)
		}
		wantLimit(t, <-oldest, "time", "rendering took more than 1s while others were waiting")
		rendertest.Must(t, <-other)
	})
}

func TestOverloadIsRefusedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(2)
		refused := func(tenant string) bool {
			select {
			case err := <-occupy(t, q, tenant, time.Hour):
				wantLimit(t, err, "overload", "too many renderings were waiting")
				return true
			default:
				return false
			}
		}
		accepted := map[string]int{}
		for tenant := range strings.FieldsSeq("a b c d e") {
			for !refused(tenant) {
				accepted[tenant]++
			}
		}
		if got := fmt.Sprint(accepted); got != "map[a:65 b:65 c:64 d:64 e:1]" {
			t.Errorf("accepted %s", got)
		}
	})
}

func TestAStuckTenantIsRefusedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(2)
		occupy(t, q, "slow", time.Hour)
		time.Sleep(2 * slowAfter)
		began := time.Now()
		wantLimit(t, <-occupy(t, q, "slow", 0), "overload", "too many renderings were waiting")
		rendertest.Must(t, <-occupy(t, q, "other", 0))
		if time.Since(began) != 0 {
			t.Error("somebody waited")
		}
	})
}

package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/rendertest"
)

const endless = `{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}`

func newTestPool(t *testing.T, options Options) *Pool {
	t.Parallel()
	options.Timeout = time.Minute
	pool := NewPool(options)
	t.Cleanup(pool.Close)
	return pool
}

func wantLimit(t *testing.T, err error, limit, message string) {
	t.Helper()
	if got, ok := errors.AsType[*render.LimitError](err); !ok || *got != (render.LimitError{Limit: limit, Message: message}) {
		t.Errorf("error = %#v, want limit %s: %s", err, limit, message)
	}
}

func wantServing(t *testing.T, pool *Pool) {
	t.Helper()
	request := rendertest.Notes(t, "{{ .Release.Name }}")
	request.Tenant = "innocent"
	if output, err := pool.Render(t.Context(), request); err != nil || output.Notes != "demo" {
		t.Errorf("output = %v, error = %v", output, err)
	}
}

// idle returns the workers that are not rendering.
func (p *Pool) idle() (processes []*process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.slots {
		if !s.busy && s.process != nil {
			processes = append(processes, s.process)
		}
	}
	return processes
}

func TestLimits(t *testing.T) {
	pool := newTestPool(t, Options{MemoryBytes: 128 * render.Mebibyte})
	const memory, output = "rendering needed more than 128Mi of memory", "the chart rendered more than 16Mi"
	for _, c := range []struct{ template, limit, message string }{
		{`{{ range until (int .Values.replicas) }}{{ end }}`, "memory", memory},
		{`{{ untilStep 0 (int .Values.replicas) 2 }}`, "memory", memory},
		{`{{ seq (int .Values.replicas) }}`, "memory", memory},
		{`{{ repeat (int .Values.replicas) "x" }}`, "memory", memory},
		{`{{ nindent (int .Values.replicas) "x" }}`, "memory", memory},
		{`{{ randAlphaNum (int .Values.replicas) }}`, "memory", memory},
		{`{{ $l := list }}{{ range until 100000 }}{{ $l = append $l (repeat 1000000 "x") }}{{ end }}`, "memory", memory},
		{`{{ $s := repeat 1000000 "x" }}{{ range until 100000 }}{{ $s }}{{ end }}`, "output", output},
		{`{{ define "d" }}{{ range until 100000 }}{{ $ }}{{ end }}{{ end }}{{ include "d" (repeat 1000000 "x") | len }}`, "output", output},
		{`{{ repeat 10001 "---\napiVersion: v1\nkind: Pod\n" }}`, "output", "the chart rendered more than 10000 objects"},
		{`{{ tpl .Values.text . }}`, "depth", "tpl was nested more than 100 deep"},
		{`{{ range until 1001 }}{{ $_ := lookup "v1" "Pod" "" "" }}{{ end }}`, "time", "the chart called lookup more than 1000 times"},
	} {
		_, err := pool.Render(t.Context(), render.Request{
			Chart: rendertest.Chart(t, rendertest.Files{"templates/a.yaml": c.template}), Values: []byte(`{"replicas": 1000000000, "text": "{{ tpl .Values.text . }}"}`),
			Lookup: func(context.Context, render.Query) []byte { return nil },
		})
		wantLimit(t, err, c.limit, c.message)
		wantServing(t, pool)
	}
}

func TestDeadline(t *testing.T) {
	pool := newTestPool(t, Options{})
	wantServing(t, pool)
	request := rendertest.Notes(t, endless)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err := pool.Render(ctx, request)
	if limit, ok := errors.AsType[*render.LimitError](err); !ok || limit.Limit != "time" {
		t.Errorf("error = %v", err)
	}
	_, err = pool.Render(ctx, request)
	wantLimit(t, err, "time", "no time was left for rendering")
	wantServing(t, pool)
}

func TestKilledWorkersAreReplaced(t *testing.T) {
	pool := newTestPool(t, Options{Workers: 2})
	request := rendertest.Notes(t, `{{ lookup "v1" "Pod" "" "" | len }}`)
	pool.Warm(t.Context(), request.Chart)
	workers := pool.idle()
	if len(workers) != 3 {
		t.Fatalf("%d workers are warm, want 2 and a spare", len(workers))
	}
	// The first attempt is killed in the middle of its job, and every other worker with it.
	request.Lookup = func(context.Context, render.Query) []byte {
		for _, worker := range workers {
			worker.kill()
		}
		return nil
	}
	if output, err := pool.Render(t.Context(), request); err != nil || output.Notes != "0" {
		t.Errorf("output = %v, error = %v", output, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	request = rendertest.Notes(t, `{{ lookup "v1" "Pod" "" "" }}`+endless)
	request.Lookup = func(context.Context, render.Query) []byte { cancel(); return nil }
	if _, err := pool.Render(ctx, request); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
	for deadline := time.Now().Add(time.Minute); len(pool.idle()) < 3; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the killed worker was not replaced")
		}
	}
}

func TestOneTenantCannotStarveAnother(t *testing.T) {
	pool := newTestPool(t, Options{Workers: 2})
	request := rendertest.Notes(t, `{{ lookup "v1" "Pod" "" "" }}`)
	entered := make(chan struct{}, 10)
	request.Tenant, request.Lookup = "greedy", func(ctx context.Context, _ render.Query) []byte {
		entered <- struct{}{}
		<-ctx.Done()
		return nil
	}
	var greedy sync.WaitGroup
	for range cap(entered) {
		greedy.Go(func() {
			if _, err := pool.Render(t.Context(), request); err == nil {
				t.Error("a rendering outlived the pool")
			}
		})
	}
	<-entered
	wantServing(t, pool)
	if len(entered) != 0 {
		t.Error("the tenant holds more than half of the workers")
	}
	pool.Close()
	greedy.Wait()
	_, err := pool.Render(t.Context(), request)
	rendertest.WantError(t, err, "rendering has shut down")
}

func TestConcurrentRenderingsStayApart(t *testing.T) {
	pool := newTestPool(t, Options{Workers: 2})
	pool.queue.slowAfter = time.Minute
	base := rendertest.Notes(t, `{{ .Values.n }} {{ (lookup "v1" "Pod" "" "").n }}`)
	var all sync.WaitGroup
	for n := range 40 {
		all.Go(func() {
			request := base
			request.Tenant, request.Values = fmt.Sprint(n%3), fmt.Appendf(nil, `{"n": %d}`, n)
			request.Lookup = func(context.Context, render.Query) []byte { return request.Values }
			if output, err := pool.Render(t.Context(), request); err != nil || output.Notes != fmt.Sprint(n, n) {
				t.Errorf("%d: output = %v, error = %v", n, output, err)
			}
		})
	}
	all.Wait()
}

func TestWorkersHaveNoEnvironment(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	wantServing(t, shared)
	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", shared.idle()[0].command.Process.Pid))
	if err != nil || len(environment) != 0 {
		t.Errorf("the environment has %d bytes, error = %v", len(environment), err)
	}
}

func TestAnOrphanEndsItself(t *testing.T) {
	t.Parallel()
	worker, err := startProcess(defaultMemoryBytes)
	rendertest.Must(t, err)
	request := rendertest.Notes(t, endless)
	if _, err := worker.roundTrip(t.Context(), &request, &job{Timeout: -orphanGrace}); err == nil || worker.end() != exitOutOfTime {
		t.Errorf("error = %v, %s", err, worker.command.ProcessState)
	}
}

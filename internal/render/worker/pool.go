// Package worker renders charts in child processes, so that a rendering that passes its limits can be killed.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/cache"
)

const (
	defaultWorkers     = 4
	defaultMemoryBytes = 256 * render.Mebibyte
	defaultTimeout     = 10 * time.Second
)

var errClosed = errors.New("rendering has shut down")

// Options size a Pool. A zero field takes its default.
type Options struct {
	// Workers is how many renderings run at once. The default is 4, and the minimum is 2 so that one
	// tenant cannot occupy every worker.
	Workers int
	// MemoryBytes is the most that one worker may use: 256Mi.
	MemoryBytes int64
	// Timeout ends a rendering whose context has not ended it sooner: 10s.
	Timeout time.Duration
}

// Pool renders in worker processes, which it starts on demand and can kill.
type Pool struct {
	options Options
	queue   *queue
	life    context.Context
	close   context.CancelCauseFunc
	// warming lets one slot be warmed at a time. The pool has one more slot than it runs renderings,
	// so a rendering always finds a free slot, and a warm worker is ready when another is killed.
	warming sync.Mutex

	mu    sync.Mutex
	slots []*slot
	warm  *cache.Sized[*render.Chart]
	inUse sync.WaitGroup
}

// slot holds a worker process, or none. Only the goroutine that marked it busy may use the process.
type slot struct {
	busy    bool
	process *process
}

// NewPool returns a Pool.
func NewPool(options Options) *Pool {
	options.Workers = max(cmp.Or(options.Workers, defaultWorkers), 2)
	options.MemoryBytes = cmp.Or(options.MemoryBytes, defaultMemoryBytes)
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	p := &Pool{options: options, queue: newQueue(options.Workers), warm: cache.New[*render.Chart](8 * render.Mebibyte)}
	p.life, p.close = context.WithCancelCause(context.Background())
	for range options.Workers + 1 {
		p.slots = append(p.slots, &slot{})
	}
	return p
}

// Render implements Renderer. It calls Request.Lookup on the caller's goroutine.
func (p *Pool) Render(ctx context.Context, request render.Request) (*render.Output, error) {
	if len(request.Values) > render.MaxValuesBytes {
		return nil, &render.LimitError{Limit: "memory", Message: "the values are larger than " + render.FormatLimit(render.MaxValuesBytes)}
	}
	began := time.Now()
	ctx, stop, release := p.bound(ctx)
	defer release()
	if ctx.Err() != nil {
		return nil, stoppedBy(ctx, began)
	}
	turn, err := p.queue.enter(ctx, request.Tenant, stop)
	if err != nil {
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil, context.Cause(ctx)
		}
		return nil, err
	}
	result, err := p.renderInTurn(ctx, turn, &request)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, stoppedBy(ctx, began)
	case err != nil:
		return nil, err
	}
	return result.output()
}

// bound adds the pool's timeout and lifetime to ctx.
func (p *Pool) bound(ctx context.Context) (_ context.Context, stop context.CancelCauseFunc, release func()) {
	ctx, cancel := context.WithTimeout(ctx, p.options.Timeout)
	ctx, stop = context.WithCancelCause(ctx)
	detach := context.AfterFunc(p.life, func() { stop(errClosed) })
	return ctx, stop, func() { detach(); cancel() }
}

func stoppedBy(ctx context.Context, began time.Time) error {
	if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return context.Cause(ctx)
	}
	deadline, _ := ctx.Deadline()
	allowed := deadline.Sub(began).Round(100 * time.Millisecond)
	if allowed <= 0 {
		return &render.LimitError{Limit: "time", Message: "no time was left for rendering"}
	}
	return &render.LimitError{Limit: "time", Message: fmt.Sprintf("rendering took more than %s", allowed)}
}

func (p *Pool) renderInTurn(ctx context.Context, turn *turn, request *render.Request) (*reply, error) {
	defer p.queue.leave(turn)
	s := p.acquire(func() *slot { return p.bestSlot(request.Chart.Digest) })
	if s == nil {
		return nil, errClosed
	}
	defer func() {
		if lost := p.release(s); lost {
			go p.rewarm(s)
		}
	}()
	result, err := p.run(ctx, s, request, false)
	// The crash may have had another cause than this request, so try once more with a new worker.
	if limit, ok := errors.AsType[*render.LimitError](err); ok && limit.Limit == "crash" && ctx.Err() == nil {
		return p.run(ctx, s, request, false)
	}
	return result, err
}

// run does one job in a slot. If the worker does not finish the job, it is ended and the slot left empty.
func (p *Pool) run(ctx context.Context, s *slot, request *render.Request, loadOnly bool) (result *reply, err error) {
	if s.process == nil {
		if s.process, err = startProcess(p.options.MemoryBytes); err != nil {
			return nil, err
		}
	}
	// Deferred, so that a panic in Lookup cannot leave a worker in the middle of a job.
	defer func() {
		if result != nil {
			return
		}
		err = &render.LimitError{Limit: "crash", Message: "the process that rendered the chart crashed"}
		if s.process.end() == exitOutOfMemory {
			err = render.OutOfMemory(p.options.MemoryBytes)
		}
		s.process = nil
	}()
	return s.process.exchange(ctx, request, loadOnly)
}

// bestSlot prefers a worker that has the chart, then any worker, then an empty slot.
func (p *Pool) bestSlot(digest string) *slot {
	var best *slot
	for _, s := range p.slots {
		switch {
		case s.busy:
		case s.has(digest):
			return s
		case best == nil || (best.process == nil && s.process != nil):
			best = s
		}
	}
	return best
}

func (s *slot) has(digest string) bool {
	if s.process == nil {
		return false
	}
	_, ok := s.process.charts.Get(digest)
	return ok
}

// acquire makes the chosen slot busy. It returns nil if none is chosen or the pool is closed.
func (p *Pool) acquire(choose func() *slot) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return nil
	}
	s := choose()
	if s != nil {
		s.busy = true
		p.inUse.Add(1)
	}
	return s
}

func (p *Pool) release(s *slot) (empty bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.busy = false
	p.inUse.Done()
	return s.process == nil
}

// Close ends the workers.
func (p *Pool) Close() {
	p.mu.Lock()
	p.close(errClosed)
	p.mu.Unlock()
	p.inUse.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.slots {
		if s.process != nil {
			s.process.end()
			s.process = nil
		}
	}
}

func (r *reply) output() (*render.Output, error) {
	if err := r.err(); err != nil {
		return nil, err
	}
	output := &render.Output{Omitted: r.Omitted, RecordSize: r.RecordSize, Notes: r.Notes, SchemaSkipped: r.SchemaSkipped, ReadsAPIs: r.ReadsAPIs}
	for _, data := range r.CRDs {
		if crd, err := manifest.FromJSON(data); err == nil {
			output.CRDs = append(output.CRDs, crd)
		}
	}
	for _, rendered := range r.Objects {
		object, err := manifest.FromJSON(rendered.JSON)
		if err != nil {
			return nil, &render.TemplateError{Template: rendered.Template, Message: "its output is not a Kubernetes object: " + err.Error()}
		}
		output.Objects, output.Templates = append(output.Objects, object), append(output.Templates, rendered.Template)
	}
	return output, nil
}

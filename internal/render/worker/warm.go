package worker

import (
	"context"

	"github.com/headroom-k8s/headroom/internal/render"
)

// Warm starts the workers and has them load a chart ahead of its first rendering. From then on, a
// worker that is lost is replaced at once, with the same charts.
func (p *Pool) Warm(ctx context.Context, chart *render.Chart) {
	for _, s := range p.slots {
		if !p.warmSlot(ctx, s, chart) {
			return
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warm.Add(chart.Digest, chart, chart.Size())
}

func (p *Pool) rewarm(s *slot) {
	p.mu.Lock()
	charts := p.warm.Values()
	p.mu.Unlock()
	for _, chart := range charts {
		if !p.warmSlot(p.life, s, chart) {
			return
		}
	}
}

// warmSlot skips a busy slot, which loads the chart when it first needs it. It returns
// false if the chart could not be loaded.
func (p *Pool) warmSlot(ctx context.Context, s *slot, chart *render.Chart) bool {
	p.warming.Lock()
	defer p.warming.Unlock()
	ctx, _, release := p.bound(ctx)
	defer release()
	if ctx.Err() != nil {
		return false
	}
	taken := p.acquire(func() *slot {
		if s.busy || s.has(chart.Digest) {
			return nil
		}
		return s
	})
	if taken == nil {
		return true
	}
	defer p.release(s)
	_, err := p.run(ctx, s, &render.Request{Chart: chart}, true)
	return err == nil
}

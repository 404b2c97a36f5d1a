package render

import "context"

// Warm starts the workers and has them load a chart ahead of its first rendering. From then on, a
// worker that is lost is replaced at once, with the same charts.
func (p *Pool) Warm(ctx context.Context, chart *Chart) {
	for _, s := range p.seats {
		if !p.warmSeat(ctx, s, chart) {
			return
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warm.add(chart.Digest, chart, chart.weight())
}

func (p *Pool) rewarm(s *seat) {
	p.mu.Lock()
	charts := p.warm.values()
	p.mu.Unlock()
	for _, chart := range charts {
		if !p.warmSeat(p.life, s, chart) {
			return
		}
	}
}

// warmSeat passes over a busy seat, which loads the chart when it first needs it. It returns
// false if the chart could not be loaded.
func (p *Pool) warmSeat(ctx context.Context, s *seat, chart *Chart) bool {
	p.warming.Lock()
	defer p.warming.Unlock()
	ctx, _, release := p.bound(ctx)
	defer release()
	if ctx.Err() != nil {
		return false
	}
	taken := p.take(func() *seat {
		if s.busy || s.has(chart.Digest) {
			return nil
		}
		return s
	})
	if taken == nil {
		return true
	}
	defer p.give(s)
	_, err := p.run(ctx, s, &Request{Chart: chart}, true)
	return err == nil
}

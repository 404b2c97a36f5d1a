package render

import "context"

// Load verifies and opens a chart archive. An empty digest is computed instead of checked.
func Load(archive []byte, digest string) (*Chart, error) { panic("todo") }

// LoadPath opens a chart directory, following symlinks, or an archive file.
func LoadPath(path string) (*Chart, error) { panic("todo") }

// Fetcher downloads chart archives and keeps them by digest.
type Fetcher struct{}

// NewFetcher returns a Fetcher with the default limits.
func NewFetcher() *Fetcher { return &Fetcher{} }

// Fetch returns the chart with that digest, downloading it unless it is cached.
func (f *Fetcher) Fetch(ctx context.Context, url, digest string) (*Chart, error) { panic("todo") }

// ServeIfWorker must be called first in main and in TestMain. In a process that a Pool started, it
// serves renderings and exits; otherwise it returns at once.
func ServeIfWorker() {}

// Options size a Pool. A zero field takes its default.
type Options struct {
	Workers     int
	MemoryBytes int64
}

// Pool renders in worker processes, which it starts on demand and can kill.
type Pool struct{}

// NewPool returns a Pool.
func NewPool(options Options) *Pool { return &Pool{} }

// Render implements Renderer.
func (p *Pool) Render(ctx context.Context, request Request) (*Output, error) { panic("todo") }

// Warm starts the workers and has them load a chart ahead of its first rendering.
func (p *Pool) Warm(ctx context.Context, chart *Chart) {}

// Close ends the workers.
func (p *Pool) Close() {}

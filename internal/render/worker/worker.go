package worker

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/cache"
	"github.com/headroom-k8s/headroom/internal/render/engine"
)

const (
	workerFlag = "--headroom-render-worker"

	exitBroken      = 1
	exitOutOfMemory = 3
	exitOutOfTime   = 4
)

// ServeIfWorker must be called first in main and in TestMain. In a process that a Pool started, it
// serves renderings and exits; otherwise it returns at once.
func ServeIfWorker() {
	if len(os.Args) != 3 || os.Args[1] != workerFlag {
		return
	}
	memoryBytes, err := strconv.ParseInt(os.Args[2], 10, 64)
	if err != nil {
		os.Exit(exitBroken)
	}
	// A signal to the whole process group must not end renderings that the server is draining.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	slog.SetDefault(slog.New(slog.DiscardHandler))
	configureRuntime(memoryBytes)
	if err := newWorker(connect(os.Stdin, os.Stdout), memoryBytes).serve(); !errors.Is(err, io.EOF) {
		os.Exit(exitBroken)
	}
	os.Exit(0)
}

// worker is the child process's side of the connection. It does one job at a time.
type worker struct {
	wire         connection
	memoryBytes  int64
	programs     *cache.Sized[*engine.Program]
	executor     *engine.Executor
	capabilities render.Capabilities
}

func newWorker(wire connection, memoryBytes int64) *worker {
	return &worker{wire: wire, memoryBytes: memoryBytes, programs: cache.New[*engine.Program](memoryBytes / 4), executor: engine.NewExecutor(memoryBytes)}
}

func (w *worker) serve() error {
	idle := time.AfterFunc(idleAfter, debug.FreeOSMemory)
	for {
		var j job
		if err := w.wire.Decode(&j); err != nil {
			return err
		}
		stop := watch(w.memoryBytes, j.Timeout)
		result, err := w.do(&j)
		if err != nil {
			result = failure(err)
		}
		stop()
		idle.Reset(idleAfter)
		if err := w.wire.Encode(result); err != nil {
			return err
		}
	}
}

func (w *worker) do(j *job) (*reply, error) {
	if j.NewCapabilities {
		w.capabilities = j.Capabilities
	}
	p, ok := w.programs.Get(j.Digest)
	if !ok {
		var err error
		if p, err = engine.Load(w.ask(&reply{NeedChart: true}), w.executor); err != nil {
			return nil, fmt.Errorf("the chart cannot be loaded: %w", err)
		}
		w.programs.Add(j.Digest, p, p.Size())
	}
	if j.LoadOnly {
		return &reply{}, p.Prepare()
	}
	var lookup func(render.Query) []byte
	if j.Lookups {
		lookup = func(query render.Query) []byte { return w.ask(&reply{Lookup: &query}) }
	}
	result, err := p.Render(&j.Job, w.capabilities, lookup)
	return &reply{Result: result}, err
}

func (w *worker) ask(question *reply) []byte {
	var a answer
	if w.wire.Encode(question) != nil || w.wire.Decode(&a) != nil {
		os.Exit(exitBroken)
	}
	return a.Data
}

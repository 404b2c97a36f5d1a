package render

import (
	"cmp"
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

	"helm.sh/helm/v4/pkg/chart/common"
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
	confine(memoryBytes)
	if err := newWorker(connect(os.Stdin, os.Stdout), memoryBytes).serve(); !errors.Is(err, io.EOF) {
		os.Exit(exitBroken)
	}
	os.Exit(0)
}

// worker is the far end of a process. It does one job at a time.
type worker struct {
	wire         connection
	memoryBytes  int64
	programs     *sizedCache[*program]
	machine      *machine
	capabilities Capabilities
}

func newWorker(wire connection, memoryBytes int64) *worker {
	return &worker{wire: wire, memoryBytes: memoryBytes, programs: newSizedCache[*program](memoryBytes / 4), machine: newMachine(memoryBytes)}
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
	p, ok := w.programs.get(j.Digest)
	if !ok {
		var err error
		if p, err = loadProgram(w.ask(&reply{NeedChart: true}), w.machine); err != nil {
			return nil, fmt.Errorf("the chart cannot be loaded: %w", err)
		}
		w.programs.add(j.Digest, p, p.weight)
	}
	if j.LoadOnly {
		return &reply{}, p.prepare()
	}
	var lookup func(Query) []byte
	if j.Lookups {
		lookup = func(query Query) []byte { return w.ask(&reply{Lookup: &query}) }
	}
	return p.render(j, w.capabilities, lookup)
}

func (w *worker) ask(question *reply) []byte {
	var a answer
	if w.wire.Encode(question) != nil || w.wire.Decode(&a) != nil {
		os.Exit(exitBroken)
	}
	return a.Data
}

func (c Capabilities) forHelm() (*common.Capabilities, error) {
	helm := common.DefaultCapabilities.Copy()
	if len(c.APIVersions) > 0 {
		helm.APIVersions = c.APIVersions
	}
	version, err := common.ParseKubeVersion(cmp.Or(c.KubeVersion, helm.KubeVersion.Version))
	if err != nil {
		return nil, fmt.Errorf("the cluster's version cannot be read: %w", err)
	}
	helm.KubeVersion = *version
	return helm, nil
}

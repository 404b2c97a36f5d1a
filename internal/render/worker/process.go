package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/cache"
	"github.com/headroom-k8s/headroom/internal/render/engine"
)

// process is the pool's end of one worker. One goroutine uses it at a time, but any may kill it.
type process struct {
	command *exec.Cmd
	wire    connection
	// charts is a hint for choosing among workers; the worker asks for a chart that it lacks.
	charts       *cache.Sized[struct{}]
	capabilities *render.Capabilities
}

func startProcess(memoryBytes int64) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot start a render worker: %w", err)
	}
	command := exec.Command(self, workerFlag, strconv.FormatInt(memoryBytes, 10))
	// Stderr stays unconnected, since Helm's warnings and Go's crash reports can quote values.
	command.Env = []string{}
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err = errors.Join(inErr, outErr); err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a render worker: %w", err)
	}
	return &process{command: command, wire: connect(out, in), charts: cache.New[struct{}](64 << 10)}, nil
}

func (p *process) kill() { _ = p.command.Process.Kill() }

// end kills the worker if it still runs, and returns its exit status.
func (p *process) end() int {
	p.kill()
	_ = p.command.Wait()
	return p.command.ProcessState.ExitCode()
}

// exchange runs one job. After an error the worker is of no further use.
func (p *process) exchange(ctx context.Context, request *render.Request, loadOnly bool) (*reply, error) {
	cancelKill := context.AfterFunc(ctx, p.kill)
	result, err := p.roundTrip(ctx, request, p.newJob(ctx, request, loadOnly))
	if !cancelKill() {
		return nil, context.Cause(ctx)
	}
	if err == nil {
		p.charts.Add(request.Chart.Digest, struct{}{}, 0)
	}
	return result, err
}

func (p *process) newJob(ctx context.Context, request *render.Request, loadOnly bool) *job {
	deadline, _ := ctx.Deadline()
	j := &job{
		Digest: request.Chart.Digest, LoadOnly: loadOnly, Lookups: request.Lookup != nil, Timeout: time.Until(deadline),
		Job: engine.Job{
			Release: request.Release, Namespace: request.Namespace, Values: request.Values,
			Upgrade: request.Upgrade, SkipSchema: request.SkipSchema, Notes: request.Notes,
			Flux: request.Flux, Helm: request.Helm, EveryAPI: request.EveryAPI,
		},
	}
	if !loadOnly && request.Capabilities != p.capabilities {
		p.capabilities, j.NewCapabilities = request.Capabilities, true
		if request.Capabilities != nil {
			j.Capabilities = *request.Capabilities
		}
	}
	return j
}

func (p *process) roundTrip(ctx context.Context, request *render.Request, j *job) (*reply, error) {
	err := p.wire.Encode(j)
	for err == nil {
		var r reply
		switch err = p.wire.Decode(&r); {
		case err != nil:
		case r.NeedChart:
			err = p.wire.Encode(answer{request.Chart.Archive})
		case r.Lookup != nil:
			err = p.wire.Encode(answer{request.Lookup(ctx, *r.Lookup)})
		default:
			return &r, nil
		}
	}
	return nil, err
}

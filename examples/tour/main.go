// Command tour shows a refusal, its fix and a diagnosis, with no cluster. Run it from the
// repository's root: go run ./examples/tour
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/headroom-k8s/headroom/internal/cli"
	"github.com/headroom-k8s/headroom/internal/render/worker"
)

const (
	offline = " -n default --cluster examples/cluster.yaml"
	chart   = " --chart examples/charts/vllm"
)

var steps = []struct {
	title, command string
	status         int
}{
	{"1. An order for more memory than the tenant has left is refused, with the value that fits.", "check -f examples/orders/vllm-16gi.yaml" + offline + chart, 1},
	{"2. With that value, it is allowed.", "check -f examples/orders/vllm-8gi.yaml" + offline + chart, 0},
	{"3. Another application is stuck. Headroom says why.", "diagnose vllminference/mistral --now 2026-01-05T09:06:00Z" + offline, 1},
}

func main() {
	worker.ServeIfWorker()
	if err := tour(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func tour(ctx context.Context, out io.Writer) error {
	for _, step := range steps {
		fmt.Fprintf(out, "%s\n\n$ kubectl headroom %s\n", step.title, step.command)
		if status := cli.Run(ctx, strings.Fields(step.command), genericiooptions.IOStreams{Out: out, ErrOut: out}); status != step.status {
			return fmt.Errorf("the command exited with %d instead of %d; run the tour from the repository's root", status, step.status)
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, "docs/tutorial.md goes on from here, and `make demo` shows the webhook on a real control plane.")
	return nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cli/report"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

const withoutNodeHelp = "answer as if this node were drained and gone; may be repeated"

// capacityCommand reads its cluster and its charts as check does.
type capacityCommand struct{ checkCommand }

func newCapacity(s *session) *cobra.Command {
	c := &capacityCommand{checkCommand{session: s}}
	command := &cobra.Command{
		Use:   "capacity [-n NS | -A] [-f ORDER] [--without-node NAME]...",
		Short: "Say how much room is left, and how many more applications fit",
		Long: `Capacity shows what is used, pending and left, and the largest pod that still fits. With -f it says how many
more such applications fit now, and what runs out first.

Exit status: 0 with an answer, even if that is none; 2 for unusable input or no answer.`,
		Example: `  kubectl headroom capacity -n tenant-a
  kubectl headroom capacity -f postgres.yaml
  kubectl headroom capacity -A --without-node worker-3`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	flags := command.Flags()
	flags.StringArrayVarP(&c.files, "filename", "f", nil, "count how many more of each order in this file or directory fit; - is standard input")
	flags.BoolVarP(&c.all, "all-namespaces", "A", false, "show every namespace whose quotas you may list")
	flags.StringArrayVar(&c.withoutNodes, "without-node", nil, withoutNodeHelp)
	flags.StringVar(&c.snapshot, "cluster", "", "answer offline, from this snapshot or file of plain objects")
	flags.StringArrayVar(&c.charts, "chart", nil, "use a local chart, as DIR, TGZ or KIND=PATH; may be repeated")
	flags.StringVarP(&c.format, "output", "o", report.CapacityFormats[0], "one of "+strings.Join(report.CapacityFormats, ", "))
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(report.CapacityFormats, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (c *capacityCommand) run(ctx context.Context) error {
	if !slices.Contains(report.CapacityFormats, c.format) {
		return fmt.Errorf("--output: %q is not a format: use one of %s", c.format, strings.Join(report.CapacityFormats, ", "))
	}
	if c.snapshot == manifest.Stdin && slices.Contains(c.files, manifest.Stdin) {
		return errors.New("only one of -f and --cluster can read standard input")
	}
	objects, err := manifest.Read(c.files, c.In)
	if err != nil {
		return err
	}
	room, err := c.ask(ctx, preflight.Question{
		Bundle: preflight.Bundle{Objects: objects, Namespace: c.namespace()}, AllNamespaces: c.all, WithoutNodes: c.withoutNodes,
	})
	if err != nil {
		return err
	}
	if len(c.files) > 0 && len(room.Results) == 0 {
		return errors.New("nothing to count: the input has no application, HelmRelease or workload")
	}
	return report.PrintCapacity(c.Out, c.format, room)
}

func (c *capacityCommand) ask(ctx context.Context, q preflight.Question) (*v1alpha1.CapacityReport, error) {
	if c.snapshot == "" && len(c.charts)+len(c.withoutNodes) == 0 {
		live, err := c.liveChecker()
		if err != nil {
			return nil, err
		}
		return live.Capacity(ctx, q)
	}
	local, err := c.localChecker(ctx)
	if err != nil {
		return nil, err
	}
	defer local.Close()
	return local.Capacity(ctx, q)
}

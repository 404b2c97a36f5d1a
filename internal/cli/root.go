// Package cli is the kubectl plugin: its commands and their printers.
package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/headroom-k8s/headroom/internal/terminal"
)

// The exit statuses.
const (
	exitOK       = 0
	exitFinding  = 1
	exitUnusable = 2
)

// errFinding makes a command exit with status 1 after it has printed a denial or a cause.
var errFinding = errors.New("the report has a finding")

// session holds what every command shares: kubectl's connection flags, and streams that escape all
// that is written to them. Commands never write to os.Stdout or os.Stderr.
type session struct {
	genericiooptions.IOStreams
	kube *genericclioptions.ConfigFlags
}

// Run runs the plugin and returns its exit status.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	streams.Out, streams.ErrOut = terminal.NewWriter(streams.Out), terminal.NewWriter(streams.ErrOut)
	kube := genericclioptions.NewConfigFlags(true)
	// Here --cluster names a snapshot; --context still picks a kubeconfig entry.
	kube.ClusterName = nil
	root := newRoot(&session{IOStreams: streams, kube: kube})
	root.SetArgs(args)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitOK
	case errors.Is(err, errFinding):
		return exitFinding
	default:
		_, _ = fmt.Fprintln(streams.ErrOut, "error:", err)
		return exitUnusable
	}
}

func newRoot(s *session) *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-headroom",
		Short:         "Will it run here, and why is it not running?",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl headroom"},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(s.In)
	root.SetOut(s.Out)
	root.SetErr(s.ErrOut)
	s.kube.AddFlags(root.PersistentFlags())
	root.AddCommand(newCheck(s), newCapacity(s), newDiagnose(s), newSnapshot(s), newLint(s), newExplain(s), newUI(s), newDoctor(s), newVersion(s))
	return root
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cli/snapshot"
	"github.com/headroom-k8s/headroom/internal/cluster/live"
	"github.com/headroom-k8s/headroom/internal/text"
)

const mostKindsNamed = 10

type snapshotCommand struct {
	*session
	file, format string
	include      []string
	skipCharts   bool
	keepValues   bool
}

func newSnapshot(s *session) *cobra.Command {
	c := &snapshotCommand{session: s}
	command := &cobra.Command{
		Use:   "snapshot",
		Short: "Save what check and diagnose read, without secrets, to use with --cluster",
		Long: `Snapshot saves the whole cluster as far as you may read it, with its charts and policies. A kind that you may not list
across the cluster is read in your namespace. Secrets are left out, and other text is kept only where it is known
to be harmless. The rest becomes stand-ins.`,
		Example: `  kubectl headroom snapshot > snapshot.json
  kubectl headroom check -f apps/ --cluster snapshot.json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	flags := command.Flags()
	flags.StringVar(&c.file, "output-file", "", "write to this file, which is replaced only on success, instead of standard output")
	flags.StringVarP(&c.format, "output", "o", "json", "json, or yaml, which is slower to read back")
	flags.StringSliceVar(&c.include, "include", nil, "also save these kinds, as Kind.group")
	flags.BoolVar(&c.skipCharts, "skip-charts", false, "leave out chart archives, which diagnose does not need")
	flags.BoolVar(&c.keepValues, "keep-values", false, "keep releases' values and patches whole, with any credentials in them")
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (c *snapshotCommand) run(ctx context.Context) error {
	if c.format != "json" && c.format != "yaml" {
		return fmt.Errorf("--output: %q is not a format of snapshots: use json or yaml (--output-file names a file)", c.format)
	}
	var kinds []schema.GroupKind
	for _, kind := range c.include {
		kinds = append(kinds, schema.ParseGroupKind(kind))
	}
	contents, charts, err := c.collect(ctx, kinds)
	if err != nil {
		return err
	}
	if !c.skipCharts {
		for _, failure := range contents.AddCharts(ctx, charts) {
			c.warn("no chart saved for %v", failure)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if contents.KeepValues = c.keepValues; c.keepValues {
		c.warn("--keep-values: the snapshot holds every credential in releases' values, patches and ConfigMaps; do not publish it")
	}
	write := contents.WriteJSON
	if c.format == "yaml" {
		write = contents.WriteYAML
	}
	if c.file == "" {
		return write(c.Out)
	}
	return replaceFile(c.file, write)
}

// collect reads the live cluster, and warns of what the user may not read.
func (s *session) collect(ctx context.Context, kinds []schema.GroupKind) (*snapshot.Contents, *snapshot.RemoteCharts, error) {
	config, err := s.restConfig()
	if err != nil {
		return nil, nil, err
	}
	server, err := live.Connect(config)
	if err != nil {
		return nil, nil, err
	}
	contents, err := snapshot.Collect(ctx, server, snapshot.Options{Namespace: s.namespace(), Kinds: kinds})
	if err != nil {
		return nil, nil, err
	}
	if only := contents.Header.OnlyNamespace; only != "" {
		s.warn("some kinds could be read only in namespace %s", only)
	}
	if unreadable := contents.Header.Unreadable; len(unreadable) > 0 {
		s.warn("you may not list %s, so checks that need them will say Unchecked", text.List(unreadable, mostKindsNamed))
	}
	charts, err := snapshot.NewRemoteCharts(config)
	return contents, charts, err
}

func (s *session) warn(format string, args ...any) {
	_, _ = fmt.Fprintln(s.ErrOut, "warning:", text.OneLine(fmt.Sprintf(format, args...)))
}

// replaceFile leaves a file as it was unless all of the new content is written.
func replaceFile(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("--output-file: %s is not a regular file", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return fmt.Errorf("--output-file: %w", err)
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

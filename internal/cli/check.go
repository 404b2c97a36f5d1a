package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cli/checker"
	"github.com/headroom-k8s/headroom/internal/cli/gitops"
	"github.com/headroom-k8s/headroom/internal/cli/report"
	"github.com/headroom-k8s/headroom/internal/cli/snapshot"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/render/chart"
)

type checkCommand struct {
	*session
	inputFlags
	requireCounted, showRendered bool
	// judged are the objects of the latest report.
	judged []*manifest.Object
	// repository is what -k built, unless --exclude left parts of it out.
	repository *gitops.Output
	// saved is the snapshot that --cluster names, once it has been read.
	saved *cluster.Snapshot

	files, charts, policies []string
	snapshot, format        string
	strict, existing, all   bool
	fix                     bool
	withoutNodes            []string
}

func newCheck(s *session) *cobra.Command {
	c := &checkCommand{session: s}
	command := &cobra.Command{
		Use:   "check (-f FILE|DIR|- | -k DIR | --chart PATH --release NAME | --existing)",
		Short: "Say whether applications and manifests would run, without storing anything",
		Long: `Check judges applications, HelmReleases and plain manifests together, against a live cluster or a snapshot.

Exit status: 0 when they may be applied; 1 when one is denied (with --strict, also warned); 2 for unusable input or no answer.`,
		Example: `  kubectl headroom check -f apps/
  helm template web ./chart | kubectl headroom check -n shop -f -
  kubectl headroom check -f apps/ --cluster snapshot.json -o github
  kubectl headroom check -k clusters/production --fetch -o markdown
  kubectl headroom check --chart ./chart --release web --values prod.yaml -n shop
  kubectl headroom check --existing -A --policy draft.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q: give each file or directory its own -f", args[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	flags := command.Flags()
	flags.StringArrayVarP(&c.files, "filename", "f", nil, "a file, a directory (read at any depth), or - for standard input; may be repeated")
	c.add(flags)
	flags.BoolVar(&c.requireCounted, "require-counted", false, "fail on objects whose kind has no footprint rule")
	flags.BoolVar(&c.showRendered, "show-rendered", false, "also print each release's merged values and rendered objects, with Secrets' values hidden")
	flags.StringVar(&c.snapshot, "cluster", "", "judge offline, against this snapshot or file of plain objects")
	flags.StringArrayVar(&c.charts, "chart", nil, "use a local chart, as DIR, TGZ or KIND=PATH; may be repeated")
	flags.StringArrayVar(&c.policies, "policy", nil, "lay the HeadroomPolicies of this file over the stored ones; may be repeated")
	flags.BoolVar(&c.existing, "existing", false, "judge the stored applications as if each were ordered today; with -f, say which of them those changes would hit")
	flags.BoolVarP(&c.all, "all-namespaces", "A", false, "with --existing, judge every namespace")
	flags.BoolVar(&c.strict, "strict", false, "fail on warnings too")
	flags.StringVarP(&c.format, "output", "o", report.Formats[0], "one of "+strings.Join(report.Formats, ", "))
	flags.BoolVar(&c.fix, "fix", false, "write each denied object's fix into its file, show the difference, and check again")
	flags.StringArrayVar(&c.withoutNodes, "without-node", nil, "with --existing, "+withoutNodeHelp)
	flags.BoolP("recursive", "R", true, "accepted for kubectl's sake: directories are always read at any depth")
	// These calls fail only for a flag that does not exist.
	_ = flags.MarkHidden("recursive")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(report.Formats, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (c *checkCommand) run(ctx context.Context) error {
	printer, err := report.NewPrinter(c.format, c.strict)
	if err != nil {
		return fmt.Errorf("--output: %w", err)
	}
	printer.RequireCounted, printer.Locate = c.requireCounted, c.locateNotCounted
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" && c.format == "github" {
		if summary, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644); err != nil {
			c.warn("no step summary is written: %v", err)
		} else {
			defer summary.Close()
			printer.StepSummary = summary
		}
	}
	judged, err := c.judgeAndFix(ctx)
	if err != nil {
		printer.PrintError(c.Out, err)
		return err
	}
	if err := printer.Print(c.Out, judged); err != nil {
		return err
	}
	if printer.Fails(judged) {
		return errFinding
	}
	return nil
}

func (c *checkCommand) validate() error {
	fromStdin := 0
	for _, paths := range [][]string{c.files, c.policies, c.install.ValuesFiles, {c.snapshot}} {
		if slices.Contains(paths, manifest.Stdin) {
			fromStdin++
		}
	}
	switch {
	case c.all && !c.existing:
		return errors.New("-A goes with --existing: objects in files name their own namespaces")
	case fromStdin > 1:
		return errors.New("only one of -f, --values, --cluster and --policy can read standard input")
	}
	return c.validateInput()
}

func (c *checkCommand) judge(ctx context.Context) (*v1alpha1.Report, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	if c.hasChanges() {
		return c.judgeChanges(ctx)
	}
	in, err := c.readInput(ctx)
	if err != nil {
		return nil, err
	}
	c.judged = in.bundle.Objects
	judged, err := c.judgeInput(ctx, in)
	if err != nil {
		return nil, err
	}
	return in.withGaps(judged), nil
}

func (c *checkCommand) judgeInput(ctx context.Context, in *input) (*v1alpha1.Report, error) {
	bundle := in.bundle
	for _, repeat := range checker.Repeats(bundle) {
		c.warn("%v", repeat)
	}
	if c.snapshot == "" && !c.existing && !in.local && len(c.charts)+len(c.policies) == 0 {
		live, err := c.liveChecker()
		if err != nil {
			return nil, err
		}
		return live.Check(ctx, bundle)
	}
	local, err := c.localChecker(ctx)
	if err != nil {
		return nil, err
	}
	defer local.Close()
	switch {
	case !c.existing:
		return local.Check(ctx, bundle)
	case c.all:
		return local.Existing(ctx, "")
	default:
		return local.Existing(ctx, bundle.Namespace)
	}
}

func (s *session) liveChecker() (*checker.Live, error) {
	config, err := s.restConfig()
	if err != nil {
		return nil, err
	}
	return checker.NewLive(config)
}

// localChecker judges in this process, against a snapshot or against what the user may read of the
// cluster. --chart and --policy need it, because a Review cannot pass them to the server.
func (c *checkCommand) localChecker(ctx context.Context) (*checker.Local, error) {
	var options checker.Options
	var err error
	// The chart of --release is in the bundle, and is for no other release.
	if c.install.Name == "" {
		if options.Charts, err = loadLocalCharts(c.charts); err != nil {
			return nil, err
		}
	}
	if options.Policies, err = c.readDrafts(); err != nil {
		return nil, err
	}
	var saved *cluster.Snapshot
	if c.snapshot != "" {
		saved, err = c.savedCluster()
	} else {
		var contents *snapshot.Contents
		if contents, options.Download, err = c.collect(ctx, nil); err == nil {
			saved, err = contents.Source()
		}
	}
	if err != nil {
		return nil, err
	}
	if c.repository != nil {
		if saved, err = saved.With(c.repository.Pruned(ctx, saved)); err != nil {
			return nil, err
		}
	}
	return checker.NewLocal(saved, options), nil
}

func (c *checkCommand) savedCluster() (saved *cluster.Snapshot, err error) {
	if c.saved == nil {
		c.saved, err = c.openSnapshot(c.snapshot)
	}
	return c.saved, err
}

func (c *checkCommand) readDrafts() ([]*manifest.Object, error) {
	drafts, err := manifest.Read(c.policies, c.In)
	if err != nil {
		return nil, err
	}
	if len(c.policies) > 0 && len(drafts) == 0 {
		return nil, errors.New("--policy: the input has no HeadroomPolicy")
	}
	for _, draft := range drafts {
		if draft.GroupKind() != cluster.PolicyKind {
			return nil, draft.Fault("kind", fmt.Sprintf("--policy takes HeadroomPolicies, not %s", draft))
		}
		if err := preflight.ValidateConfig(draft); err != nil {
			return nil, draft.Fault("spec", fmt.Sprintf("%s: %v", draft, err))
		}
	}
	return drafts, nil
}

func loadLocalCharts(flags []string) ([]preflight.LocalChart, error) {
	var charts []preflight.LocalChart
	for _, flag := range flags {
		key, path, keyed := strings.Cut(flag, "=")
		if !keyed || strings.ContainsAny(key, `/\`) {
			key, path = "", flag
		}
		chart, err := chart.LoadPath(path)
		if err != nil {
			return nil, fmt.Errorf("--chart %s: %w", flag, err)
		}
		charts = append(charts, preflight.LocalChart{Key: key, Chart: chart})
	}
	return charts, nil
}

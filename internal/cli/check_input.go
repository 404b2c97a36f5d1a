package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cli/gitops"
	"github.com/headroom-k8s/headroom/internal/cli/gitops/download"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/cluster/live"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/text"
)

const mostFilesNamed = 5

// inputFlags say where the objects of a check come from, besides -f.
type inputFlags struct {
	kustomize, root     string
	excluded, variables []string
	fetch               bool
	install             gitops.HelmInstall
}

func (f *inputFlags) add(flags *pflag.FlagSet) {
	flags.StringVarP(&f.kustomize, "kustomize", "k", "", "build this directory as Flux does, and follow the Flux Kustomizations in it")
	flags.StringVar(&f.root, "repository-root", "", "where the paths of Flux's objects start; by default the nearest directory with a .git, or else the working directory")
	flags.StringArrayVar(&f.excluded, "exclude", nil, "skip the files that match this pattern, written as in .gitignore; may be repeated")
	flags.StringArrayVar(&f.variables, "substitute", nil, "with -k, set a postBuild variable, as NAME=VALUE; may be repeated")
	flags.BoolVar(&f.fetch, "fetch", false, "download charts and remote kustomize bases")
	flags.StringVar(&f.install.Name, "release", "", "judge a Helm install or upgrade of --chart under this name")
	flags.StringArrayVar(&f.install.ValuesFiles, "values", nil, "with --release, a file of values; may be repeated")
	flags.StringArrayVar(&f.install.Set, "set", nil, "with --release, set values as Helm does; may be repeated")
}

func (c *checkCommand) validateInput() error {
	given := 0
	for _, is := range []bool{len(c.files) > 0, c.kustomize != "", c.install.Name != ""} {
		if is {
			given++
		}
	}
	switch {
	case c.install.Name == "" && len(c.install.ValuesFiles)+len(c.install.Set) > 0:
		return errors.New("--values and --set go with --chart PATH --release NAME")
	case given > 1:
		return errors.New("give only one of -f, -k and --release")
	case given == 0 && !c.existing:
		return errors.New("nothing to check: give -f FILE, -f DIR, -f -, -k DIR, --chart with --release, or --existing")
	case c.existing && (c.kustomize != "" || c.install.Name != "" || c.fetch):
		return errors.New("--existing judges what is stored, so it takes no -k, --release or --fetch")
	case c.install.Name != "" && len(c.charts) != 1:
		return errors.New("--release needs one --chart")
	case c.kustomize == "" && len(c.variables) > 0:
		return errors.New("--substitute goes with -k")
	case c.fix && len(c.files) == 0 && !c.existing:
		return errors.New("--fix goes with -f: a base or a values file may serve more than what was checked")
	}
	return nil
}

// An input is what a check judges.
type input struct {
	bundle preflight.Bundle
	// gaps are the parts of a repository that are not in the bundle.
	gaps []gitops.Gap
	// local is set when the bundle has what a Review cannot carry to the server.
	local bool
}

func (c *checkCommand) readInput(ctx context.Context) (*input, error) {
	in := &input{bundle: preflight.Bundle{Namespace: c.namespace(), Supplied: preflight.Supplied{ShowRendered: c.showRendered}}, local: c.fetch || c.showRendered}
	var output *gitops.Output
	var err error
	switch {
	case c.install.Name != "":
		return in, c.readInstall(&in.bundle)
	case c.kustomize != "":
		if output, err = c.buildRepository(ctx); len(c.excluded) == 0 {
			c.repository = output
		}
	default:
		output, err = c.readFiles()
	}
	if err != nil {
		return nil, err
	}
	if len(output.Strays) > 0 {
		c.warn("skipped, as no manifests: %s", text.List(output.Strays, mostFilesNamed))
	}
	if len(output.Objects)+len(output.Gaps) == 0 && !c.existing {
		return nil, errors.New("nothing to check: the input has no objects")
	}
	in.bundle.Objects, in.gaps = output.Objects, output.Gaps
	if c.fetch || c.kustomize != "" {
		var client *download.Client
		if c.fetch {
			client = download.New(ctx, c.chartCache())
		}
		in.bundle.Charts, in.bundle.Awaited = output.Charts(ctx, in.bundle.Namespace, client), output.Awaited
	}
	for _, gap := range in.gaps {
		if !gap.Intended {
			in.bundle.Unread = append(in.bundle.Unread, gap.Kind+" "+gap.Name)
		}
	}
	// A Review sees one namespace, and a chart may install what the others need.
	in.local = in.local || len(in.bundle.Charts)+len(in.bundle.Unread) > 0
	return in, ctx.Err()
}

func (c *checkCommand) chartCache() string {
	if *c.kube.CacheDir == "" {
		return ""
	}
	return filepath.Join(*c.kube.CacheDir, "headroom", "charts")
}

func (c *checkCommand) readInstall(bundle *preflight.Bundle) error {
	c.install.Namespace = bundle.Namespace
	release, err := c.install.Release(c.In)
	if err != nil {
		return err
	}
	loaded, err := chart.LoadPath(c.charts[0])
	if err != nil {
		return fmt.Errorf("--chart %s: %w", c.charts[0], err)
	}
	bundle.Objects = []*manifest.Object{release}
	bundle.Charts = map[types.NamespacedName]preflight.SuppliedChart{{Namespace: bundle.Namespace, Name: c.install.Name}: {Chart: loaded, WithoutFlux: true}}
	return nil
}

func (c *checkCommand) buildRepository(ctx context.Context) (*gitops.Output, error) {
	options := gitops.Options{Namespace: c.namespace(), Fetch: c.fetch}
	var err error
	if options.Variables, err = gitops.ParseVariables(c.variables); err != nil {
		return nil, fmt.Errorf("--substitute: %w", err)
	}
	repository, err := gitops.Open(c.kustomize, c.root, c.excluded)
	if err != nil {
		return nil, err
	}
	if options.Cluster, err = c.clusterReader(); err != nil {
		return nil, err
	}
	return repository.Build(ctx, options)
}

func (c *checkCommand) readFiles() (*gitops.Output, error) {
	files := manifest.Files{Stdin: c.In, Excludes: func(path, below string) bool { return gitops.Exclusions(c.excluded).Match(false, path, below) }}
	objects, err := files.Read(c.files)
	if len(files.Kustomizations) > 0 {
		outermost := slices.MinFunc(files.Kustomizations, func(a, b string) int {
			return strings.Count(a, string(filepath.Separator)) - strings.Count(b, string(filepath.Separator))
		})
		c.warn("%s has a kustomization, which -f does not apply: use -k %s", outermost, outermost)
	}
	if err != nil {
		return nil, err
	}
	var repository *gitops.Repository
	var reader cluster.Reader
	if c.fetch {
		dir := c.files[0]
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			dir = filepath.Dir(dir)
		}
		if repository, err = gitops.Open(dir, c.root, nil); err != nil {
			return nil, err
		}
		if reader, err = c.clusterReader(); err != nil {
			return nil, err
		}
	}
	output := gitops.Flat(objects, c.namespace(), repository, reader)
	output.Strays = files.Strays
	return output, nil
}

func (c *checkCommand) clusterReader() (cluster.Reader, error) {
	if c.snapshot != "" {
		return c.savedCluster()
	}
	config, err := c.restConfig()
	if err != nil {
		return nil, err
	}
	return live.Connect(config)
}

// withGaps adds a result for each part that was not judged, so that none passes in silence.
func (in *input) withGaps(report *v1alpha1.Report) *v1alpha1.Report {
	first := len(report.Results)
	for _, gap := range in.gaps {
		at := first + slices.IndexFunc(report.Results[first:], func(r v1alpha1.Result) bool {
			return r.Kind == gap.Kind && r.Namespace == gap.Namespace && r.Name == gap.Name
		})
		if at < first {
			at, report.Results = len(report.Results), append(report.Results, v1alpha1.Result{
				Kind: gap.Kind, Namespace: gap.Namespace, Name: gap.Name, Verdict: v1alpha1.VerdictAllow, Footprint: map[string]string{}, Findings: []v1alpha1.Finding{},
			})
		}
		result, subject := &report.Results[at], strings.TrimSpace(gap.Kind+" "+gap.Name)
		if gap.Intended {
			result.Notes = append(result.Notes, subject+" "+gap.Cause+" and was left out.")
			continue
		}
		result.Verdict, report.Verdict = v1alpha1.VerdictWarn, report.Verdict.Worse(v1alpha1.VerdictWarn)
		result.Findings = append(result.Findings, v1alpha1.Finding{
			Reason: string(reason.Unchecked), Code: reason.SourceUnavailable.String(), Severity: v1alpha1.SeverityWarn, File: gap.File, Line: gap.Line,
			Message: text.OneLine(subject + " was not fully checked: " + gap.Cause + "."),
		})
	}
	slices.SortStableFunc(report.Results, func(a, b v1alpha1.Result) int { return cmp.Compare(a.Namespace, b.Namespace) })
	return report
}

// locateNotCounted finds a result's release, or else the first of its manifests that no rule counts.
func (c *checkCommand) locateNotCounted(result v1alpha1.Result) (file string, line int) {
	for _, object := range c.judged {
		named := object.String() == result.Kind+"/"+result.Name || (result.Kind == "Bundle" && object.String() == result.NotCounted[0])
		if named && object.Origin != nil && cmp.Or(object.Meta.Namespace, c.namespace()) == result.Namespace {
			return object.Origin.Locate(nil)
		}
	}
	return "", 0
}

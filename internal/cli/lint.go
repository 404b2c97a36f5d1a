package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/cli/lint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/render/worker"
	"github.com/headroom-k8s/headroom/internal/terminal"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

const maxLintNodes = 100

type lintFlags struct {
	cpu, memory, definition, values, name, output string
	nodes                                         int
	charts, skip                                  []string
	strict                                        bool
}

func newLint(s *session) *cobra.Command {
	var f lintFlags
	command := &cobra.Command{
		Use:   "lint CHART",
		Short: "Check that a chart's defaults fit a small cluster and that it explains its failures",
		Long: "Check a chart, as a directory or an archive, against the conventions for application charts. No cluster is needed.\n\n" +
			"Exit status: 0; 1 on an error, or with --strict on a warning; 2 for unusable input.",
		Example: "  kubectl headroom lint ./redis\n  kubectl headroom lint ./redis --definition redis.yaml --nodes 3 --memory 8Gi --strict",
		Args:    cobra.ExactArgs(1),
		RunE:    func(command *cobra.Command, args []string) error { return f.run(command, s, args[0]) },
	}
	flags := command.Flags()
	flags.StringVar(&f.cpu, "cpu", "1", "Allocatable CPU of each node of the small cluster")
	flags.StringVar(&f.memory, "memory", "4Gi", "Allocatable memory of each node of the small cluster")
	flags.IntVar(&f.nodes, "nodes", 1, "Number of nodes in the small cluster")
	flags.StringVar(&f.definition, "definition", "", "File or directory with the chart's ApplicationDefinition, whose requirements are checked too")
	flags.StringVar(&f.values, "values", "", "YAML file with the values that have no default")
	flags.StringVar(&f.name, "name", "", "Name of the application, for a chart that demands a certain one")
	flags.StringArrayVar(&f.charts, "chart", nil, "Chart of a nested release, as DIR, TGZ or NAME=PATH; may be repeated")
	flags.StringSliceVar(&f.skip, "skip", nil, "Rules to leave out, of "+text.List(lintRules(), len(lint.Rules)))
	flags.BoolVar(&f.strict, "strict", false, "Fail on warnings too")
	flags.StringVarP(&f.output, "output", "o", "text", "Output format: text or json")
	_ = command.RegisterFlagCompletionFunc("skip", cobra.FixedCompletions(lintRules(), cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func lintRules() []string {
	names := make([]string, len(lint.Rules))
	for i, rule := range lint.Rules {
		names[i] = string(rule)
	}
	return names
}

func (f *lintFlags) run(command *cobra.Command, s *session, path string) error {
	if f.output != "text" && f.output != "json" {
		return fmt.Errorf("--output must be text or json, not %q", f.output)
	}
	options, err := f.options(s)
	if err != nil {
		return err
	}
	chart, err := chart.LoadPath(path)
	if err != nil {
		return err
	}
	pool := worker.NewPool(worker.Options{})
	defer pool.Close()
	report, err := lint.Check(command.Context(), pool, chart, options)
	if err != nil {
		return err
	}
	if f.output == "json" {
		err = terminal.WriteJSON(s.Out, report)
	} else {
		err = report.WriteText(s.Out)
	}
	if err == nil && (report.Count(lint.Error) > 0 || (f.strict && len(report.Findings) > 0)) {
		return errFinding
	}
	return err
}

func (f *lintFlags) options(s *session) (options lint.Options, err error) {
	options.Name, options.Namespace = f.name, *s.kube.Namespace
	if options.Cluster, err = f.cluster(); err != nil {
		return options, err
	}
	for _, name := range f.skip {
		if !slices.Contains(lintRules(), name) {
			return options, fmt.Errorf("--skip: no rule is named %q; the rules are %s", name, text.List(lintRules(), len(lint.Rules)))
		}
		options.Skip = append(options.Skip, lint.Rule(name))
	}
	if f.definition != "" {
		if options.Definitions, err = manifest.Read([]string{f.definition}, s.In); err != nil {
			return options, err
		}
		if len(options.Definitions) == 0 {
			return options, fmt.Errorf("%s holds no objects", f.definition)
		}
	}
	if f.values != "" {
		data, err := os.ReadFile(f.values)
		if err != nil {
			return options, err
		}
		if options.Values, err = values.ParseYAML(data); err != nil {
			return options, fmt.Errorf("%s %w", f.values, err)
		}
	}
	options.Nested, err = loadLocalCharts(f.charts)
	return options, err
}

func (f *lintFlags) cluster() (lint.Cluster, error) {
	var problems []error
	amount := func(flag, value string, least resource.Quantity) resource.Quantity {
		parsed, ok := quantity.Parse(value)
		if !ok || parsed.Cmp(least) < 0 {
			problems = append(problems, fmt.Errorf("--%s must be a quantity of at least %s, not %q", flag, &least, value))
		}
		return parsed
	}
	cluster := lint.Cluster{Nodes: f.nodes, CPU: amount("cpu", f.cpu, resource.MustParse("1m")), Memory: amount("memory", f.memory, resource.MustParse("1Mi"))}
	if f.nodes < 1 || f.nodes > maxLintNodes {
		problems = append(problems, fmt.Errorf("--nodes must be from 1 to %d, not %d", maxLintNodes, f.nodes))
	}
	return cluster, errors.Join(problems...)
}

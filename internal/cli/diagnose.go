package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cli/printer"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/cluster/live"
	"github.com/headroom-k8s/headroom/internal/diagnose"
)

const logTimeout = 5 * time.Second

type diagnoseCommand struct {
	*session
	snapshot, now, format string
	all, watch, wait      bool
	timeout               time.Duration
	tail                  int64
	options               diagnose.Options

	reader cluster.Reader
	// pods is nil for a snapshot, which holds no logs.
	pods   corev1client.PodsGetter
	target *diagnose.Target
}

func newDiagnose(s *session) *cobra.Command {
	c := &diagnoseCommand{session: s}
	command := &cobra.Command{
		Use:   "diagnose [KIND/NAME | KIND NAME]",
		Short: "Say why an application is not running, and what unblocks it",
		Long: `Diagnose walks from an application down to its pods, claims and nodes, and names the root cause.
KIND is an application's kind, plural or short name, or helmrelease. With no name, it lists every application.

Exit status: 0 when there is no cause; 1 when there is one; 2 for unusable input or no answer.
With --wait: 0 once it is Ready; 1 when its cause cannot clear by itself, or at the timeout.`,
		Example: `  kubectl headroom diagnose postgres/db -n tenant-a
  kubectl headroom diagnose postgres db -n tenant-a --watch
  kubectl apply -f db.yaml && kubectl headroom diagnose postgres/db -n tenant-a --wait
  kubectl headroom diagnose -A
  kubectl headroom diagnose helmrelease/web -n shop --cluster snapshot.json -o json`,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("timeout") && !c.wait {
				return errors.New("--timeout limits --wait, which is not given")
			}
			return c.run(command.Context(), args)
		},
	}
	flags := command.Flags()
	flags.BoolVarP(&c.all, "all-namespaces", "A", false, "list the applications of every namespace")
	flags.StringVar(&c.snapshot, "cluster", "", "diagnose offline, from this snapshot or file of plain objects")
	flags.StringVar(&c.now, "now", "", "judge ages as of this RFC 3339 time (default: the present, or when the snapshot was written)")
	flags.BoolVarP(&c.watch, "watch", "w", false, "keep looking, and print again whenever the answer changes")
	flags.BoolVar(&c.wait, "wait", false, "wait until it is Ready, or has a cause that cannot clear by itself")
	flags.DurationVar(&c.timeout, "timeout", defaultWaitTimeout, "how long --wait waits")
	flags.Int64Var(&c.tail, "tail", 20, "lines to show of a failing container's log; 0 shows none")
	flags.DurationVar(&c.options.StuckAfter, "stuck-after", diagnose.DefaultStuckAfter, "how long an application may not work before it counts as stuck")
	flags.StringVarP(&c.format, "output", "o", printer.Formats[0], "one of "+strings.Join(printer.Formats, ", "))
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(printer.Formats, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (c *diagnoseCommand) run(ctx context.Context, args []string) error {
	if err := c.parse(args); err != nil {
		return err
	}
	out, err := printer.New(c.format, printer.WantsColour(c.Out))
	if err != nil {
		return fmt.Errorf("--output: %w", err)
	}
	if err := c.connect(); err != nil {
		return err
	}
	c.options.KubectlFlags = c.connectionFlags()
	found, err := c.diagnose(ctx)
	if err != nil {
		return err
	}
	if c.wait {
		return c.await(ctx, out, found)
	}
	if err := c.print(ctx, out, found); err != nil {
		return err
	}
	if c.watch {
		if found, err = c.watchChanges(ctx, out, found); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(found, func(status v1alpha1.DiagnosisStatus) bool { return len(status.Causes) > 0 }) {
		return errFinding
	}
	return nil
}

func (c *diagnoseCommand) parse(args []string) error {
	if len(args) == 1 {
		args = strings.Split(args[0], "/")
	}
	switch {
	case len(args) > 0 && (len(args) != 2 || slices.Contains(args, "") || strings.Contains(args[0]+args[1], "/")):
		return errors.New("name one application as KIND/NAME or KIND NAME, or none to list them all")
	case len(args) > 0 && c.all:
		return errors.New("-A lists every application: to diagnose one, give its namespace with -n")
	case c.watch && (c.snapshot != "" || c.now != ""):
		return errors.New("--watch follows a live cluster, so it takes neither --cluster nor --now")
	case c.wait && (c.snapshot != "" || c.now != "" || c.watch):
		return errors.New("--wait follows a live cluster, so it takes none of --cluster, --now and --watch")
	case c.timeout <= 0:
		return errors.New("--timeout must be above 0")
	case c.tail < 0:
		return errors.New("--tail must not be negative")
	case c.options.StuckAfter <= 0:
		return errors.New("--stuck-after must be above 0")
	case len(args) > 0:
		c.target = &diagnose.Target{Kind: args[0], Namespace: c.namespace(), Name: args[1]}
	}
	if c.now == "" {
		return nil
	}
	var err error
	if c.options.Now, err = time.Parse(time.RFC3339, c.now); err != nil {
		return fmt.Errorf("--now: %q is not an RFC 3339 time such as 2026-01-10T10:28:00Z", c.now)
	}
	return nil
}

func (c *diagnoseCommand) connect() error {
	if c.snapshot != "" {
		saved, err := c.openSnapshot(c.snapshot)
		if err != nil {
			return err
		}
		c.reader = saved
		if file, err := os.Stat(c.snapshot); err == nil && c.now == "" {
			// A copy is newer than its snapshot's own time, and a file of plain objects has no other.
			c.options.Now = slices.MinFunc([]time.Time{saved.Now(), file.ModTime()}, time.Time.Compare)
		}
		return nil
	}
	config, err := c.restConfig()
	if err != nil {
		return err
	}
	if c.reader, err = live.Connect(config); err != nil {
		return err
	}
	c.pods, err = corev1client.NewForConfig(config)
	return err
}

func (c *diagnoseCommand) diagnose(ctx context.Context) ([]v1alpha1.DiagnosisStatus, error) {
	if c.target != nil {
		status, err := diagnose.One(ctx, c.reader, *c.target, c.options)
		if err != nil {
			return nil, err
		}
		return []v1alpha1.DiagnosisStatus{*status}, nil
	}
	if c.all {
		return diagnose.All(ctx, c.reader, "", c.options)
	}
	found, err := diagnose.All(ctx, c.reader, c.namespace(), c.options)
	if err == nil && len(found) == 0 {
		err = missingNamespace(ctx, c.reader, c.namespace())
	}
	return found, err
}

// missingNamespace keeps a mistyped namespace from passing for a healthy one. It returns nil when the
// namespace exists, or when the reader may not find out.
func missingNamespace(ctx context.Context, reader cluster.Reader, name string) error {
	namespace, err := reader.Get(ctx, cluster.NamespaceKind, "", name)
	absent := namespace == nil && err == nil
	saved, offline := reader.(*cluster.Snapshot)
	if !offline {
		if absent {
			return fmt.Errorf("namespace %s does not exist", name)
		}
		return nil
	}
	if only := saved.Header().OnlyNamespace; only != "" && only != name {
		return fmt.Errorf("the snapshot covers namespace %s, not %s", only, name)
	}
	// A file of plain objects often leaves out the Namespaces that they are in.
	if absent && !slices.ContainsFunc(saved.Kinds(), func(kind schema.GroupKind) bool {
		objects, _ := saved.List(ctx, kind, name)
		return len(objects) > 0 && objects[0].Meta.Namespace == name
	}) {
		return fmt.Errorf("the snapshot has no namespace %s", name)
	}
	return nil
}

func (c *diagnoseCommand) print(ctx context.Context, out *printer.Printer, found []v1alpha1.DiagnosisStatus) error {
	now := c.options.Now
	if now.IsZero() {
		now = time.Now()
	}
	if c.target == nil {
		return out.Table(c.Out, found, c.all, now)
	}
	status := found[0].DeepCopy()
	c.addLog(ctx, status)
	return out.One(c.Out, status, now)
}

// addLog fetches the end of the log of the container that the first cause names.
func (c *diagnoseCommand) addLog(ctx context.Context, status *v1alpha1.DiagnosisStatus) {
	if c.pods == nil || c.tail == 0 || len(status.Causes) == 0 || status.Causes[0].Container == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	container := status.Causes[0].Container
	var err error
	if container.Log, err = diagnose.TailLog(ctx, c.pods, *container, c.tail); err != nil {
		status.Notes = append(status.Notes, "C"+strings.TrimPrefix(err.Error(), "c"))
	}
}

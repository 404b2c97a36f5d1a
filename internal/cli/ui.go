package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cli/checker"
	"github.com/headroom-k8s/headroom/internal/cli/web"
	"github.com/headroom-k8s/headroom/internal/cluster/live"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/terminal"
)

const pageLogLines = 100

type uiCommand struct {
	*session
	snapshot string
	charts   []string
	port     uint16
	open     bool
}

func newUI(s *session) *cobra.Command {
	c := &uiCommand{session: s}
	command := &cobra.Command{
		Use:   "ui",
		Short: "Show what is stuck, and what would fit, in a browser",
		Long:  "Ui serves a page on 127.0.0.1 until it is interrupted. It reads with your own rights, and changes nothing.",
		Example: `  kubectl headroom ui
  kubectl headroom ui --cluster snapshot.json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	flags := command.Flags()
	flags.StringVar(&c.snapshot, "cluster", "", "show this snapshot instead of a live cluster")
	flags.StringArrayVar(&c.charts, "chart", nil, "with --cluster, use a local chart, as DIR, TGZ or KIND=PATH; may be repeated")
	flags.Uint16Var(&c.port, "port", 0, "the port to listen on; 0 takes any free one")
	flags.BoolVar(&c.open, "open", true, "open the page in a browser, when run from a terminal")
	return command
}

func (c *uiCommand) run(ctx context.Context) error {
	shown := &web.Cluster{Namespace: c.namespace(), AllNamespaces: *c.kube.Namespace == "", KubectlFlags: c.connectionFlags()}
	if c.snapshot == "" {
		if err := c.showLive(shown); err != nil {
			return err
		}
		return c.serve(ctx, shown)
	}
	charts, err := loadLocalCharts(c.charts)
	if err != nil {
		return err
	}
	saved, err := c.openSnapshot(c.snapshot)
	if err != nil {
		return err
	}
	local := checker.NewLocal(saved, checker.Options{Charts: charts})
	defer local.Close()
	shown.Name, shown.Snapshot, shown.Reader, shown.Now, shown.Check = filepath.Base(c.snapshot), true, saved, saved.Now, local.Check
	shown.Capacity = local.Capacity
	return c.serve(ctx, shown)
}

func (c *uiCommand) showLive(shown *web.Cluster) error {
	if len(c.charts) > 0 {
		return errors.New("--chart goes with --cluster: a live cluster judges with its own charts")
	}
	config, err := c.restConfig()
	if err != nil {
		return err
	}
	reader, readerErr := live.Connect(config)
	reviews, checkerErr := checker.NewLive(config)
	pods, podsErr := corev1client.NewForConfig(config)
	served, servedErr := discovery.NewDiscoveryClientForConfig(config)
	if err := cmp.Or(readerErr, checkerErr, podsErr, servedErr); err != nil {
		return err
	}
	if _, err := served.ServerVersion(); err != nil {
		return fmt.Errorf("no answer from the cluster: %w", err)
	}
	kubeconfig, _ := c.kube.ToRawKubeConfigLoader().RawConfig()
	shown.Name = cmp.Or(*c.kube.Context, kubeconfig.CurrentContext, config.Host)
	shown.Reader, shown.Now, shown.Check, shown.Capacity = reader, time.Now, reviews.Check, reviews.Capacity
	shown.DiscoverKinds = func() ([]string, error) { return servedApplicationKinds(served) }
	shown.TailLog = func(ctx context.Context, container v1alpha1.ContainerRef) (string, error) {
		return diagnose.TailLog(ctx, pods, container, pageLogLines)
	}
	return nil
}

func servedApplicationKinds(served *discovery.DiscoveryClient) ([]string, error) {
	list, err := served.ServerResourcesForGroupVersion(application.APIVersion)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var kinds []string
	for _, resource := range list.APIResources {
		if !strings.Contains(resource.Name, "/") {
			kinds = append(kinds, resource.Kind)
		}
	}
	return kinds, nil
}

func (c *uiCommand) serve(ctx context.Context, shown *web.Cluster) error {
	server, err := web.Listen(shown, int(c.port))
	if err != nil {
		return fmt.Errorf("--port: %w", err)
	}
	_, _ = fmt.Fprintln(c.Out, server.URL())
	_, _ = fmt.Fprintf(c.ErrOut, "Showing %s at that address. Ctrl-C stops it.\n", shown.Name)
	if c.open && terminal.IsTerminal(c.Out) {
		go openBrowser(server.URL())
	}
	return server.Serve(ctx)
}

// openBrowser ignores failures, since the address is also printed.
func openBrowser(address string) {
	switch {
	case runtime.GOOS == "darwin":
		_ = exec.Command("open", address).Run()
	case runtime.GOOS == "windows":
		_ = exec.Command("rundll32", "url.dll,FileProtocolHandler", address).Run()
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "":
		_ = exec.Command("xdg-open", address).Run()
	}
}

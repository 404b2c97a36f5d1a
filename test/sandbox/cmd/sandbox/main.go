// Command sandbox runs a local control plane with the example catalogue and Headroom, until it is
// interrupted or, with -demo, until the demo has played.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

const (
	tenantName  = "tenant-demo"
	tenantQuota = "limits.cpu=8,limits.memory=8Gi"
	lostQuorum  = "drbd.linbit.com/lost-quorum"
)

const scene = `Nodes:   12Gi, 8Gi, and 32Gi tainted ` + lostQuorum + `; no GPU
Tenant:  ` + tenantName + `, with a quota of 8 CPUs and 8Gi
Kinds:   VllmInference and Database, from examples/
`

type cluster struct {
	*sandbox.Sandbox
	tenant *sandbox.User
}

func main() {
	options := sandbox.Options{Examples: true}
	var install sandbox.HeadroomOptions
	demo := flag.Bool("demo", false, "play the demo and exit")
	flag.Func("set", "a value of Headroom's chart, as for helm --set; may be repeated", func(value string) error {
		install.Set = append(install.Set, value)
		return nil
	})
	options.Releases.Bind(flag.CommandLine)
	flag.Parse()
	if err := run(options, install, *demo); err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
}

func run(options sandbox.Options, install sandbox.HeadroomOptions, demo bool) error {
	fmt.Println("Starting etcd, Kubernetes and helm-controller on loopback...")
	sb, err := sandbox.Start(options)
	if err != nil {
		return err
	}
	defer sb.Stop()
	c := &cluster{Sandbox: sb}
	if err := c.furnish(install); err != nil {
		return err
	}
	fmt.Print("\n", scene)
	if demo {
		return c.playDemo()
	}
	fmt.Println("Compiling the plugin...")
	plugin, err := sandbox.Build("kubectl-headroom")
	if err != nil {
		return err
	}
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Printf(`Logs:    %s

In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:%s:$PATH
  kubectl apply -n %s -f examples/orders/vllm-16gi.yaml

For the tenant's rights alone, use KUBECONFIG=%s
Ctrl-C removes everything.
`, filepath.Join(sb.Dir, "logs"), sb.Kubeconfig, filepath.Dir(plugin), kubectlDir(), tenantName, c.tenant.Kubeconfig)
	<-interrupted.Done()
	return nil
}

func (c *cluster) furnish(install sandbox.HeadroomOptions) error {
	err := c.AddNodes(
		sandbox.Node("medium", "cpu=8,memory=12Gi"),
		sandbox.Node("small", "cpu=8,memory=8Gi"),
		sandbox.Node("large", "cpu=16,memory=32Gi", lostQuorum))
	if err != nil {
		return err
	}
	if c.tenant, err = c.AddTenant(tenantName, tenantQuota); err != nil {
		return err
	}
	fmt.Println("Compiling Headroom and installing its chart...")
	_, err = c.InstallHeadroom(install)
	return err
}

func kubectlDir() string {
	kubectl, _ := sandbox.Program("kubectl")
	return filepath.Dir(kubectl)
}

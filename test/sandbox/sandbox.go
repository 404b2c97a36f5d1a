// Package sandbox runs a real Kubernetes control plane on loopback, for tests and the demo.
//
// etcd, the API server, the controller manager, the scheduler and Flux's helm-controller are the
// real programs. The kubelet, the volume provisioner and Cozystack's API are fakes that run inside
// the calling process. With Options.RealNode, pods really run.
//
//	sb, err := sandbox.Start(sandbox.Options{Flux: true, Examples: true})
//	defer sb.Stop()
//	err = sb.AddNodes(sandbox.Node("a", "cpu=8,memory=16Gi"))
//	tenant, err := sb.AddTenant("tenant-a", "limits.memory=8Gi")
//	out := tenant.Kubectl(order, "apply", "-f", "-")
package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
	"github.com/headroom-k8s/headroom/test/sandbox/provisioner"
	"github.com/headroom-k8s/headroom/test/sandbox/standin"
)

// Options choose what runs. The zero value is the control plane with the fake kubelet and
// provisioner, and no node, StorageClass or CRD.
type Options struct {
	// Flux adds the platform's CRDs and tenant roles, helm-controller, the chart server and the
	// stand-in for Cozystack's API. InstallFlux does the same later.
	Flux bool
	// Examples adds Flux, the catalogue under examples/, and the StorageClasses local (default,
	// WaitForFirstConsumer) and replicated (Immediate, expandable).
	Examples bool
	// NoStandIn leaves apps.cozystack.io free for Cozystack's real API server.
	NoStandIn bool
	// Releases are the stand-in's --helmrelease-* flags. Zero fields keep Cozystack's defaults.
	Releases standin.Options
	// Audit records writes to applications, HelmReleases and Headroom's kinds. See AuditEvents.
	Audit bool
	// NoControllers leaves out the controller manager, the scheduler, the kubelet and the
	// provisioner, for callers that write every object and status themselves.
	NoControllers bool
	// RealNode puts one node with a real kubelet, containerd, kube-proxy and an image registry in place
	// of the fake kubelet and provisioner. It works only inside Isolate. The node uses no cgroups, so
	// CPU and memory limits are not enforced.
	RealNode bool
	// APIServerArgs are added to kube-apiserver's.
	APIServerArgs []string
}

// Sandbox is a running cluster. Its embedded User is the administrator.
type Sandbox struct {
	*User
	// Dir holds the certificates, kubeconfigs and logs. Stop removes it.
	Dir string
	// CA signs the API server's certificate and those of users.
	CA *Authority

	Kubelet     *kubelet.Kubelet
	Provisioner *provisioner.Provisioner
	// Charts is nil without Flux.
	Charts *ChartServer

	Etcd, APIServer, ControllerManager, Scheduler, HelmController *Process
	// RealKubelet is nil without Options.RealNode, and Kubelet and Provisioner are nil with it.
	RealKubelet *Process

	options    Options
	server     string
	supervisor *supervisor
	ctx        context.Context
	cancel     context.CancelFunc
	stop       sync.Once
}

// Scheme has Kubernetes' kinds, CRDs, HelmReleases and Headroom's kinds.
var Scheme = newScheme()

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	utilruntime.Must(helmv2.AddToScheme(scheme))
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	return scheme
}

var silenceLibraries = sync.OnceFunc(func() {
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
})

// Start returns once the cluster takes requests. If the calling process dies before Stop, even by
// SIGKILL, the programs are killed and the directory is removed all the same.
func Start(options Options) (*Sandbox, error) {
	silenceLibraries()
	dir, err := os.MkdirTemp("", "headroom-sandbox-")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Dir: dir, options: options}
	if s.supervisor, err = newSupervisor(dir); err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	if err := s.start(); err != nil {
		s.Stop()
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	return s, nil
}

func (s *Sandbox) start() error {
	if s.options.RealNode {
		if err := createNodeNetwork(); err != nil {
			return err
		}
	}
	if err := s.startAPIServer(); err != nil {
		return err
	}
	if !s.options.NoControllers {
		if err := s.startControllers(); err != nil {
			return err
		}
	}
	if s.options.Flux || s.options.Examples {
		if err := s.InstallFlux(); err != nil {
			return err
		}
	}
	if s.options.Examples {
		if err := s.InstallExamples(); err != nil {
			return err
		}
	}
	if s.options.NoControllers {
		return nil
	}
	if s.options.RealNode {
		if err := s.RealKubelet.AwaitReady(); err != nil {
			return err
		}
	}
	return s.awaitServiceAccount("default")
}

// Stop ends every program and removes the directory. With SANDBOX_LOGS set to a directory, the
// logs are copied there first.
func (s *Sandbox) Stop() {
	s.stop.Do(func() {
		s.cancel()
		if keep := os.Getenv("SANDBOX_LOGS"); keep != "" {
			s.keepPodLogs()
			_ = os.CopyFS(filepath.Join(keep, filepath.Base(s.Dir)), os.DirFS(s.path("logs")))
		}
		s.supervisor.close()
	})
}

// Context ends when the sandbox stops.
func (s *Sandbox) Context() context.Context { return s.ctx }

// host is the address at which pods, real or not, reach the sandbox's servers.
func (s *Sandbox) host() string {
	if s.options.RealNode {
		return RealNodeIP
	}
	return "127.0.0.1"
}

func (s *Sandbox) path(elements ...string) string {
	return filepath.Join(append([]string{s.Dir}, elements...)...)
}

package sandbox

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
	"github.com/headroom-k8s/headroom/test/sandbox/provisioner"
)

const masters = "system:masters"

// The node lifecycle controller is left out: without a real kubelet's heartbeats it would evict every pod.
const controllers = "cronjob,daemonset,deployment,replicaset,replicationcontroller,statefulset,job,ttl-after-finished," +
	"garbagecollector,podgc,namespace,serviceaccount,root-ca-cert-publisher,resourcequota,clusterrole-aggregation," +
	"persistentvolume-binder,pvc-protection,pv-protection,ephemeral-volume,disruption,endpointslice"

func (s *Sandbox) startAPIServer() error {
	s.CA = NewAuthority("sandbox")
	frontProxy := NewAuthority("front-proxy")
	err := errors.Join(
		s.CA.Write(s.path("ca")),
		s.CA.Serving(s.host(), "localhost", kubernetesService).Write(s.path("apiserver")),
		s.CA.Client("kube-apiserver", masters).Write(s.path("kubelet-client")),
		frontProxy.Write(s.path("front-proxy-ca")),
		frontProxy.Client("front-proxy").Write(s.path("front-proxy")),
		NewAuthority("service-accounts").Write(s.path("service-accounts")),
		os.WriteFile(s.path("audit-policy.yaml"), []byte(auditPolicy), 0o600),
	)
	if err != nil {
		return err
	}
	etcd, err := s.startEtcd()
	if err != nil {
		return err
	}
	port := FreePort()
	s.server = fmt.Sprintf("https://%s:%d", s.host(), port)
	if s.User, err = s.NewUser("admin", masters); err != nil {
		return err
	}
	if s.APIServer, err = s.newProgram("kube-apiserver", s.apiServerArgs(etcd, port)...); err != nil {
		return err
	}
	httpClient, err := rest.HTTPClientFor(s.Config)
	if err != nil {
		return err
	}
	s.APIServer.Ready = answers(httpClient, s.server+"/readyz")
	return s.APIServer.Start()
}

func (s *Sandbox) startEtcd() (url string, err error) {
	url, peer := "http://"+loopback(FreePort()), "http://"+loopback(FreePort())
	s.Etcd, err = s.newProgram("etcd", "--data-dir="+s.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
		"--quota-backend-bytes=8000000000")
	if err != nil {
		return "", err
	}
	s.Etcd.Ready = answers(probeClient, url+"/health")
	return url, s.Etcd.Start()
}

func (s *Sandbox) apiServerArgs(etcd string, port int) []string {
	args := []string{
		"--etcd-servers=" + etcd,
		"--bind-address=" + s.host(), "--advertise-address=" + s.host(), fmt.Sprint("--secure-port=", port),
		"--service-cluster-ip-range=" + serviceRange,
		"--tls-cert-file=" + s.path("apiserver.crt"), "--tls-private-key-file=" + s.path("apiserver.key"),
		"--client-ca-file=" + s.path("ca.crt"), "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + s.path("service-accounts.crt"),
		"--service-account-signing-key-file=" + s.path("service-accounts.key"),
		"--requestheader-client-ca-file=" + s.path("front-proxy-ca.crt"), "--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=" + s.path("front-proxy.crt"), "--proxy-client-key-file=" + s.path("front-proxy.key"),
		"--kubelet-preferred-address-types=InternalIP", "--allow-privileged",
		"--enable-priority-and-fairness=false", "--max-requests-inflight=2000", "--max-mutating-requests-inflight=1000",
		"--profiling=false",
	}
	if s.options.RealNode {
		args = append(args, "--kubelet-client-certificate="+s.path("kubelet-client.crt"), "--kubelet-client-key="+s.path("kubelet-client.key"))
	} else {
		// An endpoint may not be a loopback address.
		args = append(args, "--endpoint-reconciler-type=none")
	}
	if s.options.Audit {
		args = append(args, "--audit-policy-file="+s.path("audit-policy.yaml"), "--audit-log-path="+s.path("logs", "audit.log"))
	}
	return append(args, s.options.APIServerArgs...)
}

func (s *Sandbox) startControllers() error {
	args := []string{"--controllers=" + controllers, "--root-ca-file=" + s.path("ca.crt"), "--pvclaimbinder-sync-period=2s"}
	if s.options.RealNode {
		// The grace period keeps a busy machine from losing its only node.
		args = append(args, "--controllers=nodelifecycle", "--node-monitor-grace-period=120s")
	}
	var err error
	if s.ControllerManager, err = s.launchComponent("kube-controller-manager", args...); err != nil {
		return err
	}
	if s.Scheduler, err = s.launchComponent("kube-scheduler"); err != nil {
		return err
	}
	if s.options.RealNode {
		return s.launchRealNode()
	}
	serving := s.CA.Serving("127.0.0.1")
	certificate, err := tls.X509KeyPair(serving.Cert, serving.Key)
	if err != nil {
		return err
	}
	return s.runFakes("node", "system:node:sandbox", func(mgr manager.Manager) (err error) {
		if s.Kubelet, err = kubelet.Setup(mgr, certificate); err != nil {
			return err
		}
		s.Provisioner, err = provisioner.Setup(mgr)
		return err
	})
}

func (s *Sandbox) launchComponent(name string, args ...string) (*Process, error) {
	user, err := s.NewUser("system:"+name, masters)
	if err != nil {
		return nil, err
	}
	process, err := s.newProgram(name, append(args, "--kubeconfig="+user.Kubeconfig, "--leader-elect=false",
		"--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=2000")...)
	if err != nil {
		return nil, err
	}
	return process, process.Launch()
}

// runFakes runs controllers in this process, as a user of their own, until the sandbox stops.
func (s *Sandbox) runFakes(name, userName string, setup func(manager.Manager) error) error {
	user, err := s.NewUser(userName, masters)
	if err != nil {
		return err
	}
	log, err := os.Create(s.path("logs", name+".log"))
	if err != nil {
		return err
	}
	logger := funcr.New(func(_, line string) { _, _ = fmt.Fprintln(log, line) }, funcr.Options{LogTimestamp: true})
	mgr, err := manager.New(user.Config, manager.Options{
		Scheme:     Scheme,
		Logger:     logger,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		Controller: config.Controller{SkipNameValidation: ptr.To(true), MaxConcurrentReconciles: 4},
	})
	if err == nil {
		err = setup(mgr)
	}
	if err != nil {
		return errors.Join(err, log.Close())
	}
	go func() {
		defer log.Close()
		if err := mgr.Start(s.ctx); err != nil {
			logger.Error(err, "stopped")
		}
	}()
	return nil
}

// awaitServiceAccount waits until pods can be created in a namespace.
func (s *Sandbox) awaitServiceAccount(namespace string) error {
	return Poll(func() error {
		if !s.ControllerManager.Running() {
			return GiveUp(fmt.Errorf("the controller manager is not running:\n%s", s.ControllerManager.LogTail(10)))
		}
		return s.Client.Get(s.ctx, client.ObjectKey{Namespace: namespace, Name: "default"}, &corev1.ServiceAccount{})
	})
}

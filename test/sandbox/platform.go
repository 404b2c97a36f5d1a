package sandbox

import (
	"embed"
	"os"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/headroom-k8s/headroom/test/sandbox/standin"
)

// The users that write HelmReleases, named as in Cozystack.
const (
	FluxUser         = "system:serviceaccount:cozy-fluxcd:flux"
	CozystackAPIUser = "system:serviceaccount:cozy-system:cozystack-api"
)

//go:embed manifests
var manifests embed.FS

func embedded(name string) string {
	return string(infallible(manifests.ReadFile("manifests/" + name)))
}

// InstallFlux is Options.Flux, for a sandbox that started without it.
func (s *Sandbox) InstallFlux() error {
	if err := s.InstallPlatformCRDs(); err != nil {
		return err
	}
	var err error
	if s.Charts, err = newChartServer(s.ctx, s.host()); err != nil {
		return err
	}
	user, err := s.NewUser(FluxUser, masters)
	if err != nil {
		return err
	}
	health := loopback(FreePort())
	// A release that waits for a stuck pod holds a worker until it times out.
	s.HelmController, err = s.newProgram("helm-controller", "--concurrent=100", "--feature-gates=ExternalArtifact=true",
		"--metrics-addr=0", "--health-addr="+health, "--kube-api-qps=1000", "--kube-api-burst=2000",
		"--requeue-dependency=1s", "--min-retry-delay=200ms", "--max-retry-delay=3s", "--http-retry=0")
	if err != nil {
		return err
	}
	s.HelmController.Env = append(s.HelmController.Env, "KUBECONFIG="+user.Kubeconfig, "TMPDIR="+s.Dir)
	s.HelmController.Ready = answers(probeClient, "http://"+health+"/readyz")
	if err := s.HelmController.Start(); err != nil || s.options.NoStandIn {
		return err
	}
	return s.runFakes("stand-in", CozystackAPIUser, func(mgr manager.Manager) error {
		return standin.Setup(mgr, s.options.Releases)
	})
}

// InstallPlatformCRDs adds the CRDs of Flux and Cozystack, and Cozystack's tenant roles, without
// starting anything that acts on them.
func (s *Sandbox) InstallPlatformCRDs() error {
	if err := s.applyModuleCRD("github.com/fluxcd/helm-controller", "config/crd/bases/helm.toolkit.fluxcd.io_helmreleases.yaml"); err != nil {
		return err
	}
	if err := s.ApplyCRDs(embedded("crds.yaml")); err != nil {
		return err
	}
	return s.Apply(embedded("platform.yaml"))
}

func (s *Sandbox) applyModuleCRD(module, file string) error {
	path, err := moduleFile(module, file)
	if err != nil {
		return err
	}
	crd, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return s.ApplyCRDs(string(crd))
}

// ApplyCRDs applies CustomResourceDefinitions and waits until they are served.
func (s *Sandbox) ApplyCRDs(manifests string) error {
	crds, err := Decode(manifests)
	if err != nil {
		return err
	}
	if _, err := s.SubmitObjects(crds...); err != nil {
		return err
	}
	for _, crd := range crds {
		if err := s.AwaitCondition(crd.GetAPIVersion(), crd.GetKind(), "", crd.GetName(), "Established"); err != nil {
			return err
		}
	}
	return nil
}

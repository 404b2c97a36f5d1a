package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/cli-runtime/pkg/genericclioptions"
)

func TestAnEmptyKubeconfigNamesNoCluster(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	empty := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for server, want := range map[string]string{
		"":                        "no cluster is configured: set KUBECONFIG or --context, or give a snapshot with --cluster",
		"https://cluster.invalid": "<nil>",
	} {
		s := &session{kube: genericclioptions.NewConfigFlags(false)}
		s.kube.KubeConfig, s.kube.APIServer = &empty, &server
		if _, err := s.restConfig(); fmt.Sprint(err) != want {
			t.Errorf("--server %q: got %v, want %s", server, err, want)
		}
	}
}

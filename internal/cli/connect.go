package cli

import (
	"fmt"
	"os"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// namespace is -n, else the kubeconfig's, else "default".
func (s *session) namespace() string {
	if *s.kube.Namespace != "" {
		return *s.kube.Namespace
	}
	if namespace, _, err := s.kube.ToRawKubeConfigLoader().Namespace(); err == nil && namespace != "" {
		return namespace
	}
	return "default"
}

// openSnapshot reads the file that --cluster names.
func (s *session) openSnapshot(path string) (*cluster.Snapshot, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--cluster: %w", err)
	}
	objects, err := manifest.Parse(path, data)
	if err != nil {
		return nil, err
	}
	return cluster.NewSnapshot(objects)
}

package cli

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// namespace returns the value of -n, or else the kubeconfig's namespace, or else "default".
func (s *session) namespace() string {
	if *s.kube.Namespace != "" {
		return *s.kube.Namespace
	}
	if namespace, _, err := s.kube.ToRawKubeConfigLoader().Namespace(); err == nil && namespace != "" {
		return namespace
	}
	return "default"
}

// restConfig fails when no cluster is configured. kubectl would try localhost:8080, but in a pipeline
// that port is closed or belongs to another program.
func (s *session) restConfig() (*rest.Config, error) {
	config, err := s.kube.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	loaded, err := s.kube.ToRawKubeConfigLoader().RawConfig()
	chosen := loaded.Contexts[cmp.Or(*s.kube.Context, loaded.CurrentContext)] != nil
	if err == nil && !chosen && *s.kube.APIServer == "" && config.Host == clientcmd.ClusterDefaults.Server {
		return nil, errors.New("no cluster is configured: set KUBECONFIG or --context, or give a snapshot with --cluster")
	}
	return config, nil
}

// openSnapshot reads the file that --cluster names.
func (s *session) openSnapshot(path string) (*cluster.Snapshot, error) {
	objects, err := manifest.Read([]string{path}, s.In)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, &manifest.Error{File: path, Cause: "the snapshot has no objects"}
	}
	namespace, held := sync.OnceValue(s.namespace), cluster.ViewKinds()
	for i, object := range objects {
		// Only a file written by hand leaves the namespace out.
		if kind := object.GroupKind(); object.Meta.Namespace == "" && !cluster.ClusterScoped(kind) && slices.Contains(held, kind) {
			objects[i] = object.InNamespace(namespace())
		}
	}
	return cluster.NewSnapshot(objects)
}

// connectionFlags returns the flags that chose the cluster and the user, for the commands that a
// diagnosis suggests. Credentials are left out, since a diagnosis gets pasted into tickets.
func (s *session) connectionFlags() []string {
	var flags []string
	add := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				flags = append(flags, "--"+name+"="+value)
			}
		}
	}
	if path, err := filepath.Abs(*s.kube.KubeConfig); err == nil && *s.kube.KubeConfig != "" {
		add("kubeconfig", path)
	}
	add("context", *s.kube.Context)
	add("user", *s.kube.AuthInfoName)
	if !strings.Contains(*s.kube.APIServer, "@") {
		add("server", *s.kube.APIServer)
	}
	add("as", *s.kube.Impersonate)
	add("as-group", *s.kube.ImpersonateGroup...)
	return flags
}

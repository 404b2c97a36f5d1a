//go:build operators

package operators

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

// podRange is where the sandbox's kubelet takes pod addresses from.
const podRange = "10.244.0.0/16"

const storageClass = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: csi.sandbox.example, allowVolumeExpansion: true,
  metadata: {name: expandable, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`

var modules = map[string]string{
	"cnpg":     "github.com/cloudnative-pg/cloudnative-pg",
	"rabbitmq": "github.com/rabbitmq/cluster-operator/v2",
}

func copyCRDs(t *testing.T, dir string) {
	for name, module := range modules {
		sandbox.Must(t, sandbox.CopyModuleDir(module, "config/crd/bases", filepath.Join(dir, "crds", name)))
	}
}

// start runs both operators on a sandbox. It needs a network namespace of its own, because they
// listen on every address and CloudNativePG connects to its pods.
func start(t *testing.T, dir string) *sandbox.Sandbox {
	if output, err := exec.Command("ip", "route", "add", "local", podRange, "dev", "lo").CombinedOutput(); err != nil {
		t.Fatalf("routing pod addresses to loopback: %v\n%s", err, output)
	}
	sb, err := sandbox.Start(sandbox.Options{})
	sandbox.Must(t, err)
	t.Cleanup(sb.Stop)
	for i := range 4 {
		sandbox.Must(t, sb.AddNodes(sandbox.Node(fmt.Sprint("node-", i), "cpu=256,memory=1Ti,ephemeral-storage=10Ti")))
	}
	sandbox.Must(t, sb.Apply(storageClass))
	files, _ := filepath.Glob(filepath.Join(dir, "crds", "*", "*.yaml"))
	for _, file := range files {
		crd, err := os.ReadFile(file)
		sandbox.Must(t, err)
		sandbox.Must(t, sb.ApplyCRDs(string(crd)))
	}

	// CloudNativePG looks for its instance manager under the working directory, and only hashes it.
	t.Chdir(sb.Dir)
	sandbox.Must(t, os.Mkdir("operator", 0o700))
	sandbox.Must(t, os.WriteFile("operator/manager_"+runtime.GOARCH, nil, 0o600))
	launch(t, sb, "cnpg-operator", []string{"WEBHOOK_CERT_DIR=" + sb.Dir}, "controller", "--metrics-bind-address=0")
	launch(t, sb, "rabbitmq-operator", nil, "--metrics-bind-address=0")
	standInForInstances(t, sb)
	return sb
}

func launch(t *testing.T, sb *sandbox.Sandbox, name string, env []string, args ...string) {
	path, err := sandbox.Program(name)
	sandbox.Must(t, err)
	user, err := sb.NewUser(name, "system:masters")
	sandbox.Must(t, err)
	process := sb.NewProcess(name, path, args...)
	process.Env = append([]string{"KUBECONFIG=" + user.Kubeconfig, "OPERATOR_NAMESPACE=default"}, env...)
	sandbox.Must(t, process.Launch())
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s:\n%s", name, process.LogTail(15))
		}
	})
}

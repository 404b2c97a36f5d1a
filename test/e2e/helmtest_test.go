//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

// The fake kubelet runs no container, so the test runs the pod's command under the pod's ServiceAccount.
func TestHelmTestCommandPasses(t *testing.T) {
	t.Parallel()
	helm, err := sandbox.Program("helm")
	sandbox.Must(t, err)
	rendered := sb.Run(helm, "", "template", "headroom", filepath.Join(sandbox.Root(), "charts", "webhook"),
		"--namespace", sandbox.HeadroomNamespace, "--show-only", "templates/tests/review.yaml")
	sandbox.Must(t, rendered.Err())
	sandbox.Must(t, sb.Kubectl(rendered.Stdout, "apply", "-f", "-").Err())
	stored := sb.Kubectl("", "get", "pod", "headroom-test", "--namespace", sandbox.HeadroomNamespace, "--output", "yaml")
	sandbox.Must(t, stored.Err())
	var pod corev1.Pod
	sandbox.Must(t, yaml.Unmarshal([]byte(stored.Stdout), &pod))

	container, item, mount := pod.Spec.Containers[0], pod.Spec.Volumes[0].DownwardAPI.Items[0], t.TempDir()
	annotation := strings.Split(item.FieldRef.FieldPath, "'")[1]
	sandbox.Must(t, os.WriteFile(filepath.Join(mount, item.Path), []byte(pod.Annotations[annotation]), 0o600))
	args := slices.Clone(container.Args)
	for i := range args {
		args[i] = strings.Replace(args[i], container.VolumeMounts[0].MountPath+"/", mount+"/", 1)
	}
	account, err := sb.NewUser("system:serviceaccount:" + pod.Namespace + ":" + pod.Spec.ServiceAccountName)
	sandbox.Must(t, err)
	sandbox.Eventually(t, func() error { return account.Run(plugin, "", args...).Err() })
}

package diagnose_test

import (
	"testing"
)

func TestContainerStartFailed(t *testing.T) {
	config := func(said string) []string {
		return of(installing, deployment, newPod(onNode, waits("CreateContainerConfigError", said)))
	}
	check(t, []situation{
		{"Secret in env", config(`secret "creds" not found`), "SecretMissing: Container app in pod web-0 needs Secret creds, which does not exist."},
		{"key in env", config(`couldn't find key url in ConfigMap tenant-a/conf`), "ConfigKeyMissing: Container app in pod web-0 needs key url, which ConfigMap conf does not have."},
		{"root user", config("container has runAsNonRoot and image will run as root"), "StartFailed: Container app in pod web-0 cannot be started: container has runAsNonRoot and image will run as root."},
		{"a Secret that is about to be made", of(installing, deployment, podOf("web-0", "creationTimestamp: @-3s, labels: {app: web}", onNode, waits("CreateContainerConfigError", `secret "x" not found`))), ""},
	})
}

package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestImagePullFailed(t *testing.T) {
	backingOff := pod(onNode, waits("ImagePullBackOff", `Back-off pulling image "example.org/app:1"`))
	pulling := func(said string) []string {
		return of(installing, deployment, pod(onNode, waits("ErrImagePull", said)))
	}
	const lead = "Container app in pod web-0 cannot pull image example.org/app:1"
	check(t, []situation{
		{"denied", pulling("pull access denied, repository does not exist"),
			"PullDenied: " + lead + ", as the registry denied access: pull access denied, repository does not exist."},
		{"not found", pulling("example.org/app:1: not found"), "PullNotFound: " + lead + ", as it was not found: example.org/app:1: not found."},
		{"rate-limited", pulling("429 Too Many Requests"), "PullRateLimited: " + lead + ", as the registry is limiting pulls: 429 Too Many Requests."},
		{"unreachable", pulling("lookup x: no such host"), "PullUnreachable: " + lead + ", as the registry cannot be reached: lookup x: no such host."},
		{"the answer is in an old event only", of(installing, deployment, backingOff, Event("Pod/web-0", "Failed", `Failed to pull image "example.org/app:1": 401 Unauthorized`, "25m")),
			"PullDenied: " + lead + ", as the registry denied access: 401 Unauthorized."},
		{"the answer follows the back-off", of(installing, deployment, pod(onNode, waits("ImagePullBackOff", `Back-off pulling image "example.org/app:1": ErrImagePull: manifest unknown`))),
			"PullNotFound: " + lead + ", as it was not found: manifest unknown."},
		{"a layer that the node lost", pulling("failed to extract layer: blob not found"), "PullFailed: " + lead + ", as its node cannot unpack it: failed to extract layer: blob not found."},
		{"cut short", pulling("failed to copy: unexpected EOF"), "PullUnreachable: " + lead + ", as the transfer broke off: failed to copy: unexpected EOF."},
		{"no answer", of(installing, deployment, backingOff), "PullFailed: " + lead + "."},
		{"the image's name is not the registry's word", of(installing, deployment, pod("nodeName: n1, containers: [{name: app, image: r.io/tls-proxy:1}]", waits("ErrImagePull", "r.io/tls-proxy:1: not found"))),
			"PullNotFound: Container app in pod web-0 cannot pull image r.io/tls-proxy:1, as it was not found: r.io/tls-proxy:1: not found."},
		{"in an init container", of(installing, deployment, newPod("nodeName: n1, init"+"C"+container[1:], inInit(waits("InvalidImageName", "")))),
			"ImageNameInvalid: Init container app in pod web-0 cannot pull image example.org/app:1, as its name is not valid."},
	})
}

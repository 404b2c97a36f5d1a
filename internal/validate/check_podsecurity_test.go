package validate_test

import "testing"

func TestPodSecurity(t *testing.T) {
	baseline := namespace("a", "pod-security.kubernetes.io/enforce: baseline")
	hostPID, hostProbe := deployment("hostPID: true", ""), deployment("", "livenessProbe: {tcpSocket: {host: db, port: 1}}")
	const refused = "PodSecurityViolated: Deployment web would have its pods refused: namespace a enforces Pod Security level baseline, which they break (host namespaces). | host namespaces: hostPID=true | "
	const wayOut = "Change the pod to meet the level, or ask an administrator to lower pod-security.kubernetes.io/enforce on the namespace."
	run(t, []scenario{
		{name: "enforced", live: docs{baseline}, order: docs{hostPID}, want: "never " + refused + wayOut},
		{name: "only warned of", live: docs{namespace("a", "pod-security.kubernetes.io/warn: restricted")}, order: docs{hostPID}},
		{name: "no pods", live: docs{baseline}, order: docs{workload("Deployment", "web", "replicas: 0", "hostPID: true", "")}},
		{name: "no worse", live: docs{baseline, hostPID}, order: docs{hostPID}, want: "unproved " + refused + "It was so before this change | " + wayOut},
		{name: "the cluster is older than the rule", live: docs{baseline}, order: docs{hostProbe}, version: "v1.33.1"},
		{name: "so is the namespace's version", order: docs{hostProbe},
			live: docs{namespace("a", "pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: v1.30")}},
		{name: "root", order: docs{deployment("securityContext: {runAsNonRoot: true}", "securityContext: {runAsUser: 0}")}, want: `
never RunsAsRoot: Deployment web would never start: container app has runAsUser 0 under runAsNonRoot. | Give the container another user, or runAsNonRoot: false.`},
		{name: "root by its own leave", order: docs{deployment("securityContext: {runAsNonRoot: true}", "securityContext: {runAsUser: 0, runAsNonRoot: false}")}},
	})
}

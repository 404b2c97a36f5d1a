package diagnose

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// These are the errors of the kubelet, containerd, CRI-O and their OCI runtimes.

const startFix = "Correct the container's command, user or mounts."

// syncAdvice is for a kubelet that cannot read a Secret or ConfigMap, which says nothing of whether it exists.
var syncAdvice = advice{[]string{"failed to sync secret cache", "failed to sync configmap cache", "failed to fetch token"},
	"Ask an administrator whether the node's kubelet reaches the API server."}

var startAdvice = []advice{
	syncAdvice,
	{[]string{"no space left"}, "Ask an administrator to free space on the node."},
	{[]string{"non-numeric user"}, "Set runAsUser to the number of the image's user."},
	{[]string{"runasnonroot", "non-root policy"}, "Set runAsUser to a user other than 0, or turn off runAsNonRoot for this container."},
	{[]string{"executable file", "no command specified"}, "Give the container a command that its image has."},
	{[]string{"seccomp", "apparmor"}, "Name a profile that the node has, or ask an administrator to install this one."},
	{[]string{"subpath", "not a directory"}, "Correct the mount: its subPath must exist in the volume, and a file cannot replace a directory."},
	{[]string{"nvidia-container", "cdi device", "error running prestart hook"}, "Ask an administrator to check the node's device driver."},
	{[]string{"name is reserved", "is reserved for", "context deadline exceeded"}, "Ask an administrator to check the node's container runtime and disk."},
}

var exitAdvice = []advice{
	{[]string{"read-only file system"}, "Mount a volume, such as an emptyDir, where it writes."},
	{[]string{"bind: permission denied", "bind() to"}, "Have it listen on a free port above 1023."},
	{[]string{"permission denied", "operation not permitted"}, "Run it as a user who may do that, or set fsGroup so that it may write to its volumes."},
	{[]string{"address already in use"}, "Have it listen on a port that nothing else in the pod, or on its node's network, uses."},
	{[]string{"too many open files", "max_map_count", "max virtual memory areas"}, "Ask an administrator to raise that limit on the node."},
	{[]string{"does not support x86-64", "avx support", "illegal instruction"}, "Use an image for an older CPU, or ask an administrator for a node with a newer one."},
}

var sandboxAdvice = []advice{
	{[]string{"no runtime for", "runtime handler", "runtimehandler"}, "Name another RuntimeClass, or ask an administrator to configure its handler on the node."},
	{[]string{"sandbox image"}, "Ask an administrator to make the runtime's pause image available to the node."},
	{[]string{"sethostname", "fqdn"}, "Shorten the pod's host name."},
	{[]string{"sysctl", "/proc/sys/"}, "Correct or remove the sysctl in the pod's security context."},
	{[]string{"network-attachment-definition", "networkattachmentdefinition"}, "Create the NetworkAttachmentDefinition, or name one that exists."},
	{[]string{"no ip addresses available", "no ips available", "failed to assign an ip", "range is full", "noavailableaddress"}, "Ask an administrator for more pod addresses."},
}

// leastMemory is about what a runtime itself needs to start a process.
var leastMemory = resource.MustParse("6Mi")

// memoryTooLow recognises a start that failed because the runtime did not fit in the memory limit.
func memoryTooLow(subject, message string, limits corev1.ResourceList) *fault {
	limit, limited := limits[corev1.ResourceMemory]
	said := containsAny(message, "oom-killed", "memory limit too low", "too low; should be at least", "minimum memory limit")
	if !limited || !said && (limit.Cmp(leastMemory) > 0 || !containsAny(message, "oci runtime", "cgroup", "container create failed")) {
		return nil
	}
	f := &fault{code: reason.OOMKilled, rank: rankKilled, edit: true, fix: "Raise the memory limit.",
		headline: fmt.Sprintf("%s cannot start within its memory limit of %s%s", subject, limit.String(), because(message))}
	if limit.CmpInt64(1<<20) < 0 {
		f.fix = "Give the memory limit a unit such as Mi: a bare number is bytes, and m is thousandths of a byte."
	}
	return f
}

// architectureFix returns the fix for an image that is built for another architecture than its pod's node.
func architectureFix(x *explainer, pod *item) string {
	architecture := "its node's architecture"
	if node := x.nodes[pod.pod().Spec.NodeName]; node != nil {
		if name := cmp.Or(node.Labels[corev1.LabelArchStable], node.Status.NodeInfo.Architecture); name != "" {
			architecture += ", " + name
		}
	}
	return "Use an image that is built for " + architecture + ", or select nodes that the image is built for."
}

// processFix returns the fix for an error that a container or its runtime reported.
func processFix(x *explainer, pod *item, message string, table []advice, otherwise string) string {
	if containsAny(message, "exec format error") {
		return architectureFix(x, pod) + " A script needs a #! line."
	}
	return adviceFor(message, table, otherwise)
}

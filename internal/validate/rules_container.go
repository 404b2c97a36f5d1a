package validate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// podScope is what a container's rules need of its pod.
type podScope struct {
	spec                                   *corev1.PodSpec
	volumes, claims, containers, hostPorts seen
}

func (r *rules) container(path values.Path, c *corev1.Container, in podScope, isInit bool) {
	r.dnsLabel(path.Child("name"), c.Name)
	r.unique(in.containers, path.Child("name"), c.Name)
	r.requireIf(c.Image == "", path.Child("image"))
	if strings.TrimSpace(c.Image) != c.Image {
		r.invalid(path.Child("image"), c.Image, "may not start or end with a space").ofPods = r.object.Kind != "Pod"
	}
	oneOf(r, path.Child("imagePullPolicy"), c.ImagePullPolicy, "Always", "IfNotPresent", "Never")
	oneOf(r, path.Child("terminationMessagePolicy"), c.TerminationMessagePolicy, "File", "FallbackToLogsOnError")
	r.containerPorts(path.Child("ports"), c.Ports, in, isInit)
	r.environment(path, c)
	r.mounts(path, c, in)
	r.resources(path.Child("resources"), &c.Resources)
	for i, claim := range c.Resources.Claims {
		if !in.claims[claim.Name] {
			r.invalid(path.Child("resources", "claims").Index(i).Child("name"), claim.Name, "is not among the pod's resourceClaims")
		}
	}
	if c.Lifecycle != nil && c.Lifecycle.PreStop != nil && c.Lifecycle.PreStop.Sleep != nil {
		grace := ptr.Deref(in.spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		if seconds := c.Lifecycle.PreStop.Sleep.Seconds; seconds > max(grace, 1) {
			r.invalid(path.Child("lifecycle", "preStop", "sleep", "seconds"), fmt.Sprint(seconds), fmt.Sprintf("may not be above terminationGracePeriodSeconds (%d)", grace))
		}
	}
	if security, at := c.SecurityContext, path.Child("securityContext"); security != nil {
		r.identity(at, security.RunAsUser, security.RunAsGroup, security.SeccompProfile)
		r.refuseIf(ptr.Deref(security.Privileged, false) && !ptr.Deref(security.AllowPrivilegeEscalation, true),
			at.Child("allowPrivilegeEscalation"), "may not be false in a privileged container")
	}
	r.probes(path, c, isInit && ptr.Deref(c.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways)
}

func (r *rules) containerPorts(path values.Path, ports []corev1.ContainerPort, in podScope, isInit bool) {
	names, numbers := seen{}, seen{}
	for i, port := range ports {
		at, protocol := path.Index(i), cmp.Or(port.Protocol, corev1.ProtocolTCP)
		r.optional((*rules).portName, at.Child("name"), port.Name)
		r.unique(names, at.Child("name"), port.Name)
		r.port(at.Child("containerPort"), port.ContainerPort)
		r.uniqueWhenApplied(numbers, at.Child("containerPort"), fmt.Sprint(port.ContainerPort, "/", protocol))
		r.protocol(at.Child("protocol"), string(protocol))
		if port.HostPort != 0 {
			r.port(at.Child("hostPort"), port.HostPort)
			r.unique(in.hostPorts, at.Child("hostPort"), strings.TrimSpace(fmt.Sprintf("%s %d/%s", port.HostIP, port.HostPort, protocol)))
			r.refuseIf(in.spec.HostNetwork && !isInit && port.HostPort != port.ContainerPort, at.Child("hostPort"), "must equal containerPort with hostNetwork")
		}
	}
}

func (r *rules) environment(path values.Path, c *corev1.Container) {
	names := seen{}
	for i, variable := range c.Env {
		at := path.Child("env").Index(i)
		r.variableName(at.Child("name"), variable.Name)
		r.uniqueWhenApplied(names, at.Child("name"), variable.Name)
		if variable.ValueFrom != nil {
			r.refuseIf(variable.Value != "", at.Child("valueFrom"), "may not be set together with value")
			r.variableSource(at.Child("valueFrom"), variable.ValueFrom)
		}
	}
	for i, source := range c.EnvFrom {
		at := path.Child("envFrom").Index(i)
		r.refuseIf((source.ConfigMapRef == nil) == (source.SecretRef == nil), at, "must have one of configMapRef and secretRef")
		// These names are validated as prefixes, which may end in a dash.
		if ref := source.ConfigMapRef; ref != nil && !strings.HasSuffix(ref.Name, "-") {
			r.subdomain(at.Child("configMapRef", "name"), ref.Name)
		}
		if ref := source.SecretRef; ref != nil && !strings.HasSuffix(ref.Name, "-") {
			r.subdomain(at.Child("secretRef", "name"), ref.Name)
		}
	}
}

// variableName allows more from Kubernetes 1.32, where RelaxedEnvironmentVariableValidation is on by default.
func (r *rules) variableName(path values.Path, name string) {
	if errors := validation.IsRelaxedEnvVarName(name); len(errors) > 0 {
		r.form(path, name, errors, len(name), "may have only printable ASCII characters other than =")
	} else if len(validation.IsEnvVarName(name)) > 0 {
		r.invalid(path, name, "may have only letters, digits, underscores, dashes and dots, and may not start with a digit").allowedFrom = 32
	}
}

func (r *rules) variableSource(path values.Path, source *corev1.EnvVarSource) {
	r.exactlyOne(countSet(source), path, "must have exactly one source")
	if ref, at := source.ConfigMapKeyRef, path.Child("configMapKeyRef"); ref != nil {
		r.subdomain(at.Child("name"), ref.Name)
		r.dataKey(at.Child("key"), ref.Key)
	}
	if ref, at := source.SecretKeyRef, path.Child("secretKeyRef"); ref != nil {
		r.subdomain(at.Child("name"), ref.Name)
		r.dataKey(at.Child("key"), ref.Key)
	}
	if ref := source.ResourceFieldRef; ref != nil && !strings.Contains(ref.Resource, corev1.ResourceHugePagesPrefix) {
		at := path.Child("resourceFieldRef", "resource")
		r.requireIf(ref.Resource == "", at)
		oneOf(r, at, ref.Resource, "limits.cpu", "limits.memory", "limits.ephemeral-storage", "requests.cpu", "requests.memory", "requests.ephemeral-storage")
	}
	// spec.host is an old name of spec.nodeName, and a subscript picks a label or an annotation.
	if ref, at := source.FieldRef, path.Child("fieldRef", "fieldPath"); ref != nil && ref.FieldPath != "spec.host" && !strings.HasSuffix(ref.FieldPath, "']") {
		r.requireIf(ref.FieldPath == "", at)
		oneOf(r, at, ref.FieldPath, "metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
			"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs")
	}
}

func (r *rules) volumeName(path values.Path, name string, in podScope) {
	if !in.volumes[name] {
		f := r.invalid(path, name, "names no volume of the pod")
		if f.remedy = "add the volume, or remove the mount"; len(in.volumes) > 0 {
			f.details = []string{"Its volumes are " + text.List(slices.Sorted(maps.Keys(in.volumes)), 5)}
		}
	}
}

func (r *rules) mounts(path values.Path, c *corev1.Container, in podScope) {
	for i, device := range c.VolumeDevices {
		r.volumeName(path.Child("volumeDevices").Index(i).Child("name"), device.Name, in)
	}
	paths, privileged := seen{}, c.SecurityContext != nil && ptr.Deref(c.SecurityContext.Privileged, false)
	for i, mount := range c.VolumeMounts {
		at, propagation := path.Child("volumeMounts").Index(i), ptr.Deref(mount.MountPropagation, "")
		r.volumeName(at.Child("name"), mount.Name, in)
		r.requireIf(mount.MountPath == "", at.Child("mountPath"))
		r.unique(paths, at.Child("mountPath"), mount.MountPath)
		r.relativePath(at.Child("subPath"), mount.SubPath)
		r.refuseIf(mount.SubPath != "" && mount.SubPathExpr != "", at.Child("subPathExpr"), "may not be set together with subPath")
		oneOf(r, at.Child("mountPropagation"), propagation, "None", "HostToContainer", "Bidirectional")
		r.refuseIf(propagation == corev1.MountPropagationBidirectional && !privileged, at.Child("mountPropagation"), "may be Bidirectional only in a privileged container")
	}
}

// resources leaves negative amounts and requests above their limits to the footprint, which reports them.
func (r *rules) resources(path values.Path, resources *corev1.ResourceRequirements) {
	for i, list := range []corev1.ResourceList{resources.Limits, resources.Requests} {
		side := path.Child([]string{"limits", "requests"}[i])
		for _, name := range slices.Sorted(maps.Keys(list)) {
			at, amount, hugePages := side.Child(string(name)), list[name], strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
			extended := strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
			if !strings.Contains(string(name), "/") && !hugePages {
				oneOf(r, side, name, "cpu", "memory", "ephemeral-storage")
			}
			if extended && amount.MilliValue()%1000 != 0 {
				r.invalid(at, amount.String(), "must be a whole number")
			}
			// A LimitRange may give a bare pod its limit before it is validated.
			if limit, limited := resources.Limits[name]; (extended || hugePages) && !limit.Equal(amount) && (limited || r.object.Kind != "Pod") {
				r.invalid(at, amount.String(), "needs an equal limit, since this resource cannot be overcommitted")
			}
		}
	}
}

func (r *rules) probes(path values.Path, c *corev1.Container, runsOnce bool) {
	const sidecarsOnly = "may not be set in an init container without restartPolicy: Always"
	for i, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe == nil {
			continue
		}
		at := path.Child([]string{"livenessProbe", "readinessProbe", "startupProbe"}[i])
		r.refuseIf(runsOnce, at, sidecarsOnly)
		r.refuseIf(probe == c.ReadinessProbe && probe.TerminationGracePeriodSeconds != nil, at.Child("terminationGracePeriodSeconds"), "may not be set in a readiness probe")
		r.handler(at, countSet(&probe.ProbeHandler), probe.Exec, probe.HTTPGet, probe.TCPSocket)
		if probe.GRPC != nil {
			r.port(at.Child("grpc", "port"), probe.GRPC.Port)
		}
		atLeast(r, at.Child("initialDelaySeconds"), &probe.InitialDelaySeconds, 0)
		atLeast(r, at.Child("timeoutSeconds"), &probe.TimeoutSeconds, 0)
		atLeast(r, at.Child("periodSeconds"), &probe.PeriodSeconds, 0)
		atLeast(r, at.Child("successThreshold"), &probe.SuccessThreshold, 0)
		atLeast(r, at.Child("failureThreshold"), &probe.FailureThreshold, 0)
		if probe != c.ReadinessProbe && probe.SuccessThreshold > 1 {
			r.invalid(at.Child("successThreshold"), fmt.Sprint(probe.SuccessThreshold), "must be 1").candidates = []string{"1"}
		}
	}
	if c.Lifecycle == nil {
		return
	}
	r.refuseIf(runsOnce, path.Child("lifecycle"), sidecarsOnly)
	for i, hook := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
		if hook != nil {
			r.handler(path.Child("lifecycle", []string{"postStart", "preStop"}[i]), countSet(hook), hook.Exec, hook.HTTPGet, hook.TCPSocket)
		}
	}
}

func (r *rules) handler(path values.Path, actions int, exec *corev1.ExecAction, get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction) {
	r.exactlyOne(actions, path, "must have exactly one action, such as exec or httpGet")
	r.requireIf(exec != nil && len(exec.Command) == 0, path.Child("exec", "command"))
	if get != nil {
		r.portOrName(path.Child("httpGet", "port"), get.Port)
		oneOf(r, path.Child("httpGet", "scheme"), get.Scheme, "HTTP", "HTTPS")
	}
	if socket != nil {
		r.portOrName(path.Child("tcpSocket", "port"), socket.Port)
	}
}

//go:build node

package node

import (
	"fmt"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

// fault is an order that fails, and what its Ready condition must then say.
type fault struct {
	name, reason, says string
	// spec holds values of testdata/chart.
	spec string
	// before, if set, runs first.
	before func(*tenant)
}

const (
	foreignImage = sandbox.Registry + "/foreign:1"
	garbageImage = sandbox.Registry + "/garbage:1"
)

func script(commands string) string { return fmt.Sprintf("command: [sh, -c, %q]", commands) }

func initContainer(name, commands string) string {
	return fmt.Sprintf("{pod: {initContainers: [{name: %s, image: %s, %s}]}}", name, sandbox.Busybox, script(commands))
}

func job(metadata, pod, commands string) string {
	return fmt.Sprintf(`{objects: [{apiVersion: batch/v1, kind: Job, metadata: %s, spec: {backoffLimit: 0, template: {spec:
  {restartPolicy: Never, containers: [{name: task, image: %s, %s}], %s}}}}]}`, metadata, sandbox.Busybox, script(commands), pod)
}

func given(manifests string) func(*tenant) {
	return func(t *tenant) { t.create(manifests) }
}

func installed(t *tenant) {
	t.order("{}")
	t.awaitHealthy()
}

const nodePortService = "{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}"

var faults = []fault{
	// The container starts, and fails.
	{name: "exit-code", reason: "ContainerCrashing", says: "no such database",
		spec: "{container: {terminationMessagePolicy: FallbackToLogsOnError, " + script("echo no such database; exit 2") + "}}"},
	{name: "no-such-command", reason: "ContainerCrashing", says: "serve", spec: "{container: {command: [serve]}}"},
	{name: "wrong-binary-format", reason: "ContainerCrashing", says: "exec format error",
		spec: "{container: {image: " + garbageImage + ", command: [/app], terminationMessagePolicy: FallbackToLogsOnError}}"},
	{name: "read-only-root", reason: "ContainerCrashing", says: "Read-only file system",
		spec: "{container: {securityContext: {readOnlyRootFilesystem: true}, terminationMessagePolicy: FallbackToLogsOnError, " + script("mkdir /data") + "}}"},
	{name: "post-start", reason: "ContainerCrashing", says: "PostStart", spec: `{container: {lifecycle: {postStart: {exec: {command: ["false"]}}}}}`},
	{name: "liveness", reason: "ContainerCrashing", says: "iveness",
		spec: "{container: {command: [sleep, inf], livenessProbe: {httpGet: {port: 8081}, periodSeconds: 3, failureThreshold: 1}}}"},
	{name: "readiness", reason: "ReadinessFailing", says: "8081", spec: "{container: {readinessProbe: {tcpSocket: {port: 8081}}}}"},
	{name: "empty-dir-full", reason: "ContainerCrashing", says: "1Mi", spec: `{pod: {volumes: [{name: scratch, emptyDir: {sizeLimit: 1Mi}}]},
  container: {volumeMounts: [{name: scratch, mountPath: /scratch}], readinessProbe: {initialDelaySeconds: 600}, ` +
		script("yes | head -c 3000000 >/scratch/file; sleep inf") + "}}"},
	{name: "init-fails", reason: "InitContainerFailed", says: "migrate", spec: initContainer("migrate", "exit 1")},
	{name: "init-waits", reason: "InitContainerFailed", says: "wait-for-db", spec: initContainer("wait-for-db", "sleep inf")},
	{name: "bad-upgrade", reason: "ContainerCrashing", says: "code 3", before: installed, spec: "{container: {" + script("exit 3") + "}}"},
	{name: "hook-fails", reason: "ContainerCrashing", says: "migrate", spec: job("{name: migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}", "", "exit 1")},

	// The kubelet cannot start the container.
	{name: "tag-not-found", reason: "ImagePullFailed", says: "busybox:2", spec: "{container: {image: " + sandbox.Registry + "/busybox:2}}"},
	{name: "registry-down", reason: "ImagePullFailed", says: "connection refused", spec: "{container: {image: 127.0.0.1:5001/app:1}}"},
	{name: "wrong-platform", reason: "ImagePullFailed", says: "platform", spec: "{container: {image: " + foreignImage + "}}"},
	{name: "never-pulled", reason: "ImagePullFailed", says: "absent:1", spec: "{container: {image: absent:1, imagePullPolicy: Never}}"},
	{name: "runs-as-root", reason: "ContainerCrashing", says: "runAsNonRoot", spec: "{pod: {securityContext: {runAsNonRoot: true}}}"},
	{name: "configmap-volume", reason: "ConfigMissing", says: "site-settings",
		spec: "{pod: {volumes: [{name: settings, configMap: {name: site-settings}}]}, container: {volumeMounts: [{name: settings, mountPath: /settings}]}}"},
	{name: "secret-key", reason: "ConfigMissing", says: "password", before: given("{apiVersion: v1, kind: Secret, metadata: {name: db}}"),
		spec: "{container: {env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]}}"},
	// A Deployment would replace each rejected pod at once, without end.
	{name: "sysctl", reason: "SchedulingFailed", says: "net.core.somaxconn",
		spec: job("{name: tune}", "securityContext: {sysctls: [{name: net.core.somaxconn, value: '1024'}]}", "true")},
	{name: "runtime-handler", reason: "NodeUnavailable", says: "nvidia", spec: "{pod: {runtimeClassName: gpu}}",
		before: given("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: gpu}, handler: nvidia}")},

	// The pod gets no node.
	{name: "too-large", reason: "SchedulingFailed", says: "memory", spec: "{container: {resources: {requests: {memory: 4Ti}}}}"},
	{name: "scheduling-gate", reason: "SchedulingFailed", says: "example.org/queue", spec: "{pod: {schedulingGates: [{name: example.org/queue}]}}"},
	{name: "no-such-class", reason: "StorageNotAvailable", says: "fast", spec: `{pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]},
  objects: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
    spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}`},

	// The API server refuses the pod, or an object of the chart.
	{name: "service-account", reason: "ConfigMissing", says: "runner", spec: "{pod: {serviceAccountName: runner}}"},
	{name: "quota", reason: "QuotaExceeded", says: "64Mi", spec: "{container: {resources: {limits: {memory: 64Mi}}}}",
		before: func(t *tenant) { sandbox.Must(t.T, t.cluster.SetQuota(t.user.Namespace, "limits.memory=32Mi")) }},
	{name: "pod-security", reason: "ValidationFailed", says: "restricted", spec: "{}",
		before: func(t *tenant) { t.label("pod-security.kubernetes.io/enforce", "restricted") }},
	{name: "node-port", reason: "ValidationFailed", says: "30080", before: given(fmt.Sprintf(nodePortService, "other")),
		spec: "{objects: [" + fmt.Sprintf(nodePortService, "web") + "]}"},
	{name: "missing-crd", reason: "KindNotServed", says: "ServiceMonitor",
		spec: "{objects: [{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: web}}]}"},
	{name: "selector-changed", reason: "OperationFailed", says: "immutable", before: installed, spec: "{selector: other}"},
}

// healthy are orders that must end with no cause, whatever their pods report on the way.
var healthy = map[string]string{
	"plain":               "{}",
	"without-pull-secret": "{pod: {imagePullSecrets: [{name: absent}]}}",
	"after-one-crash": "{pod: {volumes: [{name: state, emptyDir: {}}]}, container: {volumeMounts: [{name: state, mountPath: /state}], " +
		script("mkdir /state/started && exit 1; exec httpd -f -p 8080") + "}}",
}

package preflighttest

import (
	"fmt"
	"strings"
	"time"
)

// Node has 64 CPUs and this much memory.
func Node(name, memory string, taintKeys ...string) string {
	var taints []string
	for _, key := range taintKeys {
		taints = append(taints, "{effect: NoSchedule, key: "+key+"}")
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s}}, spec: {taints: [%s]},
  status: {allocatable: {cpu: "64", memory: %s, pods: "110", ephemeral-storage: 1Ti}}}`, name, strings.Join(taints, ","), memory)
}

// Quota is tenant-quota. hard and used are the insides of a YAML flow mapping.
func Quota(hard, used string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: tenant-quota, namespace: %s},
  spec: {hard: {%s}}, status: {hard: {%[2]s}, used: {%s}}}`, Namespace, hard, used)
}

// Class is a StorageClass; local is the default.
func Class(name string) string {
	return fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: csi.example.org,
  metadata: {name: %s, annotations: {storageclass.kubernetes.io/is-default-class: "%t"}}}`, name, name == "local")
}

// Application is an order in the tenant's namespace.
func Application(kind, name, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps.cozystack.io/v1alpha1, kind: %s, metadata: {name: %s, namespace: %s}, spec: %s}`, kind, name, Namespace, spec)
}

// Stored is the HelmRelease of an application that was created age ago. more adds to its spec.
func Stored(kind, name, values string, age time.Duration, more string) string {
	return fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease,
  metadata: {name: %s-%s, namespace: %s, generation: 1, creationTimestamp: %q,
    labels: {apps.cozystack.io/application.kind: %s, apps.cozystack.io/application.name: %[2]s}},
  spec: {interval: 5m, install: {timeout: 10m}, chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: %[1]s},
    valuesFrom: [{kind: Secret, name: cozystack-values}], values: %[6]s, %s}}`,
		strings.ToLower(kind), name, Namespace, Now.Add(-age).Format(time.RFC3339), kind, values, more)
}

// Platform is the tenant's Secret of platform values.
func Platform(values string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: cozystack-values, namespace: %s}, stringData: {values.yaml: %q}}`, Namespace, values)
}

// Policy is a HeadroomPolicy.
func Policy(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: headroom.cozystack.io/v1alpha1, kind: HeadroomPolicy, metadata: {name: %s}, spec: %s}`, name, spec)
}

// ServerChart makes replicas pods of exactly resources.memory, or of a preset, and a claim if size
// is set. extra is a further template.
func ServerChart(extra string) map[string]string {
	return map[string]string{
		"values.yaml": `{replicas: 1, resources: {}, preset: small, size: "", storageClass: "", port: 8080}`,
		"values.schema.json": `{"type":"object","properties":{
  "replicas":{"type":"integer","default":1,"minimum":1},"port":{"type":"integer","default":8080},
  "preset":{"type":"string","default":"small","enum":["nano","small","large","huge"]},
  "resources":{"type":"object","default":{}},"size":{"type":"string","default":""},"storageClass":{"type":"string","default":""}}}`,
		"templates/extra.yaml": extra,
		"templates/server.yaml": `
{{- $preset := get (dict "nano" "256Mi" "small" "1Gi" "large" "6Gi" "huge" "24Gi") .Values.preset }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ int64 .Values.replicas }}
  strategy: {type: Recreate}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      containers:
        - name: server
          image: server
          resources:
            limits: {cpu: {{ .Values.resources.cpu | default "100m" | quote }}, memory: {{ .Values.resources.memory | default $preset | quote }}}
{{- if .Values.size }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Release.Name }}}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ .Values.size }}}}
  {{- with .Values.storageClass }}
  storageClassName: {{ . }}
  {{- end }}
{{- end }}`,
	}
}

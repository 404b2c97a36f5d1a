//go:build e2e

package differential

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

// sequenceChart has two versions. The second names its workload otherwise, and gives it a replica more.
func sequenceChart(version int) map[string]string {
	return map[string]string{
		"templates/_version.tpl": fmt.Sprintf(`{{ define "version" }}%d{{ end }}`, version),
		"templates/all.yaml": `
{{- $version := include "version" . | int }}
{{- $name := printf "%s-%s%d" .Release.Name (lower .Values.kind) $version }}
apiVersion: apps/v1
kind: {{ .Values.kind }}
metadata: {name: {{ $name }} }
spec:
  replicas: {{ add .Values.replicas $version -1 }}
  {{- if eq .Values.kind "Deployment" }}
  strategy: {type: Recreate}
  {{- else }}
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  {{- end }}
  selector: {matchLabels: {app: {{ $name }} }}
  template:
    metadata: {labels: {app: {{ $name }} }}
    spec:
      containers: [{name: app, image: "app:1", resources: {limits: {memory: {{ .Values.memory }}Mi } }}]
{{- with .Values.service }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $.Release.Name }}-{{ . }} }
spec: {type: NodePort, ports: [{port: 80}]}
{{- end }}
{{- with .Values.hook }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-hook
  annotations: {helm.sh/hook: "{{ . }}-install,{{ . }}-upgrade", helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded,hook-failed"}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: hook, image: "hook:{{ ternary "crash" "1" $.Values.fails }}", resources: {limits: {memory: 256Mi}} }]
{{- end }}`,
	}
}

type releaseValues struct {
	Kind     string `json:"kind"`
	Replicas int    `json:"replicas"`
	// Memory is in Mi.
	Memory  int    `json:"memory"`
	Service string `json:"service"`
	// Hook is pre, post or empty. Fails makes it crash.
	Hook  string `json:"hook"`
	Fails bool   `json:"fails"`
}

// A releaseSpec is what a sequence has asked of one HelmRelease.
type releaseSpec struct {
	name      string
	chart     int
	values    releaseValues
	dependsOn string
	suspended bool
	// remediates has Flux roll a failed upgrade back.
	remediates bool
}

func (r releaseSpec) manifest(namespace string) string {
	dependsOn := "[]"
	if r.dependsOn != "" {
		dependsOn = "[{name: " + r.dependsOn + "}]"
	}
	return fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: %s, name: %s},
  spec: {interval: 1h, timeout: %s, maxHistory: 3, suspend: %t, dependsOn: %s, upgrade: {remediation: {remediateLastFailure: %t}},
    chartRef: {kind: ExternalArtifact, namespace: %s, name: sequence-%d}, values: %s}}`,
		namespace, r.name, *helmTimeout, r.suspended, dependsOn, r.remediates, sandbox.SourceNamespace, r.chart, must(json.Marshal(r.values)))
}

// A step is one write to one HelmRelease.
type step struct {
	action string
	spec   releaseSpec
	// deletes is a release to delete first. The step does not wait for it to go.
	deletes string
}

// A history is what a sequence has done so far, from which it draws its next step.
type history struct {
	*rand.Rand
	stored map[string]releaseSpec
	// lastGood is the last spec of each name that ran, even if the release has since been deleted.
	lastGood map[string]releaseSpec
}

var releaseNames = []string{"a", "b", "c"}

func oneOf[T any](h *history, choices ...T) T { return choices[h.IntN(len(choices))] }

func (h *history) next() step {
	name := oneOf(h, releaseNames...)
	spec, stored := h.stored[name]
	good, ran := h.lastGood[name]
	switch roll := h.IntN(100); {
	case !stored:
		return h.install(name)
	case roll < 12:
		// Flux leaves a suspended release's objects behind, for a later order to adopt.
		return step{action: "delete", deletes: name}
	case spec.suspended && roll < 70:
		spec.suspended = false
		return step{action: "resume", spec: spec}
	case !spec.suspended && roll < 28:
		spec.suspended = true
		return step{action: "suspend", spec: spec}
	case !spec.suspended && ran && spec != good && roll < 65:
		return step{action: "roll back", spec: good}
	case !spec.suspended && roll >= 92:
		spec.values.Hook, spec.values.Fails = oneOf(h, "pre", "post"), true
		spec.values.Replicas = 1 + h.IntN(3)
		return step{action: "fail", spec: spec}
	}
	return step{action: "edit", spec: h.edited(spec)}
}

func (h *history) install(name string) step {
	next := step{action: "install", spec: releaseSpec{name: name, chart: 1, remediates: h.IntN(3) == 0, values: releaseValues{
		Kind: oneOf(h, "Deployment", "Deployment", "StatefulSet"), Replicas: 1 + h.IntN(2), Memory: oneOf(h, 256, 512, 768),
		Service: oneOf(h, "", "x"), Hook: oneOf(h, "", "", "", "pre", "post"),
	}}}
	if good, ran := h.lastGood[name]; ran && h.IntN(3) > 0 {
		next.action, next.spec = "reorder", good
	}
	other := oneOf(h, releaseNames...)
	if _, stored := h.stored[other]; stored && h.IntN(4) == 0 {
		next.action, next.deletes = "replace", other
	} else if next.spec.dependsOn = ""; other < name && h.IntN(2) == 0 {
		next.spec.dependsOn = other
	}
	return next
}

func (h *history) edited(spec releaseSpec) releaseSpec {
	spec.values.Fails = false
	for before := spec; spec == before; {
		switch h.IntN(10) {
		case 0, 1, 2:
			spec.values.Replicas = 1 + h.IntN(4)
		case 3, 4, 5:
			spec.values.Memory = oneOf(h, 256, 512, 768, 1024)
		case 6:
			spec.values.Service = oneOf(h, "", "x", "y")
		case 7:
			spec.values.Hook = oneOf(h, "", "pre", "post")
		case 8:
			spec.values.Kind = oneOf(h, "Deployment", "StatefulSet")
		case 9:
			spec.chart = 3 - spec.chart
		}
	}
	return spec
}

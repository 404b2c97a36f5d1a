//go:build chaos

// Package chaos breaks one thing at a time around Headroom, under a steady stream of orders.
package chaos

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/test/sandbox"
	"github.com/headroom-k8s/headroom/test/sandbox/standin"
)

// A rig is a sandbox with Headroom, and the kind that the stream orders.
type rig struct {
	*sandbox.Sandbox
	headroom *sandbox.Headroom
}

var (
	shared *rig
	// The chart's defaults hold, its 5 s timeout included.
	twoReplicas = []string{"replicas=2"}
	// Flux retries soon, so that recovery takes seconds.
	releases = standin.Options{RetryInterval: time.Second, InstallTimeout: 20 * time.Second, UpgradeTimeout: 20 * time.Second}
)

func TestMain(m *testing.M) {
	var err error
	if shared, err = newRig(sandbox.Options{Flux: true, Releases: releases}); err == nil {
		err = shared.publish()
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	if shared != nil {
		shared.Stop()
	}
	os.Exit(code)
}

func newRig(options sandbox.Options) (*rig, error) {
	sb, err := sandbox.Start(options)
	if err != nil {
		return nil, err
	}
	r := &rig{Sandbox: sb}
	if err := sb.AddNodes(sandbox.Node("a", "cpu=32,memory=64Gi"), sandbox.Node("b", "cpu=32,memory=64Gi")); err != nil {
		return r, err
	}
	r.headroom, err = sb.InstallHeadroom(sandbox.HeadroomOptions{Set: twoReplicas})
	return r, err
}

const kind = "Worker"

// Only the chart knows that spec.weight is memory; spec.resources can be judged without it.
// spec.spin makes rendering slow.
const workerTemplate = `{{- $spin := until (int .Values.spin) }}{{ range $spin }}{{ range $spin }}{{ end }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: {{ .Release.Name }} }}
  template:
    metadata: {labels: {app: {{ .Release.Name }} }}
    spec:
      containers:
        - name: worker
          image: {{ .Values.image }}
          resources: {limits: {cpu: 10m, memory: {{ .Values.weight | default .Values.resources.memory }} }, requests: {memory: 10Mi}}
`

var revisions atomic.Int32

// publish makes a revision of the chart that no cache holds.
func (r *rig) publish() error {
	return r.AddKind(kind, sandbox.Chart(map[string]string{
		"values.yaml":           "image: registry.example/worker:1\nspin: 0\nresources: {memory: 100Mi}\n",
		"templates/worker.yaml": workerTemplate,
		"README.md":             fmt.Sprint("Revision ", revisions.Add(1)),
	}), nil)
}

// reinstall gives Headroom further chart values until the test ends.
func (r *rig) reinstall(t *testing.T, set ...string) {
	t.Helper()
	sandbox.Must(t, r.headroom.Upgrade(slices.Concat(twoReplicas, set)...))
	t.Cleanup(func() { sandbox.Must(t, r.headroom.Upgrade(twoReplicas...)) })
}

//go:build node

package node

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

const (
	image = sandbox.Registry + "/headroom:test"
	// These are where prepare leaves an image archive, or else the programs to make an image of.
	archiveFile, programsDir = "image.tar", "programs"
)

func TestCausesOnARealNode(t *testing.T) {
	sandbox.Isolate(t, func(dir string) { prepare(t, dir) }, func(dir string) {
		cluster := start(t, dir)
		for _, fault := range faults {
			t.Run(fault.name, func(t *testing.T) {
				t.Parallel()
				tenant := newTenant(t, cluster)
				if fault.before != nil {
					fault.before(tenant)
				}
				tenant.order(fault.spec)
				tenant.awaitCause(fault.reason, fault.says)
			})
		}
		for name, spec := range healthy {
			t.Run("healthy-"+name, func(t *testing.T) {
				t.Parallel()
				tenant := newTenant(t, cluster)
				tenant.order(spec)
				tenant.awaitHealthy()
			})
		}
	})
}

// prepare takes the image archive that HEADROOM_IMAGE names or the static server that HEADROOM_SERVER
// names, and otherwise builds the server.
func prepare(t *testing.T, dir string) {
	server := filepath.Join(dir, programsDir, "webhook")
	sandbox.Must(t, os.Mkdir(filepath.Dir(server), 0o755))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", server, "./cmd/webhook")
	if archive := os.Getenv("HEADROOM_IMAGE"); archive != "" {
		cmd = exec.Command("install", archive, filepath.Join(dir, archiveFile))
	} else if built := os.Getenv("HEADROOM_SERVER"); built != "" {
		cmd = exec.Command("install", built, server)
	}
	cmd.Dir, cmd.Env = sandbox.Root(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func start(t *testing.T, dir string) *sandbox.Sandbox {
	cluster, err := sandbox.Start(sandbox.Options{RealNode: true, Flux: true})
	sandbox.Must(t, err)
	t.Cleanup(cluster.Stop)
	t.Log("The node is Ready.")

	if _, err := os.Stat(filepath.Join(dir, archiveFile)); err == nil {
		sandbox.Must(t, cluster.PushArchive(image, filepath.Join(dir, archiveFile)))
	} else {
		sandbox.Must(t, cluster.PushHeadroom(image, filepath.Join(dir, programsDir)))
	}
	sandbox.Must(t, cluster.PushImage(garbageImage, fstest.MapFS{"app": {Mode: 0o755, Data: []byte("not a program")}}))
	sandbox.Must(t, cluster.Crane("mutate", sandbox.Busybox, "--set-platform=linux/s390x", "--tag="+foreignImage).Err())
	sandbox.Must(t, cluster.Crane("index", "append", "--manifest="+foreignImage, "--tag="+foreignImage).Err())

	// Faults must get past admission to be diagnosed, and some are faults only once they have lasted.
	chart := filepath.Join(sandbox.Root(), "charts", "webhook")
	sandbox.Must(t, cluster.DeployHeadroom(chart, image, "mode=warn", "replicas=1", "controller.stuckAfter=30s"))
	t.Log("Headroom is running.")
	t.Cleanup(func() {
		for line := range strings.Lines(cluster.HeadroomPodLogs()) {
			if strings.Contains(line, `is forbidden: User \"system:serviceaccount:`+sandbox.HeadroomNamespace) {
				t.Errorf("the chart lacks a permission: %s", line)
			}
		}
	})
	sandbox.Must(t, cluster.AddKind(kind, os.DirFS(filepath.Join("testdata", "chart")), nil))
	return cluster
}

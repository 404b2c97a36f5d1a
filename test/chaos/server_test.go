//go:build chaos

package chaos

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

func TestRenderWorkersAreKilled(t *testing.T) {
	s := shared.startStream(t)
	killed := 0
	for range 8 {
		for _, replica := range shared.headroom.Replicas {
			for _, worker := range childrenOf(t, replica.PID()) {
				if syscall.Kill(worker, syscall.SIGKILL) == nil {
					killed++
				}
			}
		}
		s.flow(2)
	}
	if killed < 2 {
		t.Errorf("only %d workers were found", killed)
	}
	s.finishUnnoticed()
}

// childrenOf asks for one process's children only.
func childrenOf(t *testing.T, parent int) []int {
	t.Helper()
	// pgrep exits with 1 when there are none.
	output, _ := exec.Command("pgrep", "-P", strconv.Itoa(parent)).Output()
	var children []int
	for field := range strings.FieldsSeq(string(output)) {
		child, err := strconv.Atoi(field)
		sandbox.Must(t, err)
		children = append(children, child)
	}
	return children
}

func TestTheCertificateIsReplacedAndHalfWritten(t *testing.T) {
	s, h := shared.startStream(t), shared.headroom
	certFile, keyFile := filepath.Join(h.CertDir, "tls.crt"), filepath.Join(h.CertDir, "tls.key")
	served := func(want []byte) error {
		for _, replica := range h.Replicas {
			if got, err := h.ServedCertificate(replica); !bytes.Equal(got, want) {
				return errors.Join(fmt.Errorf("%s serves another certificate", replica.Name), err)
			}
		}
		return nil
	}
	sandbox.Must(t, h.RotateCertificate())
	rotated, err := os.ReadFile(certFile)
	sandbox.Must(t, err)
	sandbox.Eventually(t, func() error { return served(rotated) })

	// The last good pair must be served while the file is empty, half written, or does not match the key.
	next := h.NewCertificate()
	for _, written := range [][]byte{nil, next.Cert[:len(next.Cert)/2], next.Cert} {
		sandbox.Must(t, os.WriteFile(certFile, written, 0o600))
		s.flow(4)
		sandbox.Must(t, served(rotated))
	}
	sandbox.Must(t, os.WriteFile(keyFile, next.Key, 0o600))
	sandbox.Eventually(t, func() error { return served(next.Cert) })
	s.finishUnnoticed()
}

func TestReplicasAreTerminatedInTurn(t *testing.T) {
	s := shared.startStream(t)
	for _, replica := range shared.headroom.Replicas {
		if code := replica.Stop(syscall.SIGTERM); code != 0 {
			t.Errorf("%s exited with %d:\n%s", replica.Name, code, replica.LogTail(10))
		}
		s.flow(4)
		sandbox.Must(t, replica.Start())
	}
	s.finishUnnoticed()
}

func TestReplicasAreKilledInTurn(t *testing.T) {
	s := shared.startStream(t)
	for _, replica := range shared.headroom.Replicas {
		workers := childrenOf(t, replica.PID())
		replica.Kill()
		s.flow(4)
		sandbox.Must(t, replica.Start())
		sandbox.Eventually(t, func() error {
			for _, worker := range workers {
				// A dead process has no command line, even before it is reaped.
				if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", worker)); len(command) > 0 {
					return fmt.Errorf("render worker %d outlived its server", worker)
				}
			}
			return nil
		})
	}
	s.finish()
	// Each kill can cost the one request that was in flight.
	if kills := len(shared.headroom.Replicas); s.slipped > kills {
		t.Errorf("%d impossible orders were let through", s.slipped)
	}
}

func TestTheLeaderChanges(t *testing.T) {
	s := shared.startStream(t)
	first, second := shared.headroom.Replicas[0], shared.headroom.Replicas[1]
	second.Stop(syscall.SIGTERM)
	leader := awaitLeader(t)
	sandbox.Must(t, second.Start())

	first.Kill()
	if successor := awaitLeader(t); successor == leader {
		t.Errorf("%s still leads", leader)
	}
	expectDiagnosis(t, shared)
	sandbox.Must(t, first.Start())
	s.finish()
}

// awaitLeader returns the holder of the lease, once it has been renewed.
func awaitLeader(t *testing.T) string {
	t.Helper()
	since := time.Now()
	var lease coordinationv1.Lease
	sandbox.Eventually(t, func() error {
		if err := shared.Client.Get(t.Context(), client.ObjectKey{Namespace: sandbox.HeadroomNamespace, Name: "headroom"}, &lease); err != nil {
			return err
		}
		if ptr.Deref(lease.Spec.HolderIdentity, "") == "" || lease.Spec.RenewTime.Time.Before(since) {
			return errors.New("nobody renews the lease")
		}
		return nil
	})
	return *lease.Spec.HolderIdentity
}

func TestTheWebhookIsGone(t *testing.T) {
	s := shared.startStream(t)
	for _, replica := range shared.headroom.Replicas {
		replica.Kill()
	}
	s.flow(2 * applications)
	review := &v1alpha1.Review{ObjectMeta: metav1.ObjectMeta{Namespace: s.honest.Namespace, Name: "review"}}
	if err := s.honest.Client.Create(t.Context(), review, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
		t.Errorf("a Review must fail while nobody answers: %v", err)
	}
	s.stop()
	sandbox.Eventually(t, s.allRunning)

	s.start()
	for _, replica := range shared.headroom.Replicas {
		sandbox.Must(t, replica.Launch())
	}
	s.finish()
}

func TestOverloadShedsInsideTheTimeout(t *testing.T) {
	shared.reinstall(t, "server.maxInFlight=8")
	s, flooder := shared.startStream(t), shared.newTenant(t, "flood")
	var flood sync.WaitGroup
	var sent atomic.Int32
	until := time.Now().Add(10 * time.Second)
	for range 60 {
		flood.Go(func() {
			for ; time.Now().Before(until); time.Sleep(pace) {
				// Only Headroom can say Unchecked: had the API server given up, there would be no warning.
				answer, err := flooder.Preview(sandbox.Order(kind, "slow", fmt.Sprintf("{spin: %d}", 100000+sent.Add(1))))
				if err := errors.Join(err, answer.Check(v1alpha1.VerdictWarn, "Unchecked")); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	flood.Wait()
	t.Logf("%d orders that take minutes to render were answered", sent.Load())
	s.finishUnnoticed()
}

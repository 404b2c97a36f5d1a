//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/internal/admission"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

const (
	causeTarget       = time.Minute
	requestsTarget    = 10
	moreMemoryTarget  = 200 << 20
	orderEvery        = 5 * time.Millisecond
	idleFor, settleIn = 8 * time.Second, 5 * time.Second
	// steadyFor is longer than the controller's timer for an application that is not well.
	steadyFor = 25 * time.Second
)

func TestFleet(t *testing.T) {
	f := newFleet()
	api := serveCluster(t, fleetNodes, f.stores()...)
	certDir, authority := certificates(t)
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(authority)

	server, address := startWebhook(t, api, certDir)
	(&contender{address: address, path: admission.ApplicationPath, trust: trust}).latenciesDuring(t, func() { time.Sleep(idleFor / 2) })
	without := server.peakMemory()
	server.stop()

	server, address = startWebhook(t, api, certDir, "--controller=true", "--leader-elect=true", "--leader-election-namespace=cozy-headroom")
	ours := &contender{address: address, path: admission.ApplicationPath, trust: trust}
	t.Logf("A new leader wrote every Diagnosis in %s.", f.await(t, fleetApplications, "").Round(time.Second))
	time.Sleep(settleIn)

	// This process is the API server and the client too, and its collections are not the server's.
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	idle := ours.latenciesDuring(t, func() { time.Sleep(idleFor) })
	api.takeRequests()
	var took time.Duration
	busy := ours.latenciesDuring(t, func() {
		began := time.Now()
		f.losePool()
		f.await(t, fleetBroken, string(reason.NodeUnavailable))
		took = time.Since(began)
	})
	time.Sleep(settleIn)
	requests, byKind := api.takeRequests()
	t.Logf("Requests for the broken applications: %v", byKind)
	f.churn(steadyFor)
	steady, byKind := api.takeRequests()
	t.Logf("Requests in the steady state: %v", byKind)
	with := server.peakMemory()

	record(row{Work: "500 of 5,000 applications break: all have their cause in", Ours: fmt.Sprintf("%.1f s", took.Seconds()),
		Target: fmt.Sprintf("≤ %.0f s", causeTarget.Seconds()), Met: took <= causeTarget})
	record(row{Work: "The same, API requests for each", Ours: fmt.Sprintf("%.2f", float64(requests)/fleetBroken),
		Target: fmt.Sprint("≤ ", requestsTarget), Met: requests <= requestsTarget*fleetBroken})
	record(row{Work: "Afterwards, requests beyond watches and the lease", Ours: fmt.Sprint(steady, " in ", steadyFor), Target: "0", Met: steady == 0})
	record(row{Work: "The same, peak memory beside no controller", Ours: inMebibytes(with), Beside: inMebibytes(without),
		Result: inMebibytes(with-without) + " more", Target: "< " + inMebibytes(moreMemoryTarget) + " more", Met: with-without < moreMemoryTarget})
	busyTail, idleTail := percentile(busy, 0.99), percentile(idle, 0.99)
	recordAtMost("The same, admission's p99 meanwhile, beside idle", inMillis(busyTail), inMillis(idleTail), float64(busyTail)/float64(idleTail), 2)
}

// await waits until the first applications all have a reason, and says how long that took.
func (f *fleet) await(t *testing.T, end fleetApp, reason string) time.Duration {
	began, next := time.Now(), fleetApp(0)
	sandbox.Must(t, sandbox.PollFor(2*sandbox.Patience, func() error {
		if next = f.awaiting(next, end, reason); next >= 0 {
			return fmt.Errorf("want %q, got %+v", reason, f.diagnoses.get(next.namespace(), next.release()))
		}
		return nil
	}))
	return time.Since(began)
}

// latenciesDuring has one client repeat an order, with a pause after each answer, for as long as work runs.
func (c *contender) latenciesDuring(t *testing.T, work func()) (latencies []time.Duration) {
	sandbox.Eventually(t, func() error { return c.expect(1, fittingSpec, true) })
	connection := must(tls.Dial("tcp", c.address, c.trust))
	defer connection.Close()
	done, failed := make(chan struct{}), make(chan error, 1)
	go func() {
		request, responses, body := c.request(1, fittingSpec), bufio.NewReader(connection), new(bytes.Buffer)
		for {
			sent := time.Now()
			if err := exchange(connection, responses, request, body); err != nil || !bytes.Contains(body.Bytes(), []byte(`"allowed":true`)) {
				failed <- fmt.Errorf("the order was not admitted: %s: %w", body, err)
				return
			}
			latencies = append(latencies, time.Since(sent))
			select {
			case <-done:
				failed <- nil
				return
			case <-time.After(orderEvery):
			}
		}
	}()
	work()
	close(done)
	sandbox.Must(t, <-failed)
	return latencies
}

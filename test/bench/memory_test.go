//go:build bench

package bench

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

const (
	smallCluster, mediumCluster, largestCluster = 50, 500, 5000
	memoryTarget                                = 400 << 20
)

func TestMemory(t *testing.T) {
	certDir, _ := certificates(t)
	must(sandbox.Build("webhook"))
	var ours float64
	for _, nodes := range []int{smallCluster, mediumCluster, largestCluster} {
		t.Run(strconv.Itoa(nodes), func(t *testing.T) {
			api, began := startAPIServer(t, nodes), time.Now()
			server, _ := startWebhook(t, api, certDir)
			peak := server.peakMemory()
			r := row{Work: fmt.Sprintf("Peak memory of the server, %d nodes", nodes), Ours: inMebibytes(peak), Result: fmt.Sprintf("ready in %.1f s", time.Since(began).Seconds())}
			if nodes == largestCluster {
				ours, r.Target, r.Met = peak, "< "+inMebibytes(memoryTarget), peak < memoryTarget
			}
			record(r)
		})
	}
	t.Run("informer", func(t *testing.T) {
		theirs := stockInformerMemory(t)
		recordAtMost("The same, beside a stock pod informer", inMebibytes(ours), inMebibytes(theirs), ours/theirs, 0.2)
	})
}

func stockInformerMemory(t *testing.T) float64 {
	api := startAPIServer(t, largestCluster)
	port := strconv.Itoa(sandbox.FreePort())
	stock := startChild(t, os.Args[0], stockInformerPeer, port, api.URL)
	pods := must(strconv.Atoi(strings.TrimSpace(string(awaitOK(t, "http://127.0.0.1:"+port)))))
	// One may be between its deletion and its return.
	if want := largestCluster * namespacesPerNode * podsPerNamespace; pods < want-1 {
		t.Fatalf("the stock informer holds %d of %d pods", pods, want)
	}
	return stock.peakMemory()
}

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
	var api *apiServer
	var ours float64
	for _, nodes := range []int{smallCluster, mediumCluster, largestCluster} {
		api = startAPIServer(t, nodes)
		must(sandbox.Build("webhook"))
		began := time.Now()
		server, _ := startWebhook(t, api, certDir)
		ready := time.Since(began)
		ours = server.peakMemory()
		server.stop()
		r := row{Work: fmt.Sprintf("Peak memory of the server, %d nodes", nodes), Ours: inMebibytes(ours), Result: fmt.Sprintf("ready in %.1f s", ready.Seconds())}
		if nodes == largestCluster {
			r.Target, r.Met = "< "+inMebibytes(memoryTarget), ours < memoryTarget
		}
		record(r)
	}
	port := strconv.Itoa(sandbox.FreePort())
	stock := startChild(t, os.Args[0], stockInformerPeer, port, api.URL)
	pods := must(strconv.Atoi(strings.TrimSpace(string(awaitOK(t, "http://127.0.0.1:"+port)))))
	// One may be between its deletion and its return.
	if want := largestCluster * namespacesPerNode * podsPerNamespace; pods < want-1 {
		t.Fatalf("the stock informer holds %d of %d pods", pods, want)
	}
	theirs := stock.peakMemory()
	recordAtMost("The same, beside a stock pod informer", inMebibytes(ours), inMebibytes(theirs), ours/theirs, 0.2)
}

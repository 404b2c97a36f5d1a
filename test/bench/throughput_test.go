//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-k8s/headroom/internal/admission"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

const (
	clients     = 50
	loadRounds  = 5
	roundLength = 1500 * time.Millisecond
	fittingSpec = `{"replicas":2,"resources":{"cpu":2,"memory":"8Gi"},"storage":{"size":"20Gi","storageClass":"replicated"}}`
)

// A contender is an HTTPS server that answers AdmissionReviews.
type contender struct {
	address, path string
	trust         *tls.Config
	rates         []float64
	latencies     []time.Duration
}

func TestThroughput(t *testing.T) {
	api := startAPIServer(t, mediumCluster)
	certDir, authority := certificates(t)
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(authority)

	_, address := startWebhook(t, api, certDir)
	ours := &contender{address: address, path: admission.ApplicationPath, trust: trust}
	ours.proveChecks(t)
	port := strconv.Itoa(sandbox.FreePort())
	startChild(t, os.Args[0], alwaysAllowPeer, port, certDir)
	empty := &contender{address: "127.0.0.1:" + port, path: admission.ApplicationPath, trust: trust}
	sandbox.Eventually(t, func() error { return empty.expect(1, fittingSpec, true) })
	contenders := []*contender{ours, empty}
	program, noOPA := sandbox.Program("opa")
	opa := &contender{address: freeAddress(), path: "/", trust: trust}
	if noOPA == nil {
		startChild(t, program, "run", "--server", "--skip-version-check", "--log-level", "error", "--addr", opa.address,
			"--tls-cert-file", certDir+"/tls.crt", "--tls-private-key-file", certDir+"/tls.key", "testdata/peer.rego", opaData(t, api))
		opa.proveChecks(t)
		contenders = append(contenders, opa)
	}
	for round := range 1 + loadRounds {
		for _, c := range contenders {
			sandbox.Must(t, c.load(round > 0))
		}
	}
	const work = "Repeated spec, 50 clients, 500 nodes"
	recordAtLeast(work+", beside always-allow", ours.rateText(), empty.rateText(), ours.rate()/empty.rate(), 0.5)
	if noOPA != nil {
		t.Log(noOPA)
		record(row{Work: "The same, beside OPA", Result: "not measured: no opa"})
		return
	}
	recordAtLeast("The same, beside OPA", ours.rateText(), opa.rateText(), ours.rate()/opa.rate(), 3)
	ourTail, theirTail := percentile(ours.latencies, 0.99), percentile(opa.latencies, 0.99)
	recordAtMost("The same, p99 beside OPA's", inMillis(ourTail), inMillis(theirTail), float64(ourTail)/float64(theirTail), 1)
}

// opaData writes what the policy reads, laid out as kube-mgmt replicates it.
func opaData(t *testing.T, api *apiServer) string {
	data := map[string]map[string]any{}
	for _, resource := range []string{"nodes", "storageclasses", "resourcequotas", "limitranges"} {
		data[resource] = map[string]any{}
		for _, object := range api.all(resource) {
			if named := object.(metav1.Object); named.GetNamespace() == "" {
				data[resource][named.GetName()] = object
			} else {
				data[resource][named.GetNamespace()] = map[string]runtime.Object{named.GetName(): object}
			}
		}
	}
	path := filepath.Join(t.TempDir(), "data.json")
	sandbox.Must(t, os.WriteFile(path, must(json.Marshal(data)), 0o600))
	return "kubernetes:" + path
}

func (c *contender) rate() float64    { return percentile(c.rates, 0.5) }
func (c *contender) rateText() string { return fmt.Sprintf("%.0f/s", c.rate()) }

// proveChecks shows that a contender does the work: it admits the spec, and refuses one fault of each kind.
func (c *contender) proveChecks(t *testing.T) {
	sandbox.Eventually(t, func() error { return c.expect(1, fittingSpec, true) })
	sandbox.Must(t, c.expect(1, `{"resources":{"memory":"100Gi"}}`, false))
	sandbox.Must(t, c.expect(1, `{"storage":{"storageClass":"none"}}`, false))
	sandbox.Must(t, c.expect(0, `{"resources":{"memory":"1Ti"}}`, false))
}

func (c *contender) expect(tenantIndex int, spec string, allowed bool) error {
	connection, err := tls.Dial("tcp", c.address, c.trust)
	if err != nil {
		return err
	}
	defer connection.Close()
	var body bytes.Buffer
	if err := exchange(connection, bufio.NewReader(connection), c.request(tenantIndex, spec), &body); err != nil {
		return err
	}
	var review admissionv1.AdmissionReview
	if json.Unmarshal(body.Bytes(), &review) != nil || review.Response == nil || review.Response.Allowed != allowed || len(review.Response.Warnings) > 0 {
		return fmt.Errorf("%s was answered with %s", spec, &body)
	}
	return nil
}

func (c *contender) request(tenantIndex int, spec string) []byte {
	body := fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"0b6f1c2e-4d5a-4e8b-9c3d-7a1e2f3b4c5d",`+
		`"kind":%[3]s,"requestKind":%[3]s,"resource":%[4]s,"requestResource":%[4]s,"name":"llama","namespace":%[1]q,"operation":"CREATE",`+
		`"userInfo":{"username":"alice","groups":["system:authenticated"]},"dryRun":false,"oldObject":null,`+
		`"options":{"apiVersion":"meta.k8s.io/v1","kind":"CreateOptions","fieldManager":"kubectl-create"},`+
		`"object":{"apiVersion":"apps.cozystack.io/v1alpha1","kind":"VllmInference","metadata":{"name":"llama","namespace":%[1]q},"spec":%[2]s}}}`,
		tenant(tenantIndex), spec,
		`{"group":"apps.cozystack.io","version":"v1alpha1","kind":"VllmInference"}`, `{"group":"apps.cozystack.io","version":"v1alpha1","resource":"vllminferences"}`)
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", c.path, c.address, len(body), body)
}

// exchange uses no http.Client, so that the clients take little of the cores that they share with the server.
func exchange(connection io.Writer, responses *bufio.Reader, request []byte, body *bytes.Buffer) error {
	if _, err := connection.Write(request); err != nil {
		return err
	}
	response, err := http.ReadResponse(responses, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body.Reset()
	_, err = body.ReadFrom(response.Body)
	return err
}

// load has each client, a tenant of its own, repeat its order for one round.
func (c *contender) load(counts bool) error {
	connections := make([]*tls.Conn, clients)
	for i := range connections {
		connections[i] = must(tls.Dial("tcp", c.address, c.trust))
		defer connections[i].Close()
	}
	latencies := make([][]time.Duration, clients)
	var running errgroup.Group
	began := time.Now()
	for i, connection := range connections {
		running.Go(func() error {
			request, responses, body := c.request(1+i, fittingSpec), bufio.NewReader(connection), new(bytes.Buffer)
			for sent := time.Now(); sent.Sub(began) < roundLength; sent = time.Now() {
				if err := exchange(connection, responses, request, body); err != nil {
					return err
				}
				if counts && (!bytes.Contains(body.Bytes(), []byte(`"allowed":true`)) || bytes.Contains(body.Bytes(), []byte(`"warnings"`))) {
					return fmt.Errorf("the order was not admitted cleanly: %s", body)
				}
				latencies[i] = append(latencies[i], time.Since(sent))
			}
			return nil
		})
	}
	err := running.Wait()
	if all := slices.Concat(latencies...); counts {
		c.rates = append(c.rates, float64(len(all))/time.Since(began).Seconds())
		c.latencies = append(c.latencies, all...)
	}
	return err
}

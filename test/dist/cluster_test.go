//go:build node

package dist

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

const inHeadroom = "--namespace=" + sandbox.HeadroomNamespace

// The application is a web server, so that it really runs on the node.
var webChart = sandbox.Chart(map[string]string{
	"values.yaml": "{image: '" + sandbox.Busybox + "', memory: 32Mi}",
	"templates/deployment.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: {{ .Values.image | quote }}
          command: [httpd, -f, -p, "8080"]
          resources: {limits: {memory: {{ .Values.memory }}}}
`,
})

// A cluster is a real node with cert-manager, on which two releases of Headroom can be installed.
type cluster struct {
	*sandbox.Sandbox
	t *testing.T
	// dir has the plugin, and a folder with the chart and image of each release.
	dir    string
	tenant *sandbox.User
}

func startCluster(t *testing.T, dir string) *cluster {
	c := &cluster{Sandbox: must(sandbox.Start(sandbox.Options{RealNode: true, Flux: true})), t: t, dir: dir}
	t.Cleanup(c.Stop)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(c.Kubectl("", "get", "pods,certificates,events", inHeadroom), c.HeadroomPodLogs())
		}
	})
	sandbox.Must(t, c.StartCertManager())
	sandbox.Must(t, c.AddNamespace(sandbox.HeadroomNamespace, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}))
	sandbox.Must(t, c.AddKind("Web", webChart, nil))
	c.tenant = must(c.AddTenant("tenant-a", "limits.memory=1Gi"))
	for _, release := range []string{current, previous} {
		sandbox.Must(t, c.PushArchive(sandbox.Registry+"/headroom:"+release, filepath.Join(dir, release, "image.tar")))
	}
	return c
}

// helm runs a command on Headroom's release, and returns once the API server calls the server.
func (c *cluster) helm(command string, args ...string) {
	c.t.Helper()
	sandbox.Must(c.t, c.Helm(append([]string{command, "headroom", inHeadroom, "--wait", "--timeout=5m"}, args...)...).Err())
	sandbox.Must(c.t, c.AwaitHeadroom())
	c.t.Log("Done: helm", command)
}

func (c *cluster) deploy(command, release string) {
	c.t.Helper()
	c.helm(command, filepath.Join(c.dir, release, "chart.tgz"), "--set=image.repository="+sandbox.Registry+"/headroom,image.tag="+release,
		"--set=controller.stuckAfter=1s,webhooks.timeoutSeconds=30,server.deadline=25s")
}

func (c *cluster) plugin(user *sandbox.User, stdin string, args ...string) sandbox.Output {
	return user.Run(filepath.Join(c.dir, "kubectl-headroom"), stdin, args...)
}

func (c *cluster) servingSecret() *corev1.Secret {
	secret := &corev1.Secret{}
	sandbox.Must(c.t, c.Client.Get(c.t.Context(), client.ObjectKey{Namespace: sandbox.HeadroomNamespace, Name: "headroom-tls"}, secret))
	return secret
}

// renewCertificate does what `cmctl renew` does, and waits until every replica serves the new certificate.
func (c *cluster) renewCertificate() {
	old := c.servingSecret().Data[corev1.TLSCertKey]
	sandbox.Must(c.t, c.Kubectl("", "patch", "certificate", "headroom", inHeadroom, "--subresource=status", "--type=json",
		`--patch=[{"op": "add", "path": "/status/conditions/-", "value": {"type": "Issuing", "status": "True", "reason": "ManuallyTriggered"}}]`).Err())
	addresses := c.Kubectl("", "get", "pods", inHeadroom, "--selector=app.kubernetes.io/component=server", "--output=jsonpath={.items[*].status.podIP}")
	if len(strings.Fields(addresses.Stdout)) != 2 {
		c.t.Fatal("want the addresses of two replicas, got", addresses)
	}
	// The kubelet refreshes a mounted Secret about once a minute.
	sandbox.Must(c.t, sandbox.PollFor(5*time.Minute, func() error {
		secret := c.servingSecret()
		if bytes.Equal(secret.Data[corev1.TLSCertKey], old) {
			return errors.New("cert-manager has not renewed the certificate")
		}
		for address := range strings.FieldsSeq(addresses.Stdout) {
			if err := serves(address, secret); err != nil {
				return err
			}
		}
		return nil
	}))
}

func serves(address string, secret *corev1.Secret) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(secret.Data["ca.crt"])
	connection, err := tls.Dial("tcp", net.JoinHostPort(address, "9443"), &tls.Config{RootCAs: roots, ServerName: "headroom." + secret.Namespace + ".svc"})
	if err != nil {
		return err
	}
	defer connection.Close()
	if want, _ := pem.Decode(secret.Data[corev1.TLSCertKey]); !bytes.Equal(connection.ConnectionState().PeerCertificates[0].Raw, want.Bytes) {
		return fmt.Errorf("%s still serves the old certificate", address)
	}
	return nil
}

//go:build bench

package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/headroom-k8s/headroom/internal/admission"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

// A peer is this test program again, run as `PROGRAM NAME PORT ARGUMENT`, so that it has a heap of its own.
const (
	alwaysAllowPeer   = "always-allow"
	stockInformerPeer = "stock-informer"
)

func serveIfPeer() {
	if len(os.Args) != 4 {
		return
	}
	switch os.Args[1] {
	case alwaysAllowPeer:
		ctrllog.SetLogger(logr.Discard())
		server := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: must(strconv.Atoi(os.Args[2])), CertDir: os.Args[3]})
		server.Register(admission.ApplicationPath, &ctrladmission.Webhook{Handler: ctrladmission.HandlerFunc(
			func(context.Context, ctrladmission.Request) ctrladmission.Response { return ctrladmission.Allowed("") })})
		panic(server.Start(context.Background()))
	case stockInformerPeer:
		config := &rest.Config{Host: os.Args[3], QPS: -1, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf}}
		factory := informers.NewSharedInformerFactory(must(kubernetes.NewForConfig(config)), 0)
		pods := factory.Core().V1().Pods().Informer()
		factory.Start(nil)
		factory.WaitForCacheSync(nil)
		panic(http.ListenAndServe("127.0.0.1:"+os.Args[2], answer(len(pods.GetStore().ListKeys()))))
	}
}

// A child is a process that ends with its test.
type child struct {
	*exec.Cmd
	stop func()
}

func startChild(t *testing.T, program string, args ...string) child {
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	command := exec.Command(program, args...)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	sandbox.Must(t, command.Start())
	c := child{command, sync.OnceFunc(func() { _ = errors.Join(command.Process.Kill(), command.Wait(), log.Close()) })}
	t.Cleanup(func() {
		if c.stop(); t.Failed() {
			output, _ := os.ReadFile(log.Name())
			t.Logf("%s ended with:\n%s", program, output[max(0, len(output)-2000):])
		}
	})
	return c
}

var residentPeak = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMemory is the most that the process has had resident, in bytes.
func (c child) peakMemory() float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", c.Process.Pid)))
	return 1024 * must(strconv.ParseFloat(string(residentPeak.FindSubmatch(status)[1]), 64))
}

// awaitOK returns the body of the first answer with status 200.
func awaitOK(t *testing.T, url string) (body []byte) {
	sandbox.Eventually(t, func() error {
		response, err := http.Get(url)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if body, err = io.ReadAll(response.Body); err == nil && response.StatusCode != http.StatusOK {
			err = errors.New(string(body))
		}
		return err
	})
	return body
}

func freeAddress() string { return fmt.Sprint("127.0.0.1:", sandbox.FreePort()) }

// certificates makes a folder with tls.crt and tls.key for 127.0.0.1.
func certificates(t *testing.T) (dir string, authority []byte) {
	dir, ca := t.TempDir(), sandbox.NewAuthority("bench")
	sandbox.Must(t, ca.Serving("127.0.0.1").Write(filepath.Join(dir, "tls")))
	return dir, ca.Cert
}

// startWebhook runs the real server, without its controller unless flags say otherwise, and returns once it is ready.
func startWebhook(t *testing.T, api *apiServer, certDir string, flags ...string) (process child, address string) {
	address, probes := freeAddress(), freeAddress()
	process = startChild(t, must(sandbox.Build("webhook")), append([]string{"--kubeconfig", api.Kubeconfig, "--cert-dir", certDir, "--webhook-bind-address", address,
		"--health-probe-bind-address", probes, "--metrics-bind-address", "0", "--controller=false", "--leader-elect=false"}, flags...)...)
	awaitOK(t, "http://"+probes+"/readyz")
	return process, address
}

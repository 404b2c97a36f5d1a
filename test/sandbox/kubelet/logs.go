package kubelet

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Port is where the API server finds container logs, on 127.0.0.1.
func (k *Kubelet) Port() int32 { return int32(k.listener.Addr().(*net.TCPAddr).Port) }

func (k *Kubelet) serveLogs(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.containerLogs)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(k.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (k *Kubelet) containerLogs(w http.ResponseWriter, r *http.Request) {
	pod := &corev1.Pod{}
	if err := k.client.Get(r.Context(), client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("pod")}, pod); err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	faults, _ := k.faultsOf(pod)
	for _, container := range allContainers(pod) {
		if container.Name != r.PathValue("container") {
			continue
		}
		lines := slices.Collect(strings.Lines(faults.of(pod, container).Logs))
		if tail, err := strconv.Atoi(r.URL.Query().Get("tailLines")); err == nil && tail >= 0 {
			lines = lines[max(0, len(lines)-tail):]
		}
		_, _ = io.WriteString(w, strings.Join(lines, ""))
	}
}

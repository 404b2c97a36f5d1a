//go:build operators

package operators

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"runtime"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

const clusterLabel = "cnpg.io/cluster"

// instances stand in for the program in each PostgreSQL pod, which the fake kubelet does not run.
// The operator makes a cluster's next pod only when the earlier ones have reported.
type instances struct{ sb *sandbox.Sandbox }

func standInForInstances(t *testing.T, sb *sandbox.Sandbox) {
	in := instances{sb}
	listener, err := tls.Listen("tcp", ":8000", &tls.Config{GetCertificate: in.certificate})
	sandbox.Must(t, err)
	server := &http.Server{Handler: http.HandlerFunc(in.status), ErrorLog: log.New(io.Discard, "", 0)}
	t.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	go wait.UntilWithContext(sb.Context(), in.promote, time.Second)
}

func (in instances) podAt(ctx context.Context, address net.Addr) (*corev1.Pod, error) {
	ip, _, _ := net.SplitHostPort(address.String())
	var pods corev1.PodList
	err := in.sb.Client.List(ctx, &pods, client.MatchingFields{"status.podIP": ip}, client.MatchingLabels{"cnpg.io/podRole": "instance"})
	if err != nil || len(pods.Items) == 0 {
		return nil, fmt.Errorf("no instance has address %s: %w", ip, err)
	}
	return &pods.Items[0], nil
}

func (in instances) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	pod, err := in.podAt(hello.Context(), hello.Conn.LocalAddr())
	if err != nil {
		return nil, err
	}
	var secret corev1.Secret
	if err := in.sb.Client.Get(hello.Context(), client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[clusterLabel] + "-server"}, &secret); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	return &pair, err
}

func (in instances) status(w http.ResponseWriter, r *http.Request) {
	pod, err := in.podAt(r.Context(), r.Context().Value(http.LocalAddrContextKey).(net.Addr))
	var cluster *unstructured.Unstructured
	if err == nil {
		cluster, err = in.sb.Get(postgres.apiVersion, postgres.kind, pod.Namespace, pod.Labels[clusterLabel])
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	// The operator restarts an instance for ever unless it runs the program that the operator has.
	var program struct {
		Status struct{ AvailableArchitectures []struct{ Hash string } }
	}
	stored, _ := cluster.MarshalJSON()
	if err := json.Unmarshal(stored, &program); err != nil || len(program.Status.AvailableArchitectures) == 0 {
		http.Error(w, "the cluster names no instance manager yet", http.StatusInternalServerError)
		return
	}
	const position = "0/1"
	primary := statusField(cluster, "targetPrimary") == pod.Name
	_ = json.NewEncoder(w).Encode(map[string]any{
		"isPrimary": primary, "isWalReceiverActive": !primary, "systemID": "1", "timeLineID": 1, "instanceArch": runtime.GOARCH,
		"currentLsn": position, "receivedLsn": position, "replayLsn": position, "loadedConfigurationHash": "same",
		"executableHash": program.Status.AvailableArchitectures[0].Hash,
	})
}

// promote confirms the primary that the operator has chosen, once its pod is there.
func (in instances) promote(ctx context.Context) {
	clusters := &unstructured.UnstructuredList{}
	clusters.SetAPIVersion(postgres.apiVersion)
	clusters.SetKind(postgres.kind + "List")
	_ = in.sb.Client.List(ctx, clusters)
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		target := statusField(cluster, "targetPrimary")
		if target != statusField(cluster, "currentPrimary") && in.sb.Client.Get(ctx, client.ObjectKey{Namespace: cluster.GetNamespace(), Name: target}, &corev1.Pod{}) == nil {
			patch := fmt.Appendf(nil, `{"status": {"currentPrimary": %q}}`, target)
			_ = in.sb.Client.Status().Patch(ctx, cluster, client.RawPatch(types.MergePatchType, patch))
		}
	}
}

func statusField(object *unstructured.Unstructured, name string) string {
	value, _, _ := unstructured.NestedString(object.Object, "status", name)
	return value
}

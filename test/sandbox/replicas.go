package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Replica is one process of the server.
type Replica struct {
	*Process
	// WebhookAddress is a host and port; the others are base URLs.
	WebhookAddress, MetricsURL, HealthURL string
}

func (h *Headroom) replaceReplicas(deployment *appsv1.Deployment) error {
	pod := deployment.Spec.Template.Spec
	account, err := h.sandbox.ServiceAccountUser(deployment.Namespace, pod.ServiceAccountName)
	if err != nil {
		return err
	}
	for _, replica := range h.Replicas {
		replica.Kill()
	}
	// A killed leader would otherwise keep its lease from the new replicas until it ran out.
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: HeadroomNamespace, Name: "headroom"}}
	if err := h.sandbox.Client.Delete(h.sandbox.ctx, lease); client.IgnoreNotFound(err) != nil {
		return err
	}
	h.Replicas = nil
	for range *deployment.Spec.Replicas {
		h.Replicas = append(h.Replicas, h.newReplica(pod.Containers[0], account))
	}
	h.service.setReplicas(h.Replicas)
	for _, replica := range h.Replicas {
		err = errors.Join(err, replica.Launch())
	}
	for _, replica := range h.Replicas {
		err = errors.Join(err, replica.AwaitReady())
	}
	return err
}

func (h *Headroom) newReplica(container corev1.Container, account *User) *Replica {
	webhook, metrics, health := loopback(FreePort()), loopback(FreePort()), loopback(FreePort())
	h.started++
	process := h.sandbox.NewProcess(fmt.Sprint("headroom-", h.started), h.options.Binary, slices.Concat(container.Args, []string{
		"--kubeconfig=" + account.Kubeconfig, "--cert-dir=" + h.CertDir,
		"--webhook-bind-address=" + webhook, "--metrics-bind-address=" + metrics, "--health-probe-bind-address=" + health,
	})...)
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			process.Env = append(process.Env, variable.Name+"="+variable.Value)
		}
	}
	process.Ready = answers(probeClient, "http://"+health+container.ReadinessProbe.HTTPGet.Path)
	return &Replica{Process: process, WebhookAddress: webhook, MetricsURL: "http://" + metrics, HealthURL: "http://" + health}
}

// Log is what the present replicas have printed.
func (h *Headroom) Log() string {
	var log strings.Builder
	for _, replica := range h.Replicas {
		log.WriteString(replica.Log())
	}
	return log.String()
}

// Metric sums the replica's series whose line starts with a name and has every given label, each
// written as key="value".
func (r *Replica) Metric(name string, labels ...string) (float64, error) {
	response, err := probeClient.Get(r.MetricsURL + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var sum float64
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		line := lines.Text()
		named := strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")
		if !named || slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
			continue
		}
		value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
		if err != nil {
			return 0, err
		}
		sum += value
	}
	return sum, lines.Err()
}

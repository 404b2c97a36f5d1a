package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

// HeadroomNamespace is where InstallHeadroom puts the chart.
const HeadroomNamespace = "cozy-headroom"

// HeadroomOptions choose how Headroom is installed.
type HeadroomOptions struct {
	// Set are the chart's values, as for helm --set. The replicas value, 1 unless set here, is the
	// number of processes.
	Set []string
	// Chart is a directory or an archive. It defaults to charts/webhook.
	Chart string
	// Binary defaults to a build of cmd/webhook.
	Binary string
}

// Headroom is an installation of the chart. Each replica is a process that runs with the
// Deployment's arguments, under its ServiceAccount; the Deployment itself is scaled to zero.
type Headroom struct {
	Replicas []*Replica
	// CertDir is the replicas' mount of the certificate's Secret.
	CertDir string

	sandbox  *Sandbox
	options  HeadroomOptions
	service  *balancer
	issuer   *Authority
	dnsNames []string
	secret   client.ObjectKey
	// certificate names the Certificate that owns the secret.
	certificate string
	started     int
}

// InstallHeadroom applies the rendered chart, has cert-manager's injector fill in the caBundle,
// starts the replicas, and returns once the API server calls them.
func (s *Sandbox) InstallHeadroom(options HeadroomOptions) (*Headroom, error) {
	h := &Headroom{sandbox: s, options: options, CertDir: s.path("headroom-tls"), issuer: NewAuthority("headroom-ca")}
	var err error
	if options.Binary == "" {
		if h.options.Binary, err = Build("webhook"); err != nil {
			return nil, err
		}
	}
	if h.service, err = newBalancer(s.ctx); err != nil {
		return nil, err
	}
	// The API server warns of a Deployment that is not restricted, and a warning fails the install.
	if err := s.AddNamespace(HeadroomNamespace, map[string]string{"pod-security.kubernetes.io/warn": "restricted"}); err != nil {
		return nil, err
	}
	if err := s.startInjector(); err != nil {
		return nil, err
	}
	return h, h.Upgrade(options.Set...)
}

// Upgrade applies the chart with other values, in place of the earlier ones, and replaces every
// replica. No replica answers in between.
func (h *Headroom) Upgrade(set ...string) error {
	objects, err := h.render(set)
	if err != nil {
		return err
	}
	deployment, err := h.apply(objects)
	if err != nil {
		return fmt.Errorf("applying Headroom's chart: %w", err)
	}
	if err := h.RotateCertificate(); err != nil {
		return err
	}
	if err := h.replaceReplicas(deployment); err != nil {
		return err
	}
	return h.AwaitServing()
}

func (h *Headroom) render(set []string) ([]*unstructured.Unstructured, error) {
	chart := cmp.Or(h.options.Chart, filepath.Join(Root(), "charts", "webhook"))
	args := []string{"template", "headroom", chart, "--namespace", HeadroomNamespace, "--no-hooks", "--set", "replicas=1"}
	for _, value := range set {
		args = append(args, "--set", value)
	}
	output := h.sandbox.Helm(args...)
	if err := output.Err(); err != nil {
		return nil, fmt.Errorf("rendering Headroom's chart: %w", err)
	}
	return Decode(output.Stdout)
}

// apply changes only what a cluster without a network needs: the Service leads to loopback, and
// the Deployment makes no pods.
func (h *Headroom) apply(objects []*unstructured.Unstructured) (*appsv1.Deployment, error) {
	deployment := &appsv1.Deployment{}
	for _, object := range objects {
		var err error
		switch object.GetKind() {
		case "Deployment":
			err = errors.Join(Scheme.Convert(object, deployment, nil), unstructured.SetNestedField(object.Object, int64(0), "spec", "replicas"))
		case "Service":
			err = errors.Join(
				unstructured.SetNestedField(object.Object, string(corev1.ServiceTypeExternalName), "spec", "type"),
				unstructured.SetNestedField(object.Object, "localhost", "spec", "externalName"))
		case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
			err = setWebhookPorts(object, h.service.port())
		case "Certificate":
			if names, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "dnsNames"); len(names) > 0 {
				secret, _, _ := unstructured.NestedString(object.Object, "spec", "secretName")
				h.dnsNames, h.secret, h.certificate = names, client.ObjectKey{Namespace: object.GetNamespace(), Name: secret}, object.GetName()
			}
		}
		if err != nil {
			return nil, err
		}
	}
	warnings, err := h.sandbox.SubmitObjects(objects...)
	for _, warning := range warnings {
		if strings.Contains(warning, "PodSecurity") {
			err = errors.Join(err, errors.New(warning))
		}
	}
	return deployment, err
}

func setWebhookPorts(configuration *unstructured.Unstructured, port int) error {
	webhooks, _, err := unstructured.NestedSlice(configuration.Object, "webhooks")
	for _, webhook := range webhooks {
		err = errors.Join(err, unstructured.SetNestedField(webhook.(map[string]any), int64(port), "clientConfig", "service", "port"))
	}
	return errors.Join(err, unstructured.SetNestedSlice(configuration.Object, webhooks, "webhooks"))
}

// AwaitServing waits until the API server gets answers through both webhook configurations.
func (h *Headroom) AwaitServing() error { return h.sandbox.AwaitHeadroom() }

// AwaitHeadroom is AwaitServing, however Headroom was installed.
func (s *Sandbox) AwaitHeadroom() error {
	return Poll(func() error {
		review := &v1alpha1.Review{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "probe"}}
		if err := s.Client.Create(s.ctx, review, client.DryRunAll); err != nil {
			return err
		}
		broken := &v1alpha1.HeadroomPolicy{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}
		broken.Spec.Requirements = []v1alpha1.Requirement{{Rule: "("}}
		err := s.Client.Create(s.ctx, broken, client.DryRunAll)
		if review.Status == nil || err == nil || !strings.Contains(err.Error(), "denied the request") {
			return errors.Join(errors.New("the API server does not call Headroom"), err)
		}
		return nil
	})
}

package sandbox

import (
	"fmt"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DeployHeadroom installs a chart on the real node with helm, under Pod Security restricted, and
// returns once the API server calls it. The image is a reference with a tag, and set has further
// values. The certificate is the sandbox's own, so no cert-manager is needed.
func (s *Sandbox) DeployHeadroom(chart, image string, set ...string) error {
	if err := s.AddNamespace(HeadroomNamespace, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}); err != nil {
		return err
	}
	pair := s.CA.Serving("headroom." + HeadroomNamespace + ".svc")
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: HeadroomNamespace, Name: "sandbox-tls"},
		Type:       corev1.SecretTypeTLS,
		Data:       map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key},
	}
	if err := s.Client.Create(s.ctx, secret); err != nil {
		return err
	}
	colon := strings.LastIndexByte(image, ':')
	args := []string{
		"install", "headroom", chart, "--namespace=" + HeadroomNamespace, "--wait", "--timeout=" + Patience.String(),
		"--set=image.repository=" + image[:colon], "--set-string=image.tag=" + image[colon+1:],
		"--set=tls.secretName=" + secret.Name, "--set-file=tls.caBundle=" + s.path("ca.crt"),
	}
	for _, value := range set {
		args = append(args, "--set="+value)
	}
	if err := s.Helm(args...).Err(); err != nil {
		return fmt.Errorf("installing Headroom: %w\n%s\n%s", err, s.Kubectl("", "describe", "pods", "--namespace="+HeadroomNamespace), s.HeadroomPodLogs())
	}
	return s.AwaitHeadroom()
}

// HeadroomPodLogs is what the server's pods on the real node have printed.
func (s *Sandbox) HeadroomPodLogs() string {
	return s.Kubectl("", "logs", "--namespace="+HeadroomNamespace, "--selector=app.kubernetes.io/component=server", "--tail=-1").String()
}

// keepPodLogs copies the real node's container logs to where the programs' logs are.
func (s *Sandbox) keepPodLogs() {
	if s.RealKubelet != nil {
		_ = os.CopyFS(s.path("logs", "pods"), os.DirFS("/var/log/pods"))
	}
}

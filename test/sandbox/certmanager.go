package sandbox

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// StartCertManager runs cert-manager's real controllers, which issue and renew certificates, and its injector.
func (s *Sandbox) StartCertManager() error {
	if err := s.startCertManagerProgram("cert-manager", "certificates", "issuers", "certificaterequests", "clusterissuers"); err != nil {
		return err
	}
	return s.startCertManagerProgram("cainjector")
}

func (s *Sandbox) startInjector() error {
	return s.startCertManagerProgram("cainjector", "certificates", "issuers")
}

func (s *Sandbox) startCertManagerProgram(name string, crds ...string) error {
	for _, crd := range crds {
		if err := s.applyModuleCRD("github.com/cert-manager/cert-manager", "deploy/crds/cert-manager.io_"+crd+".yaml"); err != nil {
			return err
		}
	}
	user, err := s.NewUser("system:serviceaccount:cert-manager:"+name, masters)
	if err != nil {
		return err
	}
	program, err := s.newProgram(name)
	if err != nil {
		return err
	}
	program.Env = append(program.Env, "KUBECONFIG="+user.Kubeconfig)
	return program.Launch()
}

// RotateCertificate does what cert-manager's issuer and the kubelet would: it puts a new
// certificate for the Certificate's names into its Secret, and swaps it into CertDir.
func (h *Headroom) RotateCertificate() error {
	if h.certificate == "" {
		return errors.New("the chart has no Certificate with dnsNames")
	}
	pair := h.NewCertificate()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: h.secret.Namespace, Name: h.secret.Name}}
	_, err := controllerutil.CreateOrUpdate(h.sandbox.ctx, h.sandbox.Client, secret, func() error {
		secret.Annotations = map[string]string{"cert-manager.io/certificate-name": h.certificate}
		secret.Type = corev1.SecretTypeTLS
		secret.Data = map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key, "ca.crt": h.issuer.Cert}
		return nil
	})
	if err != nil {
		return err
	}
	return mountSecret(h.CertDir, secret.Data)
}

// NewCertificate issues a certificate that the API server would accept from a replica.
func (h *Headroom) NewCertificate() KeyPair { return h.issuer.Serving(h.dnsNames...) }

// ServedCertificate is the certificate, as PEM, that a replica presents. It is verified as the API
// server verifies it.
func (h *Headroom) ServedCertificate(replica *Replica) ([]byte, error) {
	roots := x509.NewCertPool()
	roots.AddCert(h.issuer.cert)
	connection, err := tls.Dial("tcp", replica.WebhookAddress, &tls.Config{RootCAs: roots, ServerName: h.dnsNames[0]})
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: connection.ConnectionState().PeerCertificates[0].Raw}), nil
}

// mountSecret lays files out as the kubelet does: each is a link through ..data, which is swapped
// in one step.
func mountSecret(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	version, err := os.MkdirTemp(dir, "..version")
	if err != nil {
		return err
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(version, name), content, 0o600))
		if linked := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); !os.IsExist(linked) {
			err = errors.Join(err, linked)
		}
	}
	data := filepath.Join(dir, "..data")
	previous, _ := os.Readlink(data)
	return errors.Join(err, os.Symlink(version, data+"_tmp"), os.Rename(data+"_tmp", data), os.RemoveAll(previous))
}

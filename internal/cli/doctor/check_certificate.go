package doctor

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// cert-manager renews the chart's certificate 30 days before it expires, so less than this means that it has not.
const expiryWarning = 14 * 24 * time.Hour

// checkCertificate verifies the server's certificate as the API server does.
func checkCertificate(ctx context.Context, found *installation) Result {
	deployment, err := found.deployment()
	if err != nil {
		return unknown(err)
	}
	volumes := deployment.Spec.Template.Spec.Volumes
	i := slices.IndexFunc(volumes, func(volume corev1.Volume) bool { return volume.Name == "tls" && volume.Secret != nil })
	if i < 0 {
		return unknown(errors.New("the server mounts no Secret as its volume tls"))
	}
	action := fmt.Sprintf("Replace Secret %s if it is your own, or see why cert-manager has not: kubectl describe certificate %s -n %s",
		volumes[i].Secret.SecretName, name, deployment.Namespace)
	secret, err := get[corev1.Secret](ctx, found.Reader, cluster.SecretKind, deployment.Namespace, volumes[i].Secret.SecretName)
	if err != nil && !errors.Is(err, errNotFound) {
		return unknown(err)
	}
	var expires time.Time
	if err == nil {
		expires, err = verify(found, secret.Data[corev1.TLSCertKey])
	}
	switch date := expires.UTC().Format(time.DateOnly); {
	case err != nil:
		return Result{Status: Fail, Message: fmt.Sprintf("The API server cannot trust the server: %v.", err), Action: action}
	case expires.Sub(found.Now) < expiryWarning:
		return Result{Status: Warn, Message: "The certificate expires on " + date + ".", Action: action}
	default:
		return ok("The certificate is trusted, and valid until %s.", date)
	}
}

func verify(found *installation, served []byte) (expires time.Time, err error) {
	reviews, err := found.reviews()
	if err != nil {
		return expires, err
	}
	roots, err := cert.NewPoolFromBytes(reviews.CABundle)
	if err != nil {
		return expires, errors.New("the webhook's caBundle holds no certificate")
	}
	chain, err := cert.ParseCertsPEM(served)
	if err != nil {
		return expires, fmt.Errorf("%s: %w", corev1.TLSCertKey, err)
	}
	intermediates := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		intermediates.AddCert(certificate)
	}
	_, err = chain[0].Verify(x509.VerifyOptions{
		DNSName: reviews.Service.Name + "." + reviews.Service.Namespace + ".svc",
		Roots:   roots, Intermediates: intermediates, CurrentTime: found.Now,
	})
	return chain[0].NotAfter, err
}

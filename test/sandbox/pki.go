package sandbox

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// KeyPair is a certificate and its key, as PEM.
type KeyPair struct{ Cert, Key []byte }

// Write saves the pair as prefix.crt and prefix.key.
func (p KeyPair) Write(prefix string) error {
	return errors.Join(os.WriteFile(prefix+".crt", p.Cert, 0o600), os.WriteFile(prefix+".key", p.Key, 0o600))
}

// Authority is a certificate authority.
type Authority struct {
	KeyPair
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// NewAuthority makes a self-signed authority.
func NewAuthority(name string) *Authority {
	return sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}, nil)
}

// Serving issues a server's certificate for host names and addresses.
func (a *Authority) Serving(hosts ...string) KeyPair {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "sandbox"},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return sign(template, a).KeyPair
}

// Client issues the certificate of a user in groups.
func (a *Authority) Client(user string, groups ...string) KeyPair {
	return sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: groups},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, a).KeyPair
}

// sign gives the template a new key. A nil issuer makes it self-signed.
func sign(template *x509.Certificate, issuer *Authority) *Authority {
	key := infallible(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	if issuer == nil {
		issuer = &Authority{cert: template, key: key}
	}
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().AddDate(0, 3, 0)
	der := infallible(x509.CreateCertificate(rand.Reader, template, issuer.cert, key.Public(), issuer.key))
	return &Authority{
		KeyPair: KeyPair{
			Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
			Key:  infallible(keyutil.MarshalPrivateKeyToPEM(key)),
		},
		cert: infallible(x509.ParseCertificate(der)),
		key:  key,
	}
}

// infallible unwraps calls that only a mistake in this package can fail.
func infallible[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

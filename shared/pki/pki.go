// Package pki issues the certificates that Refit's own servers present.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// backdate lets a peer whose clock is slow accept a certificate that was issued just now.
const backdate = time.Hour

// Pair is a certificate and its private key, both as PEM.
type Pair struct {
	Cert []byte
	Key  []byte
}

// TLS parses the pair. The result's Leaf is set.
func (p Pair) TLS() (tls.Certificate, error) {
	parsed, err := tls.X509KeyPair(p.Cert, p.Key)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("parsing a certificate and its key: %w", err)
	}
	return parsed, nil
}

// NewAuthority makes a self-signed certificate authority.
func NewAuthority(name string, now time.Time, lifetime time.Duration) (Pair, error) {
	return sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}, nil)
}

// NewServer makes a serving certificate for hosts, which are DNS names or IP addresses.
func NewServer(authority Pair, hosts []string, now time.Time, lifetime time.Duration) (Pair, error) {
	return newLeaf(authority, hosts, now, lifetime, x509.ExtKeyUsageServerAuth)
}

// NewPeer makes a certificate for both serving and dialling, as the members of a NATS cluster need.
func NewPeer(authority Pair, hosts []string, now time.Time, lifetime time.Duration) (Pair, error) {
	return newLeaf(authority, hosts, now, lifetime, x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth)
}

func newLeaf(
	authority Pair,
	hosts []string,
	now time.Time,
	lifetime time.Duration,
	usages ...x509.ExtKeyUsage,
) (Pair, error) {
	issuer, err := authority.TLS()
	if err != nil {
		return Pair{}, err
	}
	template := &x509.Certificate{
		NotBefore:   now.Add(-backdate),
		NotAfter:    now.Add(lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: usages,
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return sign(template, &issuer)
}

// sign gives template a fresh key and signs it with issuer, or with that key if issuer is nil.
func sign(template *x509.Certificate, issuer *tls.Certificate) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, fmt.Errorf("generating a key: %w", err)
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return Pair{}, fmt.Errorf("signing a certificate: %w", err)
	}
	certPEM, err := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	if err != nil {
		return Pair{}, fmt.Errorf("encoding a certificate: %w", err)
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return Pair{}, fmt.Errorf("encoding a key: %w", err)
	}
	return Pair{Cert: certPEM, Key: keyPEM}, nil
}

package pki

import (
	"crypto/x509"
	"testing"
	"time"
)

func TestAServingCertificateIsValidOnlyForItsHostsAndLifetime(t *testing.T) {
	now := time.Now()
	authority, err := NewAuthority("ca", now, 48*time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	pair, err := NewServer(authority, []string{"refit.example", "192.0.2.1"}, now, time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := pair.TLS()
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority.Cert)
	for name, c := range map[string]struct {
		options x509.VerifyOptions
		valid   bool
	}{
		"its name":         {x509.VerifyOptions{DNSName: "refit.example"}, true},
		"its address":      {x509.VerifyOptions{DNSName: "192.0.2.1"}, true},
		"a slow clock":     {x509.VerifyOptions{CurrentTime: now.Add(-30 * time.Minute)}, true},
		"another name":     {x509.VerifyOptions{DNSName: "other.example"}, false},
		"after it expires": {x509.VerifyOptions{CurrentTime: now.Add(2 * time.Hour)}, false},
		"as a client":      {x509.VerifyOptions{KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}, false},
	} {
		c.options.Roots = roots
		if _, err := parsed.Leaf.Verify(c.options); (err == nil) != c.valid {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

package authority

import (
	"bytes"
	"crypto/x509"
	"testing"
	"time"

	"refit.dev/shared/pki"
)

func TestCertificatesStayTrustedThroughRenewals(t *testing.T) {
	const day = 24 * time.Hour
	var authorities Authorities
	serving, renewals := NewServing(Keeper{}, "injector.test"), 0
	for now := time.Now(); now.Before(time.Now().Add(3 * lifetime)); now = now.Add(3 * day) {
		// The API server is always one visit behind the Secret.
		trusted := x509.NewCertPool()
		behind := trusted.AppendCertsFromPEM(authorities.Bundle())
		next, changed, err := authorities.renewed(now)
		if err != nil {
			t.Fatal(err)
		}
		if authorities = next; changed {
			renewals++
		}
		certificate, err := serving.refresh(authorities, now)
		if err != nil {
			t.Fatal(err)
		}
		_, err = certificate.Leaf.Verify(
			x509.VerifyOptions{DNSName: "injector.test", Roots: trusted, CurrentTime: now.Add(3 * day)},
		)
		if behind && err != nil {
			t.Fatalf("on %s: %v", now, err)
		}
	}
	if renewals != 6 {
		t.Errorf("got %d authorities in six years", renewals)
	}
}

func TestADamagedAuthorityIsReplaced(t *testing.T) {
	authorities, changed, err := Authorities{Newer: pki.Pair{Cert: []byte("damaged")}}.renewed(time.Now())
	if err != nil || !changed || bytes.Contains(authorities.Bundle(), []byte("damaged")) {
		t.Errorf("got %s, %v, %v", authorities.Bundle(), changed, err)
	}
}

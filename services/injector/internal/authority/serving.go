package authority

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	"refit.dev/shared/pki"
)

const (
	servingLifetime = 7 * 24 * time.Hour
	servingRenewal  = servingLifetime / 2
)

// Serving keeps this replica's serving certificate.
type Serving struct {
	keeper Keeper
	host   string

	mu      sync.Mutex
	signer  pki.Pair
	current *tls.Certificate
}

// NewServing returns a Serving whose certificates are for host.
func NewServing(keeper Keeper, host string) *Serving { return &Serving{keeper: keeper, host: host} }

// Certificate is a tls.Config's GetCertificate. It signs a new certificate when the CA has changed, or when half of the
// present certificate's lifetime has passed.
func (s *Serving) Certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	authorities, err := s.keeper.Read(hello.Context())
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err == nil && s.keeper.Issued:
		return s.useIssued(authorities.Issued)
	case err == nil:
		return s.refresh(authorities, s.keeper.Clock.Now())
	case s.current != nil:
		// The Secret cannot be read. The caBundle changes only when the Secret is created again, so the API server
		// still trusts the present certificate.
		return s.current, nil
	default:
		return nil, err
	}
}

func (s *Serving) useIssued(issued pki.Pair) (*tls.Certificate, error) {
	certificate, err := issued.TLS()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNotIssued, err)
	}
	s.current = &certificate
	return s.current, nil
}

func (s *Serving) refresh(authorities Authorities, now time.Time) (*tls.Certificate, error) {
	signer := authorities.Signer(now)
	if s.current != nil && bytes.Equal(signer.Cert, s.signer.Cert) && s.current.Leaf.NotAfter.Sub(now) > servingRenewal {
		return s.current, nil
	}
	pair, err := pki.NewServer(signer, []string{s.host}, now, servingLifetime)
	if err != nil {
		return nil, err
	}
	certificate, err := pair.TLS()
	if err != nil {
		return nil, err
	}
	s.signer = signer
	s.current = &certificate
	return s.current, nil
}

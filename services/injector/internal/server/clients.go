package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// clientAuthorities parses --webhook-client-ca. It returns nil if that is not set.
func clientAuthorities(text string) (*x509.CertPool, error) {
	if text == "" {
		return nil, nil
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(text)) {
		return nil, errors.New("--webhook-client-ca must hold certificates in PEM, and not a file's name")
	}
	return pool, nil
}

// newServer returns the webhook server. If authorities is not nil, the server answers only clients with a certificate
// from one of them.
func newServer(options webhook.Options, authorities *x509.CertPool) webhook.Server {
	if authorities == nil {
		return webhook.NewServer(options)
	}
	// The readiness check connects without a certificate. So the TLS handshake allows that, and certifiedOnly refuses
	// the request instead.
	options.TLSOpts = append(options.TLSOpts, func(config *tls.Config) {
		config.ClientCAs = authorities
		config.ClientAuth = tls.VerifyClientCertIfGiven
	})
	return certifiedOnly{webhook.NewServer(options)}
}

// certifiedOnly is a server that refuses every request without a verified client certificate.
type certifiedOnly struct{ webhook.Server }

func (s certifiedOnly) Register(path string, next http.Handler) {
	s.Server.Register(path, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if len(request.TLS.VerifiedChains) == 0 {
			http.Error(w, "this injector answers only clients with a certificate", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, request)
	}))
}

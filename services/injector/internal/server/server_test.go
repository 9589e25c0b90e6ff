package server

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

func TestAnInvalidFlagIsNamed(t *testing.T) {
	for argument, valid := range map[string]bool{
		"--webhook-url=https://injector.example:9443": true,
		"--pod-failure-policy=Ignore":                 true,
		"--webhook-url=http://injector.example":       false,
		"--webhook-address=9443":                      false,
		"--pod-failure-policy=ignore":                 false,
		"--webhook-client-ca=ca.pem":                  false,
		"--kruise-namespace=Not_A_Name":               false,
	} {
		var options Options
		flags := pflag.NewFlagSet("injector", pflag.ContinueOnError)
		options.AddFlags(flags)
		if err := flags.Parse([]string{argument}); err != nil {
			t.Fatal(err)
		}
		flag, _, _ := strings.Cut(argument, "=")
		err := options.Validate()
		if (err == nil) != valid || (err != nil && !strings.Contains(err.Error(), flag)) {
			t.Errorf("%s: got %v", argument, err)
		}
	}
}

func TestWithAClientCAOnlyCertifiedRequestsAreAnswered(t *testing.T) {
	certified := &tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{{{}}}}
	for name, c := range map[string]struct {
		authorities *x509.CertPool
		connection  *tls.ConnectionState
		want        int
	}{
		"no client CA":           {nil, &tls.ConnectionState{}, http.StatusOK},
		"no certificate":         {x509.NewCertPool(), &tls.ConnectionState{}, http.StatusForbidden},
		"a verified certificate": {x509.NewCertPool(), certified, http.StatusOK},
	} {
		server := newServer(webhook.Options{}, c.authorities)
		server.Register("/pods", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/pods", nil)
		request.TLS = c.connection
		recorder := httptest.NewRecorder()
		server.WebhookMux().ServeHTTP(recorder, request)
		if recorder.Code != c.want {
			t.Errorf("%s: got %d, want %d", name, recorder.Code, c.want)
		}
	}
}

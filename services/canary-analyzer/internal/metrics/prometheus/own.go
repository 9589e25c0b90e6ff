package prometheus

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/spf13/pflag"

	"refit.dev/services/canary-analyzer/internal/outbound"
)

// Own is the operator's Prometheus. Its credentials run only the queries that Refit builds.
type Own struct {
	URL                      string
	PodLabel, NamespaceLabel string

	tokenFile, usernameFile, passwordFile, caFile string
}

// AddFlags gives it defaults that fit kube-prometheus-stack in the namespace monitoring.
func (o *Own) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(
		&o.URL,
		"prometheus-url",
		"http://prometheus-operated.monitoring.svc:9090",
		"`URL` of the Prometheus that checks ask",
	)
	flags.StringVar(&o.PodLabel, "prometheus-pod-label", "pod", "`label` that holds a series' pod")
	flags.StringVar(
		&o.NamespaceLabel,
		"prometheus-namespace-label",
		"namespace",
		"`label` that holds that pod's namespace",
	)
	flags.StringVar(&o.tokenFile, "prometheus-token-file", "", "`file` with a bearer token for it")
	flags.StringVar(&o.usernameFile, "prometheus-username-file", "", "`file` with a user name for it")
	flags.StringVar(&o.passwordFile, "prometheus-password-file", "", "`file` with that user's password")
	flags.StringVar(&o.caFile, "prometheus-ca-file", "", "`file` with the authority that signed its certificate")
}

// Validate checks the flags.
func (o *Own) Validate() error {
	address, err := outbound.Parse(o.URL)
	switch {
	case err != nil:
		return fmt.Errorf("--prometheus-url: %w", err)
	case address.User != nil:
		return errors.New(
			"--prometheus-url must hold no credentials, since users' templates may use it; see --prometheus-password-file",
		)
	case !model.LegacyValidation.IsValidLabelName(o.PodLabel) || !model.LegacyValidation.IsValidLabelName(o.NamespaceLabel):
		return errors.New("--prometheus-pod-label and --prometheus-namespace-label must be names of labels")
	case (o.usernameFile == "") != (o.passwordFile == "") || (o.tokenFile != "" && o.usernameFile != ""):
		return errors.New(
			"give either --prometheus-token-file, or both --prometheus-username-file and --prometheus-password-file",
		)
	}
	_, err = o.Server()
	return err
}

// Server reads the files each time, so that new credentials need no restart.
func (o *Own) Server() (Server, error) {
	var failure error
	read := func(path string) string {
		if path == "" {
			return ""
		}
		data, err := os.ReadFile(path)
		failure = errors.Join(failure, err)
		return strings.TrimSpace(string(data))
	}
	// The operator chose this address, so it needs no guard.
	server := Server{
		Address: o.URL, Token: read(o.tokenFile), Username: read(o.usernameFile), Password: read(o.passwordFile),
		Policy: outbound.Policy{AllowLinkLocal: true},
	}
	if authority := read(o.caFile); authority != "" {
		server.TLS = &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
		if !server.TLS.RootCAs.AppendCertsFromPEM([]byte(authority)) {
			failure = errors.Join(failure, errors.New("--prometheus-ca-file holds no certificate"))
		}
	}
	if failure != nil {
		return Server{}, fmt.Errorf("reading the credentials for Prometheus: %w", failure)
	}
	return server, nil
}

// Anonymous returns the same server with no credentials.
func (o *Own) Anonymous() (Server, error) {
	server, err := o.Server()
	server.Token, server.Username, server.Password = "", "", ""
	return server, err
}

package prometheus

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/spf13/pflag"

	"refit.dev/services/canary-analyzer/internal/outbound"
)

// Default is the Prometheus that the operator names by flags. Its credentials are used only for the queries that Refit
// builds itself.
type Default struct {
	URL string
	// PodLabel and NamespaceLabel are the labels that say which pod a series was scraped from.
	PodLabel, NamespaceLabel string

	// proxyNamespaceLabels are the labels in which proxies put the namespace that a request went to.
	proxyNamespaceLabels []string

	tokenFile, usernameFile, passwordFile, caFile string
}

// AddFlags declares the flags. Their defaults fit kube-prometheus-stack in the namespace monitoring.
func (d *Default) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&d.URL, "prometheus-url", "http://prometheus-operated.monitoring.svc:9090",
		"`URL` of the Prometheus that checks ask")
	flags.StringVar(&d.PodLabel, "prometheus-pod-label", "pod", "`label` that has a series' pod")
	flags.StringVar(&d.NamespaceLabel, "prometheus-namespace-label", "namespace", "`label` that has that pod's namespace")
	flags.StringSliceVar(&d.proxyNamespaceLabels, "prometheus-proxy-namespace-labels",
		[]string{"destination_workload_namespace", "destination_service_namespace", "exported_namespace"},
		"`labels` in which proxies put the namespace that a request went to")
	flags.StringVar(&d.tokenFile, "prometheus-token-file", "", "`file` with a bearer token for Prometheus")
	flags.StringVar(&d.usernameFile, "prometheus-username-file", "", "`file` with a user name for Prometheus")
	flags.StringVar(&d.passwordFile, "prometheus-password-file", "", "`file` with that user's password")
	flags.StringVar(&d.caFile, "prometheus-ca-file", "", "`file` with the authority that signed its certificate")
}

// HasNamespace reports whether the operator vouches that a label's value is the namespace that a series is about.
func (d *Default) HasNamespace(label string) bool {
	return label == d.NamespaceLabel || slices.Contains(d.proxyNamespaceLabels, label)
}

// Validate checks the flags.
func (d *Default) Validate() error {
	address, err := outbound.Parse(d.URL)
	if err != nil {
		return fmt.Errorf("--prometheus-url: %w", err)
	}
	if address.User != nil {
		return errors.New("--prometheus-url must hold no credentials, since users' templates may use it; " +
			"see --prometheus-password-file")
	}
	isLabelName := model.LegacyValidation.IsValidLabelName
	if !isLabelName(d.PodLabel) || !isLabelName(d.NamespaceLabel) {
		return errors.New("--prometheus-pod-label and --prometheus-namespace-label must be names of labels")
	}
	hasToken, hasUser, hasPassword := d.tokenFile != "", d.usernameFile != "", d.passwordFile != ""
	if hasUser != hasPassword || (hasToken && hasUser) {
		return errors.New("give either --prometheus-token-file, " +
			"or both --prometheus-username-file and --prometheus-password-file")
	}
	_, err = d.Server()
	return err
}

// Server returns the server with the operator's credentials. It reads their files each time, so that a rotated Secret
// needs no restart.
func (d *Default) Server() (Server, error) {
	token, tokenErr := readOptional(d.tokenFile)
	username, usernameErr := readOptional(d.usernameFile)
	password, passwordErr := readOptional(d.passwordFile)
	tlsConfig, tlsErr := d.tlsConfig()
	if err := errors.Join(tokenErr, usernameErr, passwordErr, tlsErr); err != nil {
		return Server{}, fmt.Errorf("reading the credentials for Prometheus: %w", err)
	}
	return Server{
		Address:  d.URL,
		Token:    token,
		Username: username,
		Password: password,
		TLS:      tlsConfig,
		// The operator chose this address, so the restriction on users' addresses does not apply.
		Policy: outbound.Policy{AllowLinkLocal: true},
	}, nil
}

// tlsConfig is nil, and so trusts the system's authorities, unless the operator names one.
func (d *Default) tlsConfig() (*tls.Config, error) {
	authority, err := readOptional(d.caFile)
	if authority == "" {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(authority)) {
		return nil, errors.New("--prometheus-ca-file holds no certificate")
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

func readOptional(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	data, err := os.ReadFile(path)
	return strings.TrimSpace(string(data)), err
}

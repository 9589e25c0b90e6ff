package prometheus

import (
	"fmt"
	"strings"

	"refit.dev/services/canary-analyzer/internal/metrics"
	"refit.dev/services/canary-analyzer/internal/outbound"
)

// Connector makes clients for queries that users wrote. Those never get the operator's credentials, which may read
// every tenant's metrics.
type Connector struct {
	Default *Default
	// Policy restricts the addresses that users give.
	Policy outbound.Policy
}

// Anonymous returns the server at a user's address, or the operator's if that is empty, with no credentials.
func (c Connector) Anonymous(address string) (Server, error) {
	if address == "" {
		server, err := c.Default.Server()
		return Server{Address: server.Address, TLS: server.TLS, Policy: server.Policy}, err
	}
	_, err := outbound.Parse(address)
	return Server{Address: address, Policy: c.Policy}, err
}

// Connect returns the server that a MetricTemplate names. An error completes the sentence "The MetricTemplate ...".
func (c Connector) Connect(settings metrics.Settings) (metrics.Provider, error) {
	server, err := c.Anonymous(settings.Address)
	if err != nil {
		return nil, fmt.Errorf("has an address that cannot be used: %w", err)
	}
	server.Header = settings.Headers
	if settings.InsecureSkipVerify {
		server.TLS = outbound.Insecure(true)
	}
	if settings.SecretRef == nil {
		return server, nil
	}
	server.Token = strings.TrimSpace(string(settings.Secret["token"]))
	server.Username = string(settings.Secret["username"])
	server.Password = string(settings.Secret["password"])
	if server.Token == "" && (server.Username == "" || server.Password == "") {
		return nil, fmt.Errorf("names Secret %s, which needs a token, or a username and a password", settings.SecretRef.Name)
	}
	return server, nil
}

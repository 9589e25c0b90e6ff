package measure

import (
	"context"
	"fmt"
	"strings"

	"refit.dev/services/canary-analyzer/internal/metrics/prometheus"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	"refit.dev/services/canary-analyzer/internal/outbound"
	"refit.dev/services/canary-analyzer/internal/reference"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Query is one that is ready to be sent.
type Query struct {
	Server prometheus.Server
	Text   string
}

// Template renders the MetricTemplate that an object in a namespace refers to.
func (m Measurer) Template(
	ctx context.Context,
	from string,
	ref refit.Reference,
	values querytemplate.Values,
) (query Query, err error) {
	var template flagger.MetricTemplate
	if err := m.Resolver.Get(ctx, from, "MetricTemplate", ref, &template); err != nil {
		return query, err
	}
	unusable := func(reason, format string, cause string) error {
		return reference.Unusable{
			Reason:  reason,
			Message: fmt.Sprintf("MetricTemplate %s/%s "+format, template.Namespace, template.Name, cause),
		}
	}
	provider := template.Spec.Provider
	if provider.Type != "prometheus" {
		return query, unusable(
			"ProviderNotSupported",
			"has the provider %s, and Refit supports only prometheus",
			provider.Type,
		)
	}
	values.Trusted = template.Namespace == from
	if query.Text, err = querytemplate.Render(template.Spec.Query, values); err != nil {
		return query, unusable("MetricTemplateInvalid", "is not valid: %s", err.Error())
	}
	if query.Server, err = m.Anonymous(provider.Address); err != nil {
		return query, unusable("MetricTemplateInvalid", "has an address that cannot be used: %s", err.Error())
	}
	if query.Server.Header = provider.Headers; provider.InsecureSkipVerify {
		query.Server.TLS = outbound.Insecure(true)
	}
	if provider.SecretRef == nil {
		return query, nil
	}
	data, err := m.Resolver.Secret(ctx, template.Namespace, provider.SecretRef.Name)
	server := &query.Server
	server.Token, server.Username, server.Password = strings.TrimSpace(
		string(data["token"]),
	), string(
		data["username"],
	), string(
		data["password"],
	)
	if err == nil && server.Token == "" && (server.Username == "" || server.Password == "") {
		err = unusable(
			"MetricTemplateInvalid",
			"names Secret %s, which needs a token, or a username and a password",
			provider.SecretRef.Name,
		)
	}
	return query, err
}

// Anonymous returns the server at a user's address, or the operator's if that is empty. A user's query
// never gets the operator's credentials.
func (m Measurer) Anonymous(address string) (prometheus.Server, error) {
	if address == "" {
		return m.Own.Anonymous()
	}
	_, err := outbound.Parse(address)
	return prometheus.Server{Address: address, Policy: m.Policy}, err
}

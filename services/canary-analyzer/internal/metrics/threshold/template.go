package threshold

import (
	"context"
	"fmt"

	"refit.dev/services/canary-analyzer/internal/metrics"
	"refit.dev/services/canary-analyzer/internal/metrics/prometheus"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/conditions"
)

// ReasonProviderNotSupported is the reason for a MetricTemplate whose provider Refit lacks.
const ReasonProviderNotSupported = "ProviderNotSupported"

// providers has a constructor for each of flagger.SupportedMetricProviders.
func (q Querier) providers() map[string]func(metrics.Settings) (metrics.Provider, error) {
	return map[string]func(metrics.Settings) (metrics.Provider, error){
		"prometheus": prometheus.Connector{Default: q.Prometheus, Policy: q.Policy}.Connect,
	}
}

// FindTemplate reads, from the cache alone, the MetricTemplate that an object in fromNamespace refers to. It returns a
// StalledError if there is none that may be used, or if Refit lacks its provider.
func (q Querier) FindTemplate(
	ctx context.Context,
	fromNamespace string,
	ref refit.Reference,
) (*flagger.MetricTemplate, error) {
	template := &flagger.MetricTemplate{}
	if err := q.Resolver.Get(ctx, fromNamespace, "MetricTemplate", ref, template); err != nil {
		return nil, err
	}
	if err := template.Spec.Provider.CheckSupported(); err != nil {
		return nil, templateError(template, ReasonProviderNotSupported, err.Error())
	}
	return template, nil
}

// FromTemplate prepares the query of the MetricTemplate that an object in fromNamespace refers to. After an error the
// query has its text, if that could be rendered.
func (q Querier) FromTemplate(
	ctx context.Context,
	fromNamespace string,
	ref refit.Reference,
	values querytemplate.Values,
) (Query, error) {
	template, err := q.FindTemplate(ctx, fromNamespace, ref)
	if err != nil {
		return Query{}, err
	}
	var query Query
	values.Trusted = template.Namespace == fromNamespace
	query.Text, err = querytemplate.Render(template.Spec.Query, values)
	if err != nil {
		return query, templateError(template, "MetricTemplateInvalid", "is not valid: "+err.Error())
	}

	settings := metrics.Settings{MetricProvider: template.Spec.Provider}
	if settings.SecretRef != nil {
		settings.Secret, err = q.Resolver.Secret(ctx, template.Namespace, settings.SecretRef.Name)
		if err != nil {
			return query, err
		}
	}
	query.Provider, err = q.providers()[settings.Type](settings)
	if err != nil {
		return query, templateError(template, "MetricTemplateInvalid", err.Error())
	}
	return query, nil
}

// PrometheusAt returns the Prometheus at a user's address, or the operator's if that is empty, with no credentials.
func (q Querier) PrometheusAt(address string) (metrics.Provider, error) {
	return prometheus.Connector{Default: q.Prometheus, Policy: q.Policy}.Anonymous(address)
}

func templateError(template *flagger.MetricTemplate, reason, problem string) error {
	return conditions.StalledError{
		Reason:  reason,
		Message: fmt.Sprintf("MetricTemplate %s/%s %s", template.Namespace, template.Name, problem),
	}
}

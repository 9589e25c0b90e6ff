// Package servable tells from a Canary's manifest alone whether canary-analyzer could serve it. It runs
// the service's own checks, so that a tool which asks beforehand cannot come to another answer.
package servable

import (
	"cmp"

	"refit.dev/services/canary-analyzer/internal/canary/limits"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	"refit.dev/services/canary-analyzer/internal/router"
	"refit.dev/services/canary-analyzer/internal/router/providers"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// Route says why no router can express the Canary. provider is that of a Canary that names none.
func Route(canary *flagger.Canary, provider string) error {
	found, err := providers.Find(
		cmp.Or(canary.Spec.Provider, provider),
		router.Access{IngressPrefix: "nginx.ingress.kubernetes.io"},
	)
	if err != nil {
		return err
	}
	return found.Check(canary)
}

// Query says why one of the Canary's metrics could not ask a query, which is written in namespace.
func Query(canary *flagger.Canary, metric flagger.Metric, query, namespace string) error {
	values := limits.ValuesOf(canary, metric)
	values.Trusted = namespace == canary.Namespace
	_, err := querytemplate.Render(query, values)
	return err
}

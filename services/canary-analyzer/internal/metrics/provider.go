// Package metrics defines what Gates and Canaries need of a metric provider, the server that answers their queries.
//
// Each provider is a package below this one. Package threshold lists them, and runs their queries.
package metrics

import (
	"context"
	"errors"
	"strconv"
	"time"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// ErrBadQuery marks a query that the provider will never accept. Any other error may pass, and counts as no data.
var ErrBadQuery = errors.New("the query is not valid")

// Provider is one server, with the credentials for it.
type Provider interface {
	// Value returns the one number that a query gives at a time. No series, several series and NaN are errors, never 0.
	Value(ctx context.Context, query string, at time.Time) (float64, error)
}

// Settings are what a MetricTemplate says about its provider.
type Settings struct {
	flagger.MetricProvider
	// Secret is the data of the Secret that SecretRef names, if it names one.
	Secret map[string][]byte
}

// FormatValue writes a query's value as status shows it.
func FormatValue(value float64) string { return strconv.FormatFloat(value, 'g', 6, 64) }

package promserver

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/wait"
)

const pollInterval = 100 * time.Millisecond

// Query returns the present value of an expression that gives an instant vector.
func (s *Server) Query(ctx context.Context, expression string) (model.Vector, error) {
	// Its own transport uses no proxy and keeps no connection that would delay the server's stop.
	client, err := api.NewClient(api.Config{
		Address:      s.withLogin(""),
		RoundTripper: &http.Transport{DisableKeepAlives: true},
	})
	if err != nil {
		return nil, err
	}
	value, _, _, err := promv1.NewAPI(client).Query(ctx, expression, time.Time{})
	if err != nil {
		return nil, fmt.Errorf("asking Prometheus for %s: %w", expression, err)
	}
	vector, ok := value.(model.Vector)
	if !ok {
		return nil, fmt.Errorf("%s gives a %s, not a vector", expression, value.Type())
	}
	return vector, nil
}

// Await waits until an expression, such as `up == 1`, gives at least one series.
func (s *Server) Await(ctx context.Context, expression string) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		var found model.Vector
		found, last = s.Query(ctx, expression)
		return len(found) > 0, nil
	})
	switch {
	case err == nil:
		return nil
	case last != nil:
		return fmt.Errorf("%w: %w", err, last)
	default:
		return fmt.Errorf("waiting for Prometheus to have %s: %w", expression, err)
	}
}

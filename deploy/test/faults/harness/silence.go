package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"refit.dev/deploy/test/faults/rules"
	"refit.dev/shared/bus"
)

// metricsInterval is about as long as the time between lease renewals. Polling faster would only cost processor time.
const metricsInterval = 700 * time.Millisecond

// AwaitSilence waits until no service has made an API request for a while, other than to renew its lease.
func (c *Cluster) AwaitSilence(ctx context.Context) error {
	detectors := make([]rules.SilenceDetector, len(bus.Services()))
	var notSilent error
	err := wait.PollUntilContextTimeout(ctx, metricsInterval, stallTimeout, true, func(context.Context) (bool, error) {
		notSilent = nil
		for i, service := range bus.Services() {
			metrics, err := c.Metrics(ctx, service)
			if err == nil {
				err = detectors[i].Silent(string(service), metrics)
			}
			notSilent = errors.Join(notSilent, err)
		}
		return notSilent == nil, nil
	})
	if err != nil {
		return cmp.Or(ctx.Err(), notSilent)
	}
	return nil
}

// Metrics returns what a service exports.
func (c *Cluster) Metrics(ctx context.Context, service bus.Service) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.Service(service).MetricsAddress+"/metrics",
		nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", fmt.Errorf("reading the metrics of %s: %w", service, err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

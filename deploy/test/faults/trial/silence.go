package trial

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
const listenEvery = 700 * time.Millisecond

// AwaitSilence waits until no service has made an API request for a while, other than to renew its lease.
func (s *Stage) AwaitSilence(ctx context.Context) error {
	listeners := make([]rules.Listener, len(bus.Services()))
	var noise error
	err := wait.PollUntilContextTimeout(ctx, listenEvery, patience, true, func(context.Context) (bool, error) {
		noise = nil
		for i, service := range bus.Services() {
			metrics, err := s.Metrics(ctx, service)
			if err == nil {
				err = listeners[i].Silent(string(service), metrics)
			}
			noise = errors.Join(noise, err)
		}
		return noise == nil, nil
	})
	if err != nil {
		return cmp.Or(ctx.Err(), noise)
	}
	return nil
}

// Metrics returns what a service exports.
func (s *Stage) Metrics(ctx context.Context, service bus.Service) (string, error) {
	request, err := http.NewRequestWithContext(
		ctx,
		http.MethodGet,
		"http://"+s.Service(service).MetricsAddress+"/metrics",
		nil,
	)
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

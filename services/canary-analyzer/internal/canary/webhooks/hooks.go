// Package webhooks calls a Canary's webhooks.
package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/outbound"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/telemetry"
)

const (
	defaultTimeout = 10 * time.Second
	// maxReason bounds how much of a hook's reply is passed on.
	maxReason = 200
)

// Payload is the body of a call, in Flagger's format.
type Payload struct {
	Name      string            `json:"name"`
	Namespace string            `json:"namespace"`
	Phase     flagger.Phase     `json:"phase"`
	Checksum  string            `json:"checksum"`
	Metadata  map[string]string `json:"metadata,omitempty"`
}

// Caller calls hooks.
type Caller struct {
	Policy outbound.Policy
	Tracer trace.Tracer
}

// Call returns nil if the hook agrees. Its error holds nothing of the hook's URL.
func (c Caller) Call(ctx context.Context, hook flagger.Webhook, payload Payload) (err error) {
	ctx, span := c.Tracer.Start(ctx, "webhook", trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("refit.hook", hook.Name), attribute.String("refit.hook.type", string(hook.Type))))
	defer func() { telemetry.End(span, err) }()

	payload.Metadata = labels.Merge(hook.Metadata, payload.Metadata)
	body, err := json.Marshal(payload)
	if err != nil {
		return fmt.Errorf("encoding the payload: %w", err)
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, hook.URL, body)
	if err != nil {
		return errors.New("its URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	if telemetry.TraceParent(ctx) != "" {
		request.Header.Set("Traceparent", telemetry.TraceParent(ctx))
	}
	retrying := retryablehttp.NewClient()
	retrying.Logger, retrying.RetryMax, retrying.ErrorHandler = nil, int(
		hook.Retries,
	), retryablehttp.PassthroughErrorHandler
	retrying.HTTPClient = &http.Client{
		Timeout: stages.Duration(
			hook.Timeout,
			defaultTimeout,
		),
		Transport: c.Policy.Transport(outbound.Route{TLS: outbound.Insecure(hook.DisableTLS)}),
		// A login page that a redirect leads to must not pass for consent.
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			if next.Method != http.MethodPost || len(before) > 5 {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
	response, err := retrying.Do(request)
	if response == nil {
		return errors.New(outbound.Cause(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, maxReason))
	if text := strings.TrimSpace(strings.ToValidUTF8(string(reply), "")); text != "" {
		return fmt.Errorf("it answered %d: %q", response.StatusCode, text)
	}
	return fmt.Errorf("it answered %d", response.StatusCode)
}

// Tell posts an event to hooks. Nothing depends on it, so a failure is only logged.
func (c Caller) Tell(
	ctx context.Context,
	listeners []flagger.Webhook,
	payload Payload,
	event stages.Event,
	at time.Time,
) {
	payload.Metadata = map[string]string{
		"eventMessage": event.Message,
		"eventType":    corev1.EventTypeNormal,
		"timestamp":    strconv.FormatInt(at.UnixMilli(), 10),
	}
	if event.Warning {
		payload.Metadata["eventType"] = corev1.EventTypeWarning
	}
	for _, hook := range listeners {
		if err := c.Call(ctx, hook, payload); err != nil {
			telemetry.Log(ctx).Info("An event hook failed", "hook", hook.Name, "cause", err.Error())
		}
	}
}

package analysis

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
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/outbound"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/telemetry"
)

const (
	defaultWebhookTimeout = 10 * time.Second
	// maxQuotedReply bounds how many bytes of a webhook's reply are shown in status.
	maxQuotedReply = 200
	maxRedirects   = 5
)

// Payload is the body of a webhook call, in Flagger's format.
// https://docs.flagger.app/usage/webhooks
type Payload struct {
	Name      string            `json:"name"`
	Namespace string            `json:"namespace"`
	Phase     flagger.Phase     `json:"phase"`
	Checksum  string            `json:"checksum"`
	Metadata  map[string]string `json:"metadata,omitempty"`
}

// PayloadOf describes a Canary's run. The checksum is the hash that ends the name of the run's revision.
func PayloadOf(canary *flagger.Canary, phase flagger.Phase) Payload {
	revisionName := ptr.Deref(canary.Status.Run, flagger.Run{}).Revision
	return Payload{
		Name:      canary.Name,
		Namespace: canary.Namespace,
		Phase:     phase,
		Checksum:  revisionName[strings.LastIndex(revisionName, "-")+1:],
	}
}

// WebhookCaller calls a Canary's webhooks.
type WebhookCaller struct {
	Policy outbound.Policy
	Tracer trace.Tracer
}

// Call returns nil if the webhook answers with a 2xx status. Its error never quotes the URL, which may hold a token.
func (c WebhookCaller) Call(ctx context.Context, hook flagger.Webhook, payload Payload) (err error) {
	ctx, span := c.Tracer.Start(ctx, "webhook", trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("refit.hook", hook.Name),
		attribute.String("refit.hook.type", string(hook.Type)),
	))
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
	if traceParent := telemetry.TraceParent(ctx); traceParent != "" {
		request.Header.Set("Traceparent", traceParent)
	}

	response, err := c.clientFor(hook).Do(request)
	if response == nil {
		return errors.New(outbound.Cause(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, maxQuotedReply))
	if text := strings.TrimSpace(strings.ToValidUTF8(string(reply), "")); text != "" {
		return fmt.Errorf("it answered %d: %q", response.StatusCode, text)
	}
	return fmt.Errorf("it answered %d", response.StatusCode)
}

func (c WebhookCaller) clientFor(hook flagger.Webhook) *retryablehttp.Client {
	retrying := retryablehttp.NewClient()
	retrying.Logger = nil
	retrying.RetryMax = int(hook.Retries)
	// The last response is wanted even if it is a failure, so that status can quote it.
	retrying.ErrorHandler = retryablehttp.PassthroughErrorHandler
	retrying.HTTPClient = &http.Client{
		Timeout:   stages.Duration(hook.Timeout, defaultWebhookTimeout),
		Transport: c.Policy.Transport(outbound.Connection{TLS: outbound.Insecure(hook.DisableTLS)}),
		// A redirect that turns the POST into a GET is not followed. It often leads to a login page, whose 200 would count
		// as the webhook's agreement.
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			if next.Method != http.MethodPost || len(before) > maxRedirects {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
	return retrying
}

// SendEvent posts an event to the event webhooks. No decision depends on them, so a failure is only logged.
func (c WebhookCaller) SendEvent(
	ctx context.Context,
	hooks []flagger.Webhook,
	payload Payload,
	event stages.Event,
	at time.Time,
) {
	eventType := corev1.EventTypeNormal
	if event.Warning {
		eventType = corev1.EventTypeWarning
	}
	payload.Metadata = map[string]string{
		"eventMessage": event.Message,
		"eventType":    eventType,
		"timestamp":    strconv.FormatInt(at.UnixMilli(), 10),
	}
	for _, hook := range hooks {
		if err := c.Call(ctx, hook, payload); err != nil {
			telemetry.Log(ctx).Info("An event webhook failed", "hook", hook.Name, "cause", err.Error())
		}
	}
}

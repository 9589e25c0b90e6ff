package jaegerserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Client reads from a Jaeger, through the API that its web pages use.
type Client struct {
	// URL is the address of the API and of the web pages.
	URL string
}

// Span is one span as Jaeger holds it.
type Span struct {
	ID string
	// Parent is empty for a root.
	Parent        string
	Service, Name string
	Start         time.Time
	Duration      time.Duration
	// Attributes holds strings as they are, and other values in JSON.
	Attributes map[string]string
}

// TraceURL is the web page of a trace.
func (c Client) TraceURL(id string) string { return c.URL + "/trace/" + id }

// Trace returns the spans that have arrived so far, earliest first. It is an error if none has.
func (c Client) Trace(ctx context.Context, id string) ([]Span, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+"/api/traces/"+id, nil)
	if err != nil {
		return nil, err
	}
	// Its own transport uses no proxy.
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("asking Jaeger for trace %s: %w", id, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("asking Jaeger for trace %s: %s", id, response.Status)
	}
	var answer struct {
		Data []struct {
			Spans     []wireSpan
			Processes map[string]struct{ ServiceName string }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, fmt.Errorf("reading trace %s: %w", id, err)
	}
	var spans []Span
	for _, trace := range answer.Data {
		for _, span := range trace.Spans {
			spans = append(spans, span.of(trace.Processes[span.ProcessID].ServiceName))
		}
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Or(a.Start.Compare(b.Start), strings.Compare(a.ID, b.ID)) })
	return spans, nil
}

// wireSpan gives its times in microseconds.
type wireSpan struct {
	SpanID, OperationName, ProcessID string
	StartTime, Duration              int64
	References                       []struct{ RefType, SpanID string }
	Tags                             []struct {
		Key   string
		Value json.RawMessage
	}
}

func (w wireSpan) of(service string) Span {
	span := Span{
		ID: w.SpanID, Service: service, Name: w.OperationName, Attributes: map[string]string{},
		Start: time.UnixMicro(w.StartTime), Duration: time.Duration(w.Duration) * time.Microsecond,
	}
	for _, reference := range w.References {
		// A link is a reference too.
		if reference.RefType == "CHILD_OF" {
			span.Parent = reference.SpanID
		}
	}
	for _, tag := range w.Tags {
		var text string
		if json.Unmarshal(tag.Value, &text) != nil {
			text = string(tag.Value)
		}
		span.Attributes[tag.Key] = text
	}
	return span
}

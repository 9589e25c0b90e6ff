package process

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

const probeTimeout = 5 * time.Second

// HTTPOK returns a check for Await that passes once url answers 200.
func HTTPOK(url string) func(context.Context) error {
	// Its own transport uses no proxy and keeps no connection that would delay the child's stop.
	client := &http.Client{Timeout: probeTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			body, _ := io.ReadAll(io.LimitReader(response.Body, 512))
			return fmt.Errorf("%s answered %s: %q", url, response.Status, body)
		}
		return nil
	}
}

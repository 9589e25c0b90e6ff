package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func environmentOf(variables ...string) environment {
	return func(name string) (string, bool) {
		for _, variable := range variables {
			if value, found := strings.CutPrefix(variable, name+"="); found {
				return value, true
			}
		}
		return "", false
	}
}

func handlerFor(t *testing.T, variables ...string) http.Handler {
	t.Helper()
	handler, err := newHandler(environmentOf(variables...))
	if err != nil {
		t.Fatal(err)
	}
	return handler
}

func TestAnswers(t *testing.T) {
	shop := httptest.NewServer(
		handlerFor(t, "EXAMPLE_NAME=shop", "EXAMPLE_VERSION=2", "COLOUR=red", "EXAMPLE_FAULT=unready"),
	)
	defer shop.Close()
	proxy := handlerFor(t, "EXAMPLE_NAME=proxy", "EXAMPLE_UPSTREAM="+shop.URL, "COLOUR=blue")

	cases := map[string]struct {
		handler http.Handler
		path    string
		status  int
		body    string
	}{
		"the proxy forwards to the shop":     {proxy, "/cart", http.StatusOK, "shop 2\n"},
		"the proxy's health is its own":      {proxy, "/healthz", http.StatusOK, "ok\n"},
		"the proxy's environment is its own": {proxy, "/env/COLOUR", http.StatusOK, "blue"},
		"an unset variable is not found":     {proxy, "/env/SIZE", http.StatusNotFound, ""},
		"an unready image fails its probe":   {shop.Config.Handler, "/healthz", http.StatusServiceUnavailable, ""},
		"a crashing image is not ready before": {
			handlerFor(t, "EXAMPLE_FAULT=crash"),
			"/healthz",
			http.StatusServiceUnavailable,
			"",
		},
	}
	for reason, c := range cases {
		t.Run(reason, func(t *testing.T) {
			got := httptest.NewRecorder()
			c.handler.ServeHTTP(got, httptest.NewRequestWithContext(t.Context(), http.MethodGet, c.path, nil))
			if got.Code != c.status || (c.body != "" && got.Body.String() != c.body) {
				t.Errorf("got %d %q, want %d %q", got.Code, got.Body, c.status, c.body)
			}
		})
	}
}

func TestACrashingImageFailsByItself(t *testing.T) {
	err := run(t.Context(), environmentOf("EXAMPLE_ADDRESS=127.0.0.1:0", "EXAMPLE_FAULT=crash"))
	if !errors.Is(err, errCrashed) {
		t.Errorf("got %v, want %v", err, errCrashed)
	}
}

func TestASignalIsACleanStop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := run(ctx, environmentOf("EXAMPLE_ADDRESS=127.0.0.1:0")); err != nil {
		t.Error(err)
	}
}

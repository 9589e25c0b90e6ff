package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnlyAConnectedServicePasses(t *testing.T) {
	for page, want := range map[string]bool{
		"# HELP refit_bus_connected 1 while NATS is reachable\nrefit_bus_connected 1\n": true,
		"# HELP refit_bus_connected 1 while NATS is reachable\nrefit_bus_connected 0\n": false,
		"404 page not found\n": false,
	} {
		server := httptest.NewServer(
			http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }),
		)
		if err := onTheBus(t.Context(), server.URL); (err == nil) != want {
			t.Errorf("%q: got %v", page, err)
		}
		server.Close()
	}
}

package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
)

func TestTheDoorPassesOnOnlyScrapesOfPods(t *testing.T) {
	serveAt := func(host string) string {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", host+":0")
		if err != nil {
			t.Skipf("this system's loopback lacks %s: %v", host, err)
		}
		server := httptest.NewUnstartedServer(
			http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "up 1") }),
		)
		server.Listener.Close()
		server.Listener = listener
		server.Start()
		t.Cleanup(server.Close)
		return server.URL
	}
	gateway, pod, outsider := serveAt("127.0.0.1"), serveAt("127.0.0.2"), serveAt("127.0.1.2")
	proxy := newScrapeProxy(netip.MustParsePrefix("127.0.0.0/24"))

	for name, c := range map[string]struct {
		method, url string
		status      int
	}{
		"a scrape":         {http.MethodGet, pod + "/metrics", http.StatusOK},
		"the health check": {http.MethodGet, "/readyz", http.StatusOK},
		"another path":     {http.MethodGet, pod + "/readyz", http.StatusForbidden},
		"another method":   {http.MethodPut, pod + "/metrics", http.StatusForbidden},
		"the node itself":  {http.MethodGet, gateway + "/metrics", http.StatusForbidden},
		"no pod":           {http.MethodGet, outsider + "/metrics", http.StatusForbidden},
	} {
		answer := httptest.NewRecorder()
		proxy.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), c.method, c.url, nil))
		if answer.Code != c.status || (answer.Body.String() == "up 1") != (name == "a scrape") {
			t.Errorf("%s: got %d %q, want %d", name, answer.Code, answer.Body, c.status)
		}
	}
}

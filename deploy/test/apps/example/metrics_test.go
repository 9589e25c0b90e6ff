package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func send(t *testing.T, handler http.Handler, method, path, body string) *httptest.ResponseRecorder {
	t.Helper()
	got := httptest.NewRecorder()
	handler.ServeHTTP(got, httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)))
	return got
}

func call(t *testing.T, handler http.Handler, times int) {
	t.Helper()
	for range times {
		send(t, handler, http.MethodGet, "/", "")
	}
}

func expectMetrics(t *testing.T, handler http.Handler, lines ...string) {
	t.Helper()
	text := send(t, handler, http.MethodGet, "/metrics", "").Body.String()
	for _, line := range lines {
		if !strings.Contains(text, line+"\n") {
			t.Errorf("no %s in:\n%s", line, text)
		}
	}
}

func TestAFlakyImageIsReadyAndFailsOneRequestInTwenty(t *testing.T) {
	shop := handlerFor(t, "EXAMPLE_FAULT=flaky")
	if got := send(t, shop, http.MethodGet, "/healthz", "").Code; got != http.StatusOK {
		t.Errorf("the probe got %d", got)
	}
	call(t, shop, 210)
	expectMetrics(t, shop, `http_requests_total{code="200"} 200`, `http_requests_total{code="500"} 10`,
		`http_request_duration_seconds_count{status="500"} 10`)
}

func TestAnOutageOfTheDependencyShowsInShopAndProxy(t *testing.T) {
	stock := httptest.NewServer(handlerFor(t, "EXAMPLE_BREAKABLE=true"))
	defer stock.Close()
	shop := httptest.NewServer(handlerFor(t, "EXAMPLE_DEPENDENCY="+stock.URL))
	defer shop.Close()
	proxy := handlerFor(t, "EXAMPLE_UPSTREAM="+shop.URL)

	for _, share := range []string{"0", "0.25", "0"} {
		send(t, stock.Config.Handler, http.MethodPut, "/failure-share", share)
		call(t, proxy, 20)
	}
	for _, handler := range []http.Handler{proxy, shop.Config.Handler} {
		expectMetrics(t, handler, `http_requests_total{code="200"} 55`, `http_requests_total{code="502"} 5`)
	}
	for _, share := range []string{"", "half", "-1", "2", "NaN"} {
		if got := send(t, stock.Config.Handler, http.MethodPut, "/failure-share", share).Code; got != http.StatusBadRequest {
			t.Errorf("a share of %q got %d", share, got)
		}
	}
}

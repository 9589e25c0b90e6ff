package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/netip"
)

// newScrapeProxy answers the container's health check, and forwards Prometheus's scrapes to pods. It refuses every
// other request, because anyone on the network can reach it, and the kubelet and etcd ask for no credentials.
func newScrapeProxy(pods netip.Prefix) http.Handler {
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(*httputil.ProxyRequest) {},
		Transport: &http.Transport{},
		// Scrapes of a restarting container fail twice a second. Prometheus records that, so logging it would only be
		// noise.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	// The first address of the range is the node's own, on the pods' bridge.
	gateway := pods.Masked().Addr().Next()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host == "" && r.URL.Path == "/readyz" {
			return
		}
		target, err := netip.ParseAddrPort(r.URL.Host)
		toPod := err == nil && pods.Contains(target.Addr()) && target.Addr().Compare(gateway) > 0
		isScrape := r.Method == http.MethodGet && r.URL.Path == "/metrics"
		if !toPod || !isScrape {
			http.Error(w, "only GET /metrics is passed on, and only to pods", http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	})
}

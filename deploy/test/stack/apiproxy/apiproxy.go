// Package apiproxy puts an HTTP handler between a service and the API server, so that a test can delay, drop or
// inspect requests.
package apiproxy

import (
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"refit.dev/deploy/test/stack/access"
)

// Proxy listens on loopback. It has no rights of its own: it passes on its client's token.
type Proxy struct {
	// Kubeconfig is the file that leads through the proxy.
	Kubeconfig string
	server     *httptest.Server
}

// Start serves what wrap makes of a plain proxy to the API server that kubeconfig names.
func Start(kubeconfig string, wrap func(*httputil.ReverseProxy) http.Handler) (*Proxy, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	transport, transportErr := rest.TransportFor(rest.AnonymousClientConfig(config))
	upstream, urlErr := url.Parse(config.Host)
	if err := errors.Join(transportErr, urlErr); err != nil {
		return nil, err
	}
	// Discard the log, which would have an error for every watch of a service that stops.
	quiet := log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(wrap(&httputil.ReverseProxy{
		Rewrite:   func(request *httputil.ProxyRequest) { request.SetURL(upstream) },
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.StartTLS()

	proxy := &Proxy{Kubeconfig: kubeconfig + ".proxy", server: server}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := access.WriteKubeconfig(proxy.Kubeconfig, server.URL, authority, config.BearerToken); err != nil {
		server.Close()
		return nil, err
	}
	return proxy, nil
}

// Close waits for the watches of its clients, so stop those first.
func (p *Proxy) Close() { p.server.Close() }

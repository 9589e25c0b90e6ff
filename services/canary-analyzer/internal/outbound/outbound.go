// Package outbound makes the HTTP clients for addresses that users supply.
package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
)

// MaxReply bounds what is read of any reply.
const MaxReply = 32 << 20

// maxCause keeps a cause fit for status, since some quote a reply's headers.
const maxCause = 200

// ErrLinkLocal refuses an address at which a cloud hands out the node's credentials.
var ErrLinkLocal = errors.New("link-local addresses are not allowed; see --allow-link-local")

var errURL = errors.New("it is not an http or https URL")

// Policy is what the operator allows.
type Policy struct {
	AllowLinkLocal bool
}

// Check refuses an address that the policy does not allow.
func (p Policy) Check(address netip.Addr) error {
	address = address.Unmap().WithZone("")
	// One cloud serves its metadata over IPv6 at an address that is not link-local.
	if !p.AllowLinkLocal &&
		(address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast() || address == netip.MustParseAddr("fd00:ec2::254")) {
		return ErrLinkLocal
	}
	return nil
}

// Control is called with the address that a name resolved to, just before it is dialled. A redirect or a
// name that changes its answer cannot get round it.
func (p Policy) Control(_, address string, _ syscall.RawConn) error {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return fmt.Errorf("reading the address to dial: %w", err)
	}
	return p.Check(parsed.Addr())
}

// Route is how one address is to be reached.
type Route struct {
	TLS *tls.Config
	// Proxy replaces the one that the environment names, if any.
	Proxy *url.URL
}

// Insecure returns the settings that accept any certificate if skip is set, and otherwise nil.
func Insecure(skip bool) *tls.Config {
	if !skip {
		return nil
	}
	return &tls.Config{InsecureSkipVerify: true} //nolint:gosec // The user's own manifest asks for it.
}

// Transport keeps no connection open, since one is made for each use.
func (p Policy) Transport(route Route) http.RoundTripper {
	return bounded{&http.Transport{
		DialContext:     (&net.Dialer{Timeout: 10 * time.Second, Control: p.Control}).DialContext,
		TLSClientConfig: route.TLS, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10,
		Proxy: func(request *http.Request) (proxy *url.URL, err error) {
			if proxy = route.Proxy; proxy == nil {
				proxy, err = http.ProxyFromEnvironment(request)
			}
			if proxy != nil && err == nil {
				err = p.checkHost(request.Context(), request.URL.Hostname())
			}
			return proxy, err
		},
	}}
}

// checkHost does what can be done for an address that a proxy dials. A name that only the proxy can
// resolve is left to it.
func (p Policy) checkHost(ctx context.Context, host string) error {
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, address := range addresses {
		if err := p.Check(address); err != nil {
			return err
		}
	}
	return nil
}

type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, MaxReply)
	}
	return response, err
}

// Parse reads a URL. Its error does not repeat it, since a URL can be a secret.
func Parse(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return nil, errURL
	}
	return parsed, nil
}

// Cause says why a request failed, in words that hold no part of its URL and stay the same from one
// attempt to the next.
func Cause(err error) string {
	if bound, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fmt.Sprintf("the reply is over %d MiB", bound.Limit>>20)
	}
	if _, unknown := errors.AsType[*net.DNSError](err); unknown {
		return "its name does not resolve"
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "its certificate is not trusted"
	}
	network, ok := errors.AsType[net.Error](err)
	if (ok && network.Timeout()) || errors.Is(err, context.DeadlineExceeded) {
		return "it did not answer in time"
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	// The address may be any server's, and what that says is not for whoever chose it.
	if strings.Contains(err.Error(), "malformed ") {
		return "it does not answer in HTTP"
	}
	return fmt.Sprintf("%.*s", maxCause, err)
}

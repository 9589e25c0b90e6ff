// Package outbound makes the HTTP transports for addresses that users supply: webhooks, metric providers and chat
// services. A tenant chooses the address and the analyzer sends the request, so the transports refuse the addresses of
// cloud metadata services, bound every reply, and pass on little of what a server says.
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

// maxCause bounds an error's text in status, because some errors quote a reply's headers.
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
	linkLocal := address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast()
	// AWS serves its metadata over IPv6 at an address that is not link-local.
	// https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/configuring-instance-metadata-service.html
	awsMetadata := address == netip.MustParseAddr("fd00:ec2::254")
	if !p.AllowLinkLocal && (linkLocal || awsMetadata) {
		return ErrLinkLocal
	}
	return nil
}

// Control is for a net.Dialer, which calls it with the resolved address just before it connects. Neither a redirect
// nor a DNS name that changes its answer can avoid this check.
func (p Policy) Control(_, address string, _ syscall.RawConn) error {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return fmt.Errorf("reading the address to dial: %w", err)
	}
	return p.Check(parsed.Addr())
}

// Connection says how to connect to one address.
type Connection struct {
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

// Transport returns a transport for one use. It keeps no connection open, because nothing would close it.
func (p Policy) Transport(connection Connection) http.RoundTripper {
	return bounded{&http.Transport{
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second, Control: p.Control}).DialContext,
		Proxy:                  func(request *http.Request) (*url.URL, error) { return p.proxyFor(request, connection) },
		TLSClientConfig:        connection.TLS,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: 64 << 10,
	}}
}

func (p Policy) proxyFor(request *http.Request, connection Connection) (*url.URL, error) {
	proxy := connection.Proxy
	if proxy == nil {
		var err error
		proxy, err = http.ProxyFromEnvironment(request)
		if proxy == nil || err != nil {
			return nil, err
		}
	}
	return proxy, p.checkHost(request.Context(), request.URL.Hostname())
}

// checkHost checks a host that a proxy will connect to, where Control sees only the proxy's address. A name that only
// the proxy can resolve is allowed.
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

// Cause says why a request failed. It quotes no part of the URL, which may be a secret. It also has no port numbers or
// times, which would change the status that shows it on every attempt.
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
	// The address may be that of any server in the cluster, and this error quotes its reply. The tenant who chose the
	// address must not get to read that. net/http has no type for the error, so only its text identifies it.
	if strings.Contains(err.Error(), "malformed ") {
		return "it does not answer in HTTP"
	}
	return fmt.Sprintf("%.*s", maxCause, err)
}

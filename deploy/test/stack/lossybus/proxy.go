// Package lossybus stands between NATS and its clients, and drops, repeats and reorders the messages
// that they receive.
package lossybus

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
)

// Proxy passes everything on until Disturb.
type Proxy struct {
	urls []string

	mu sync.Mutex
	// random is nil while messages are not being disturbed.
	random *rand.Rand
	tally  Tally
}

// Tally counts what was done to messages.
type Tally struct{ Dropped, Repeated, Reordered int }

// Start listens on loopback until ctx ends, on one port for each of the servers' URLs, which commas separate.
func Start(ctx context.Context, servers string) (*Proxy, error) {
	p := &Proxy{}
	for server := range strings.SplitSeq(servers, ",") {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("starting a proxy for NATS: %w", err)
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		p.urls = append(p.urls, "nats://"+listener.Addr().String())
		go p.accept(ctx, listener, strings.TrimPrefix(server, "nats://"))
	}
	return p, nil
}

func (p *Proxy) accept(ctx context.Context, listener net.Listener, address string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go p.serve(ctx, client, address)
	}
}

// URL is what clients connect to in place of the servers.
func (p *Proxy) URL() string { return strings.Join(p.urls, ",") }

// Disturb drops, repeats and delays a quarter each of the messages under "refit.", from now on.
func (p *Proxy) Disturb(seed uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.random = rand.New(rand.NewPCG(seed, 0))
}

// Calm ends the disturbance, and returns what it did.
func (p *Proxy) Calm() Tally {
	p.mu.Lock()
	defer p.mu.Unlock()
	tally := p.tally
	p.random, p.tally = nil, Tally{}
	return tally
}

// serve ends both connections when either fails, so that a client notices an outage as it would without a proxy.
func (p *Proxy) serve(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() {
		defer cancel()
		_, _ = io.Copy(server, client)
	}()
	_ = p.deliver(client, server)
}

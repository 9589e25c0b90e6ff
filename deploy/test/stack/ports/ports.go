// Package ports finds TCP ports for servers that run in other processes.
package ports

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
)

// The range lies below the kernel's ephemeral ports and below NodePorts, so that no outgoing
// connection takes a port while its server is starting or restarting.
const (
	first    = 20000
	count    = 10000
	attempts = 200
)

// Pool holds ports until Release. The zero value is ready for use, by one goroutine at a time.
//
// A TCP port cannot be held on behalf of another process, so a pool holds the UDP port of the same
// number instead. Every other pool on the machine sees that, and it lapses if this process dies.
type Pool struct {
	held []net.PacketConn
}

// Reserve returns a loopback address with a free port.
func (p *Pool) Reserve(ctx context.Context) (netip.AddrPort, error) {
	var err error
	for range attempts {
		address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(first+rand.IntN(count)))
		if err = p.hold(ctx, address); err == nil {
			return address, nil
		}
	}
	return netip.AddrPort{}, fmt.Errorf("finding a free port: %w", err)
}

func (p *Pool) hold(ctx context.Context, address netip.AddrPort) error {
	var config net.ListenConfig
	claim, err := config.ListenPacket(ctx, "udp4", address.String())
	if err != nil {
		return err
	}
	listener, err := config.Listen(ctx, "tcp4", address.String())
	if err != nil {
		_ = claim.Close()
		return err
	}
	p.held = append(p.held, claim)
	return listener.Close()
}

// Release gives every port back.
func (p *Pool) Release() {
	for _, claim := range p.held {
		_ = claim.Close()
	}
	p.held = nil
}

package simnode

import (
	"errors"
	"net/netip"
	"sync"
)

var errNoAddress = errors.New("no IP address is free")

// addressPool hands addresses out in turn, so that a replacement pod never has its predecessor's.
type addressPool struct {
	mu      sync.Mutex
	network netip.Prefix
	last    netip.Addr
	taken   map[netip.Addr]bool
}

// newAddressPool draws on the range set aside for benchmarks, where no real host should be.
func newAddressPool() *addressPool { return addressPoolOf(netip.MustParsePrefix("198.18.0.0/15")) }

func addressPoolOf(network netip.Prefix) *addressPool {
	return &addressPool{network: network, last: network.Addr(), taken: map[netip.Addr]bool{network.Addr(): true}}
}

func (p *addressPool) take() (netip.Addr, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.taken) == 1<<(p.network.Addr().BitLen()-p.network.Bits()) {
		return netip.Addr{}, errNoAddress
	}
	for {
		if p.last = p.last.Next(); !p.network.Contains(p.last) {
			p.last = p.network.Addr()
		}
		if !p.taken[p.last] {
			p.taken[p.last] = true
			return p.last, nil
		}
	}
}

func (p *addressPool) release(address netip.Addr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.taken, address)
}

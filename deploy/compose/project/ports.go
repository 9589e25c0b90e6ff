package project

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
)

// The names that the file gives its ports.
const (
	Kubernetes = "kubernetes"
	Shop       = "shop"
	NATS       = "nats"
	Prometheus = "prometheus"
	Jaeger     = "jaeger"
)

// PortVariable names the environment variable that moves a port.
func PortVariable(name string) string { return "REFIT_" + strings.ToUpper(name) + "_PORT" }

// port is a published port, as Compose prints it.
type port struct {
	Name      string `json:"name"`
	Host      string `json:"host_ip"`
	Published string `json:"published"`
}

func (p port) String() string { return net.JoinHostPort(p.Host, p.Published) }

// Address returns where one of the named ports is published.
func (p *Project) Address(name string) netip.AddrPort {
	for _, port := range p.ports {
		if port.Name == name {
			return netip.MustParseAddrPort(port.String())
		}
	}
	return netip.AddrPort{}
}

func validate(ports []port) error {
	for i, p := range ports {
		if address, err := netip.ParseAddrPort(p.String()); err != nil || address.Port() == 0 {
			return fmt.Errorf("%s must be a port from 1 to 65535, not %q", PortVariable(p.Name), p.Published)
		}
		if j := slices.IndexFunc(ports[:i], func(other port) bool { return other.String() == p.String() }); j >= 0 {
			return fmt.Errorf("%s and %s are both %s", PortVariable(ports[j].Name), PortVariable(p.Name), p.Published)
		}
	}
	return nil
}

// checkFree returns an error that names every port in use by another program. ours are the ports that this project
// already publishes.
func checkFree(ctx context.Context, ports []port, ours []string) error {
	var taken []error
	for _, p := range ports {
		if slices.Contains(ours, p.Published) {
			continue
		}
		// Only "address in use" counts. Docker may be allowed to listen where this user is not.
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", p.String())
		if err == nil {
			_ = listener.Close()
		} else if errors.Is(err, syscall.EADDRINUSE) {
			taken = append(
				taken,
				fmt.Errorf("%s, the address for %s, is taken: free it, or set %s to another port", p, p.Name, PortVariable(p.Name)),
			)
		}
	}
	return errors.Join(taken...)
}

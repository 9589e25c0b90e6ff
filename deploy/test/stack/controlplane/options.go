package controlplane

import (
	"net/netip"

	"refit.dev/deploy/test/toolchain"
)

// Options configure a control plane. Tools and Dir are required.
type Options struct {
	Tools *toolchain.Cache
	// Dir takes the credentials and etcd's data. The caller removes it after Stop, or starts the same
	// cluster again from it.
	Dir string
	// LogDir takes a log for each component. The default is Dir.
	LogDir string
	// AdvertiseAddress is where the API server listens, and where the kubernetes Service leads. The
	// default is loopback, which pods on a real node cannot reach. To use an address in a network
	// namespace, call Start from a process that is inside it.
	AdvertiseAddress netip.Addr
	// PublicPort, if set, is the API server's port on every interface. Its certificate is also good
	// for 127.0.0.1, where a container's port is published.
	PublicPort uint16
	// ServiceCIDR is the range of Services' addresses. The default is 10.96.0.0/16.
	ServiceCIDR netip.Prefix
	// APIServerFlags and ControllerManagerFlags come after the built-in ones.
	APIServerFlags, ControllerManagerFlags []string
	// Env is added to each component's environment.
	Env []string
	// Progress, if set, is told of each step of the start.
	Progress func(step string)
	// OnCrash, if set, is told of a component that ends before Stop.
	OnCrash func(error)
}

func (o Options) withDefaults() Options {
	if o.LogDir == "" {
		o.LogDir = o.Dir
	}
	if !o.AdvertiseAddress.IsValid() {
		o.AdvertiseAddress = netip.MustParseAddr("127.0.0.1")
	}
	if !o.ServiceCIDR.IsValid() {
		o.ServiceCIDR = netip.MustParsePrefix("10.96.0.0/16")
	}
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	return o
}

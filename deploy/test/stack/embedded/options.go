package embedded

import (
	"io"
	"os"
	"time"

	"refit.dev/deploy/test/stack/promserver"
	"refit.dev/deploy/test/stack/simnode"
)

// Options configure a stack. The zero value is usable.
type Options struct {
	// TempDir is where the stack makes the directory that Stop removes. The default is the system's.
	TempDir string
	// LogDir, if set, takes the logs, which then outlive the stack.
	LogDir string
	// BinDir holds the four services. The default is the repository's bin.
	BinDir string
	Nodes  simnode.Options
	// APIServerFlags and ControllerManagerFlags come after the built-in ones.
	APIServerFlags, ControllerManagerFlags []string
	// ControlPlaneEnv is added to the environment of etcd and of Kubernetes' components.
	ControlPlaneEnv []string
	// Chart, if set, installs Refit with Helm, which takes a few seconds longer.
	Chart *Chart
	// NATSDown leaves NATS stopped until Stack.NATS().Start.
	NATSDown bool
	// NATSCluster makes NATS three servers, as the chart's nats.replicas does.
	NATSCluster bool
	// ShortLease gives the services leases of 4 seconds, for tests that kill a leader or count renewals.
	// A busy machine can cost a service such a lease.
	ShortLease bool
	// Prometheus starts a real one, which scrapes the simulated pods and which the analyzer asks.
	Prometheus bool
	// PrometheusLogin is what it then demands. The analyzer is not told: give it credentials in Env.
	PrometheusLogin promserver.Login
	// UsageResolution, if set, serves metrics.k8s.io for the simulated pods, with a new value at that interval.
	UsageResolution time.Duration
	// Env is added to each service's environment, as in "OTEL_SERVICE_NAME=x" or "REFIT_LOG_LEVEL=debug".
	Env []string
	// Progress, if set, is told of each step of the start, from Start's own goroutine.
	Progress func(step string)
	// Downloads takes the progress of fetching programs on first use. The default is standard error.
	Downloads io.Writer
}

func (o Options) withDefaults() Options {
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	if o.Downloads == nil {
		o.Downloads = os.Stderr
	}
	return o
}

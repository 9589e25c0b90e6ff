package service

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"refit.dev/shared/bus"
)

// Options are the settings that every service has.
type Options struct {
	// Namespace is Refit's own.
	Namespace string
	Scope     Scope

	kubeconfig     string
	metricsAddress string
	healthAddress  string
	profileAddress string
	leaderElect    bool
	leaseDuration  time.Duration
	logLevel       string
	logFormat      string
	bus            bus.Config
}

const minLeaseDuration = 2 * time.Second

func (o *Options) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(
		&o.kubeconfig,
		"kubeconfig",
		"",
		"kubeconfig `file`; by default $KUBECONFIG, ~/.kube/config, then the pod's service account",
	)
	flags.StringVar(&o.Namespace, "namespace", "refit-system", "Refit's own namespace")
	o.Scope.addFlags(flags)
	flags.StringVar(&o.metricsAddress, "metrics-address", ":8080", "`address` that serves /metrics")
	flags.StringVar(&o.healthAddress, "health-address", ":8081", "`address` that serves /healthz and /readyz")
	flags.StringVar(
		&o.profileAddress,
		"profile-address",
		"",
		"`address` that serves Go's profiles at /debug/pprof, with no login; by default none",
	)
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "write only while holding this service's lease")
	flags.DurationVar(
		&o.leaseDuration,
		"lease-duration",
		15*time.Second,
		"how long a leader that died keeps the others waiting",
	)
	flags.StringVar(&o.logLevel, "log-level", "info", "debug, info or error")
	flags.StringVar(&o.logFormat, "log-format", "json", "json or console")
	flags.StringVar(&o.bus.URL, "nats-url", "nats://127.0.0.1:4222", "NATS servers, separated by commas")
	flags.StringVar(
		&o.bus.PasswordFile,
		"nats-password-file",
		"",
		"`file` with the password of the NATS user named after this service",
	)
	flags.StringVar(
		&o.bus.CAFile,
		"nats-ca-file",
		"",
		"`file` with the authority that signed the NATS servers' certificates",
	)
}

func (o *Options) validate() error {
	if err := ValidNamespace("--namespace", o.Namespace); err != nil {
		return err
	}
	if err := o.Scope.settle(o.Namespace); err != nil {
		return err
	}
	if _, _, err := SplitAddress("--metrics-address", o.metricsAddress); err != nil {
		return err
	}
	if _, _, err := SplitAddress("--health-address", o.healthAddress); err != nil {
		return err
	}
	if _, _, err := SplitAddress("--profile-address", o.profileAddress); err != nil && o.profileAddress != "" {
		return err
	}
	if o.leaseDuration < minLeaseDuration {
		return fmt.Errorf("--lease-duration must be at least %s, not %s", minLeaseDuration, o.leaseDuration)
	}
	for server := range strings.SplitSeq(o.bus.URL, ",") {
		parsed, err := url.Parse(strings.TrimSpace(server))
		if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "nats" && parsed.Scheme != "tls") {
			// The value is not repeated, since a URL may hold a password.
			return errors.New("--nats-url must list addresses like nats://host:4222 or tls://host:4222")
		}
	}
	if err := readable("--nats-password-file", o.bus.PasswordFile); err != nil {
		return err
	}
	return readable("--nats-ca-file", o.bus.CAFile)
}

// ValidNamespace checks the value of a flag that names a namespace.
func ValidNamespace(flag, name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%s must be a namespace's name, not %q", flag, name)
	}
	return nil
}

// SplitAddress parses the value of a flag that gives an address to listen on.
func SplitAddress(flag, address string) (host string, port int, err error) {
	host, portText, splitErr := net.SplitHostPort(address)
	number, parseErr := strconv.ParseUint(portText, 10, 16)
	if splitErr != nil || parseErr != nil {
		return "", 0, fmt.Errorf("%s must look like :8080 or 127.0.0.1:8080, not %q", flag, address)
	}
	return host, int(number), nil
}

func readable(flag, file string) error {
	if file == "" {
		return nil
	}
	if _, err := os.ReadFile(file); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

package service

import (
	"slices"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// Scope is the part of a cluster that an installation serves. A service has no rights beyond it.
type Scope struct {
	// OpenKruise and Flagger are off where those projects serve their own kinds, or nothing does.
	OpenKruise, Flagger bool
	// Namespaces is sorted, and has Refit's own. It is empty if Refit serves them all.
	Namespaces []string
}

func (s *Scope) addFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(
		&s.Namespaces,
		"watch-namespaces",
		nil,
		"the only `namespaces` to serve, besides Refit's own; by default all",
	)
	flags.BoolVar(&s.OpenKruise, "openkruise-api", true, "serve SidecarSets and container launch priorities")
	flags.BoolVar(&s.Flagger, "flagger-api", true, "serve Canaries, MetricTemplates and AlertProviders")
}

func (s *Scope) settle(own string) error {
	for _, name := range s.Namespaces {
		if err := ValidNamespace("--watch-namespaces", name); err != nil {
			return err
		}
	}
	if s.Confined() {
		s.Namespaces = slices.Compact(slices.Sorted(slices.Values(append(s.Namespaces, own))))
	}
	return nil
}

// Confined reports whether some namespaces are not served.
func (s Scope) Confined() bool { return len(s.Namespaces) > 0 }

// Serves reports whether a namespace is served.
func (s Scope) Serves(namespace string) bool {
	return !s.Confined() || slices.Contains(s.Namespaces, namespace)
}

// IfServed returns namespace, or "" if it is not served.
func (s Scope) IfServed(namespace string) string {
	if !s.Serves(namespace) {
		return ""
	}
	return namespace
}

// Cached returns the namespaces that a cache may watch, or nil for all.
func (s Scope) Cached() map[string]cache.Config {
	if !s.Confined() {
		return nil
	}
	namespaces := map[string]cache.Config{}
	for _, name := range s.Namespaces {
		namespaces[name] = cache.Config{}
	}
	return namespaces
}

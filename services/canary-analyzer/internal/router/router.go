// Package router is what a Canary needs of whatever splits its traffic.
package router

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// Split is what a route is to do.
type Split struct {
	flagger.Route
	// Cookie, PrimaryCookie and ExpiredCookie are those of session affinity, as name=value. The first two
	// are set while the canary has weight, and the last once it has none again.
	Cookie, PrimaryCookie, ExpiredCookie string
	// Interval is the lifetime of the primary's cookie.
	Interval time.Duration
}

// Router keeps a Canary's route. It writes only what differs, so that with a cache to read from a
// Canary at rest costs no request. What others have put on the route stays.
type Router interface {
	// Kinds returns an empty object of each kind that it reads.
	Kinds() []client.Object
	// Check says which of the Canary's fields it cannot honour, before anything is touched.
	Check(canary *flagger.Canary) error
	// Observe returns what the route does now. One that does not exist sends the canary nothing.
	Observe(ctx context.Context, canary *flagger.Canary) (flagger.Route, error)
	// Apply makes the route do as split says. It returns "" once the route is known to, and until then what
	// it waits for. A conditions.StalledError says what the user has to put right.
	Apply(ctx context.Context, canary *flagger.Canary, split Split) (waiting string, err error)
	// Restore undoes what Apply did to objects that are not the Canary's own.
	Restore(ctx context.Context, canary *flagger.Canary) error
	// RequestMetrics says which series the built-in metrics are computed from.
	RequestMetrics(canary *flagger.Canary, podLabels PodLabels) RequestMetrics
}

// Access is a router's way to the cluster.
type Access struct {
	// Reader has to serve unstructured objects.
	Reader client.Reader
	Writer client.Writer
	// IngressPrefix begins the names of ingress-nginx's annotations.
	IngressPrefix string
}

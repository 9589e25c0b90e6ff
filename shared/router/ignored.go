package router

import (
	"fmt"
	"slices"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// Ignored is a field of a Canary that is set, and has no effect.
type Ignored struct {
	// Field is the field's path, such as spec.service.retries.
	Field, Why string
}

// Ignore returns those of the fields under path that are set.
func Ignore(path, why string, fields ...Field) (ignored []Ignored) {
	for _, field := range fields {
		if field.Set {
			ignored = append(ignored, Ignored{Field: path + "." + field.Name, Why: why})
		}
	}
	return ignored
}

// IgnoreExcept returns the fields that are set and that only a router could read, but for those in handled. handled has
// the paths below spec that a provider's router either writes or refuses.
func IgnoreExcept(canary *flagger.Canary, provider string, handled ...string) []Ignored {
	unhandled := func(fields ...Field) []Field {
		return slices.DeleteFunc(fields, func(field Field) bool { return slices.Contains(handled, field.Name) })
	}
	spec, why := &canary.Spec, "the "+provider+" router does not use it"
	return slices.Concat(
		Ignore("spec", why+", and only queries can read its name",
			unhandled(Field{"ingressRef", spec.IngressRef != nil}, Field{"routeRef", spec.RouteRef != nil})...),
		Ignore("spec", why, unhandled(routeFields(spec)...)...),
	)
}

func routeFields(spec *flagger.CanarySpec) []Field {
	service := &spec.Service
	return []Field{
		{"upstreamRef", spec.UpstreamRef != nil},
		// A Service target is itself the apex Service, and Refit does not write it.
		{"service.apex", service.Apex != nil && spec.TargetRef.Kind == "Service"},
		{"service.hosts", len(service.Hosts) > 0},
		{"service.gateways", len(service.Gateways) > 0},
		{"service.delegation", service.Delegation},
		{"service.gatewayRefs", len(service.GatewayRefs) > 0},
		{"service.match", len(service.Match) > 0},
		{"service.rewrite", service.Rewrite != nil},
		{"service.timeout", service.Timeout != ""},
		{"service.backendTimeout", service.BackendTimeout != ""},
		{"service.retries", service.Retries != nil},
		{"service.headers", service.Headers != nil},
		{"service.mirror", len(service.Mirror) > 0},
		{"service.corsPolicy", service.CorsPolicy != nil},
		{"service.trafficPolicy", service.TrafficPolicy != nil},
		{"service.meshName", service.MeshName != ""},
		{"service.backends", len(service.Backends) > 0},
	}
}

// RequestFields are the fields that match or edit requests, for IgnoreExcept. Every router that splits traffic either
// writes them, or refuses them with CheckWeightsOnly.
func RequestFields() []string {
	return []string{"service.match", "service.rewrite", "service.headers", "service.corsPolicy", "service.mirror"}
}

// IgnoreMatchNames returns the names in a list of matches, for an API whose matches have none.
func IgnoreMatchNames(path string, matches []flagger.Match) (ignored []Ignored) {
	for i, match := range matches {
		at := fmt.Sprintf("%s[%d]", path, i)
		ignored = append(ignored, Ignore(at, "only Istio names a match", Field{"name", match.Name != ""})...)
	}
	return ignored
}

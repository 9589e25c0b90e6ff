package gatewayapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	gateway "sigs.k8s.io/gateway-api/apis/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/router"
	"refit.dev/shared/router/document"
)

// defaultCORSAge is Gateway API's default for maxAge, in seconds.
const defaultCORSAge = 5

// template renders a Canary's spec.service as an HTTPRoute. It writes out the API's defaults. Otherwise the stored
// route would always differ from the wanted one, and be written again in every reconcile.
func template(canary *flagger.Canary) (document.Node, error) {
	service := canary.Spec.Service
	if len(service.GatewayRefs) == 0 {
		return nil, router.Refuse("spec.service.gatewayRefs", "an HTTPRoute needs a parent")
	}
	spec := gateway.HTTPRouteSpec{Hostnames: convert[gateway.Hostname](service.Hosts)}
	for _, parent := range service.GatewayRefs {
		spec.ParentRefs = append(spec.ParentRefs, gateway.ParentReference{
			Group:       new(gateway.Group(*cmp.Or(parent.Group, new(gateway.GroupName)))),
			Kind:        new(gateway.Kind(cmp.Or(parent.Kind, "Gateway"))),
			Namespace:   optional(gateway.Namespace(parent.Namespace)),
			Name:        gateway.ObjectName(parent.Name),
			SectionName: optional(gateway.SectionName(parent.SectionName)),
			Port:        optional(parent.Port),
		})
	}
	matches, matchErr := convertMatches("spec.service.match", service.Match)
	filters, filterErr := filters(service)
	apex := backend(flagger.BackendReference{Name: canary.ServiceName(), Port: service.Port})
	rule := gateway.HTTPRouteRule{
		Matches:     matches,
		Filters:     filters,
		BackendRefs: []gateway.HTTPBackendRef{{BackendRef: gateway.BackendRef{BackendObjectReference: apex}}},
	}
	if service.Timeout != "" || service.BackendTimeout != "" {
		rule.Timeouts = &gateway.HTTPRouteTimeouts{
			Request:        optional(gateway.Duration(service.Timeout)),
			BackendRequest: optional(gateway.Duration(service.BackendTimeout)),
		}
	}
	spec.Rules = []gateway.HTTPRouteRule{rule}
	return document.From(spec), cmp.Or(matchErr, filterErr)
}

func ignored(canary *flagger.Canary) []router.Ignored {
	service := &canary.Spec.Service
	handled := append(router.RequestFields(),
		"service.apex", "service.hosts", "service.gatewayRefs", "service.timeout", "service.backendTimeout")
	rewrite := cmp.Or(service.Rewrite, &flagger.Rewrite{})
	return slices.Concat(
		router.IgnoreExcept(canary, "gatewayapi", handled...),
		router.IgnoreMatchNames("spec.service.match", service.Match),
		router.IgnoreMatchNames("spec.analysis.match", canary.Spec.Analysis.Match),
		router.Ignore("spec.service.rewrite", "there is no uri",
			router.Field{Name: "type", Set: rewrite.Type != "" && rewrite.URI == ""}),
	)
}

func backend(ref flagger.BackendReference) gateway.BackendObjectReference {
	return gateway.BackendObjectReference{
		Group:     new(gateway.Group(ref.Group)),
		Kind:      new(gateway.Kind(cmp.Or(ref.Kind, "Service"))),
		Namespace: optional(gateway.Namespace(ref.Namespace)),
		Name:      gateway.ObjectName(ref.Name),
		Port:      optional(ref.Port),
	}
}

func filters(service flagger.Service) (filters []gateway.HTTPRouteFilter, err error) {
	headers := cmp.Or(service.Headers, &flagger.Headers{})
	if headers.Request != nil {
		filters = append(filters, gateway.HTTPRouteFilter{
			Type:                  gateway.HTTPRouteFilterRequestHeaderModifier,
			RequestHeaderModifier: edits(headers.Request),
		})
	}
	if headers.Response != nil {
		filters = append(filters, gateway.HTTPRouteFilter{
			Type:                   gateway.HTTPRouteFilterResponseHeaderModifier,
			ResponseHeaderModifier: edits(headers.Response),
		})
	}
	if service.Rewrite != nil {
		rewrite, err := rewrite(*service.Rewrite)
		if err != nil {
			return nil, err
		}
		filters = append(filters, gateway.HTTPRouteFilter{Type: gateway.HTTPRouteFilterURLRewrite, URLRewrite: rewrite})
	}
	for _, mirror := range service.Mirror {
		filters = append(filters, gateway.HTTPRouteFilter{
			Type:          gateway.HTTPRouteFilterRequestMirror,
			RequestMirror: &gateway.HTTPRequestMirrorFilter{BackendRef: backend(mirror.BackendRef)},
		})
	}
	if service.CorsPolicy != nil {
		cors, err := cors(*service.CorsPolicy)
		if err != nil {
			return nil, err
		}
		filters = append(filters, gateway.HTTPRouteFilter{Type: gateway.HTTPRouteFilterCORS, CORS: cors})
	}
	return filters, nil
}

func edits(edits *flagger.HeaderEdits) *gateway.HTTPHeaderFilter {
	list := func(values map[string]string) (headers []gateway.HTTPHeader) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			headers = append(headers, gateway.HTTPHeader{Name: gateway.HTTPHeaderName(name), Value: values[name]})
		}
		return headers
	}
	return &gateway.HTTPHeaderFilter{Set: list(edits.Set), Add: list(edits.Add), Remove: edits.Remove}
}

func rewrite(rewrite flagger.Rewrite) (*gateway.HTTPURLRewriteFilter, error) {
	filter := &gateway.HTTPURLRewriteFilter{Hostname: optional(gateway.PreciseHostname(rewrite.Authority))}
	if rewrite.URI == "" {
		return filter, nil
	}
	kind := cmp.Or(gateway.HTTPPathModifierType(rewrite.Type), gateway.FullPathHTTPPathModifier)
	switch kind {
	case gateway.FullPathHTTPPathModifier:
		filter.Path = &gateway.HTTPPathModifier{Type: kind, ReplaceFullPath: &rewrite.URI}
	case gateway.PrefixMatchHTTPPathModifier:
		filter.Path = &gateway.HTTPPathModifier{Type: kind, ReplacePrefixMatch: &rewrite.URI}
	default:
		return nil, router.Refuse("spec.service.rewrite.type", "it must be ReplaceFullPath or ReplacePrefixMatch")
	}
	return filter, nil
}

func cors(policy flagger.CorsPolicy) (*gateway.HTTPCORSFilter, error) {
	filter := &gateway.HTTPCORSFilter{
		AllowOrigins:     convert[gateway.CORSOrigin](policy.AllowOrigin),
		AllowMethods:     convert[gateway.HTTPMethodWithWildcard](policy.AllowMethods),
		AllowHeaders:     convert[gateway.HTTPHeaderName](policy.AllowHeaders),
		ExposeHeaders:    convert[gateway.HTTPHeaderName](policy.ExposeHeaders),
		AllowCredentials: optional(policy.AllowCredentials),
		MaxAge:           defaultCORSAge,
	}
	for i, origin := range policy.AllowOrigins {
		if origin.Exact == "" || origin != (flagger.StringMatch{Exact: origin.Exact}) {
			return nil, router.Refuse(
				fmt.Sprintf("spec.service.corsPolicy.allowOrigins[%d]", i),
				"Gateway API only has exact origins, which may hold a *",
			)
		}
		if !slices.Contains(filter.AllowOrigins, gateway.CORSOrigin(origin.Exact)) {
			filter.AllowOrigins = append(filter.AllowOrigins, gateway.CORSOrigin(origin.Exact))
		}
	}
	if policy.MaxAge != "" {
		age, err := time.ParseDuration(policy.MaxAge)
		if err != nil || age < time.Second {
			return nil, router.Refuse("spec.service.corsPolicy.maxAge", "it must be a duration of a second or more")
		}
		filter.MaxAge = int32(age.Seconds())
	}
	return filter, nil
}

// optional returns nil for the zero value, so that the field is left out.
func optional[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func convert[T ~string](texts []string) (converted []T) {
	for _, text := range texts {
		converted = append(converted, T(text))
	}
	return converted
}

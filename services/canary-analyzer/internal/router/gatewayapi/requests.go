package gatewayapi

import (
	"fmt"
	"slices"
	"strings"

	gateway "sigs.k8s.io/gateway-api/apis/v1"

	"refit.dev/services/canary-analyzer/internal/router"
	"refit.dev/services/canary-analyzer/internal/router/document"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

const takenByRoute = "the route already has a condition on it, and Gateway API allows one"

// requests edits an HTTPRoute's rules.
type requests struct{}

func (requests) Narrow(
	field string,
	matches []document.Node,
	audience []flagger.Match,
) (narrowed []document.Node, err error) {
	conditions, err := convertMatches(field, audience)
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		matches = []document.Node{{"path": document.From(anyPath())}}
	}
	for i, condition := range conditions {
		for _, match := range matches {
			both, err := intersect(fmt.Sprintf("%s[%d]", field, i), match, document.From(condition))
			if err != nil {
				return nil, err
			}
			// Such a rule would come first for every request, and leave none for the primary's.
			if document.Encode(both) == document.Encode(match) {
				return nil, router.Refuse(
					fmt.Sprintf("%s[%d]", field, i),
					"it adds nothing to the route's own match, so it would send everyone to the canary",
				)
			}
			narrowed = append(narrowed, both)
		}
	}
	return narrowed, nil
}

func intersect(field string, match, condition document.Node) (document.Node, error) {
	both, open := document.Clone(match), document.Encode(document.From(anyPath()))
	for _, single := range []struct{ name, field string }{{"path", "uri"}, {"method", "method"}} {
		switch has, wants := document.Encode(both[single.name]), document.Encode(condition[single.name]); {
		case condition[single.name] == nil || wants == open || wants == has:
		case both[single.name] == nil || has == open:
			both[single.name] = condition[single.name]
		default:
			return nil, router.Refuse(field+"."+single.field, takenByRoute)
		}
	}
	for _, list := range []string{"headers", "queryParams"} {
		for _, wants := range document.List(condition, list) {
			name, has := document.Get[string](wants, "name"), document.List(both, list)
			switch i := slices.IndexFunc(has, func(other document.Node) bool {
				return other["name"] == name || (list == "headers" && strings.EqualFold(document.Get[string](other, "name"), name))
			}); {
			case i < 0:
				document.Append(both, list, wants)
			case has[i]["type"] != wants["type"] || has[i]["value"] != wants["value"]:
				return nil, router.Refuse(field+"."+list+"."+name, takenByRoute)
			}
		}
	}
	return both, nil
}

func (requests) Mirror(rule, to document.Node, percent int32) error {
	document.Append(rule, "filters", document.From(gateway.HTTPRouteFilter{
		Type: gateway.HTTPRouteFilterRequestMirror,
		RequestMirror: &gateway.HTTPRequestMirrorFilter{
			BackendRef: backend(
				flagger.BackendReference{Name: document.Get[string](to, "name"), Port: int32(document.Get[int64](to, "port"))},
			),
			// All is the default, and CRDs before 1.3 have no such field.
			Percent: optional(percent % 100),
		},
	}))
	return nil
}

func (requests) Mirrors(rule document.Node) (backends []document.Node) {
	for _, filter := range document.List(rule, "filters") {
		if backend := document.Get[document.Node](filter, "requestMirror.backendRef"); backend != nil {
			backends = append(backends, backend)
		}
	}
	return backends
}

// SetCookie adds to the filter that is there, since the API allows one of its type.
func (requests) SetCookie(node document.Node, cookie string) {
	const kind = string(gateway.HTTPRouteFilterResponseHeaderModifier)
	at := slices.IndexFunc(
		document.List(node, "filters"),
		func(filter document.Node) bool { return filter["type"] == kind },
	)
	if at < 0 {
		at = len(document.List(node, "filters"))
		document.Append(node, "filters", document.Node{"type": kind})
	}
	modifier := document.Child(document.List(node, "filters")[at], "responseHeaderModifier")
	// A name can be added only once, and the user's own cookie matters more than tidying up Refit's.
	if !slices.ContainsFunc(
		document.List(modifier, "add"),
		func(header document.Node) bool { return header["name"] == "Set-Cookie" },
	) {
		document.Append(modifier, "add", document.From(gateway.HTTPHeader{Name: "Set-Cookie", Value: cookie}))
	}
}

package gatewayapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	gateway "sigs.k8s.io/gateway-api/apis/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/router"
	"refit.dev/shared/router/document"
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
			// Such a rule would come first for every request, and leave none for the primary's rule.
			if document.Equal(both, match) {
				const why = "it adds nothing to the route's own match, so it would send everyone to the canary"
				return nil, router.Refuse(fmt.Sprintf("%s[%d]", field, i), why)
			}
			narrowed = append(narrowed, both)
		}
	}
	return narrowed, nil
}

// intersect returns a match for the requests that meet both match and condition.
func intersect(field string, match, condition document.Node) (document.Node, error) {
	both := document.Clone(match)
	return both, cmp.Or(
		addSingle(field+".uri", both, "path", condition),
		addSingle(field+".method", both, "method", condition),
		addByName(field+".headers", both, "headers", condition),
		addByName(field+".queryParams", both, "queryParams", condition),
	)
}

// addSingle adds condition's path or method to a match, which can have only one of each.
func addSingle(field string, match document.Node, name string, condition document.Node) error {
	var everything any = document.From(anyPath())
	has, wants := match[name], condition[name]
	if wants == nil || document.Equal(wants, everything) || document.Equal(wants, has) {
		return nil
	}
	if has != nil && !document.Equal(has, everything) {
		return router.Refuse(field, takenByRoute)
	}
	match[name] = wants
	return nil
}

// addByName adds condition's headers or query parameters to a match, which can have only one for each name.
func addByName(field string, match document.Node, list string, condition document.Node) error {
	for _, wants := range document.List(condition, list) {
		name := document.Get[string](wants, "name")
		has := document.List(match, list)
		i := slices.IndexFunc(has, func(other document.Node) bool {
			otherName := document.Get[string](other, "name")
			return otherName == name || (list == "headers" && strings.EqualFold(otherName, name))
		})
		if i < 0 {
			document.Append(match, list, wants)
		} else if has[i]["type"] != wants["type"] || has[i]["value"] != wants["value"] {
			return router.Refuse(field+"."+name, takenByRoute)
		}
	}
	return nil
}

func (requests) Mirror(rule, to document.Node, percent int32) error {
	service := flagger.BackendReference{
		Name: document.Get[string](to, "name"),
		Port: int32(document.Get[int64](to, "port")),
	}
	document.Append(rule, "filters", document.From(gateway.HTTPRouteFilter{
		Type: gateway.HTTPRouteFilterRequestMirror,
		RequestMirror: &gateway.HTTPRequestMirrorFilter{
			BackendRef: backend(service),
			// 100 is left out: it is the default, and CRDs before 1.3 would refuse the field.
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

func (requests) RemoveMirrors(rule document.Node, selected func(document.Node) bool) {
	document.SetList(rule, "filters", slices.DeleteFunc(document.List(rule, "filters"), func(filter document.Node) bool {
		return selected(document.Get[document.Node](filter, "requestMirror.backendRef"))
	}))
}

// SetCookie adds to the filter that is there, since the API allows one of its type.
func (requests) SetCookie(node document.Node, cookie string) {
	const kind = string(gateway.HTTPRouteFilterResponseHeaderModifier)
	isModifier := func(filter document.Node) bool { return filter["type"] == kind }
	at := slices.IndexFunc(document.List(node, "filters"), isModifier)
	if at < 0 {
		at = len(document.List(node, "filters"))
		document.Append(node, "filters", document.Node{"type": kind})
	}
	modifier := document.Child(document.List(node, "filters")[at], "responseHeaderModifier")
	// A header can be added only once, and a cookie of the user's own takes precedence.
	isSetCookie := func(header document.Node) bool { return header["name"] == "Set-Cookie" }
	if !slices.ContainsFunc(document.List(modifier, "add"), isSetCookie) {
		document.Append(modifier, "add", document.From(gateway.HTTPHeader{Name: "Set-Cookie", Value: cookie}))
	}
}

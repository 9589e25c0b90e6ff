package gatewayapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	gateway "sigs.k8s.io/gateway-api/apis/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/router"
)

func anyPath() *gateway.HTTPPathMatch {
	return &gateway.HTTPPathMatch{Type: new(gateway.PathMatchPathPrefix), Value: new("/")}
}

func convertMatches(field string, matches []flagger.Match) (converted []gateway.HTTPRouteMatch, err error) {
	if len(matches) == 0 {
		return []gateway.HTTPRouteMatch{{Path: anyPath()}}, nil
	}
	for i, match := range matches {
		one, err := convertMatch(fmt.Sprintf("%s[%d]", field, i), match)
		if err != nil {
			return nil, err
		}
		converted = append(converted, one)
	}
	return converted, nil
}

func convertMatch(field string, match flagger.Match) (converted gateway.HTTPRouteMatch, err error) {
	unsupported := router.Conditions(match, "uri", "method", "headers", "queryParams")
	if err := router.RefuseAny(field, "Gateway API has no such condition", unsupported...); err != nil {
		return converted, err
	}
	if converted.Path, err = convertPath(field+".uri", match.URI); err != nil {
		return converted, err
	}
	if method := match.Method; method != nil {
		if method.Exact == "" || *method != (flagger.StringMatch{Exact: method.Exact}) {
			return converted, router.Refuse(field+".method", "Gateway API only matches a method exactly")
		}
		converted.Method = new(gateway.HTTPMethod(method.Exact))
	}
	if converted.Headers, err = convertValues(field+".headers", match.Headers); err != nil {
		return converted, err
	}
	parameters, err := convertValues(field+".queryParams", match.QueryParams)
	for _, p := range parameters {
		converted.QueryParams = append(converted.QueryParams, gateway.HTTPQueryParamMatch{
			Type:  new(gateway.QueryParamMatchType(*p.Type)),
			Name:  p.Name,
			Value: p.Value,
		})
	}
	return converted, err
}

func convertPath(field string, uri *flagger.StringMatch) (*gateway.HTTPPathMatch, error) {
	if uri == nil {
		return anyPath(), nil
	}
	text, err := router.ExactOrRegex(field, *uri)
	switch {
	case err != nil:
		return nil, err
	case uri.Prefix != "":
		return &gateway.HTTPPathMatch{Type: new(gateway.PathMatchPathPrefix), Value: &uri.Prefix}, nil
	case text.Exact != "":
		return &gateway.HTTPPathMatch{Type: new(gateway.PathMatchExact), Value: &text.Exact}, nil
	default:
		return &gateway.HTTPPathMatch{Type: new(gateway.PathMatchRegularExpression), Value: &text.Regex}, nil
	}
}

func convertValues(
	field string,
	conditions map[string]flagger.StringMatch,
) (converted []gateway.HTTPHeaderMatch, err error) {
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		text, err := router.ExactOrRegex(field+"."+name, conditions[name])
		if err != nil {
			return nil, err
		}
		kind := gateway.HeaderMatchExact
		if text.Regex != "" {
			kind = gateway.HeaderMatchRegularExpression
		}
		converted = append(converted, gateway.HTTPHeaderMatch{
			Type:  &kind,
			Name:  gateway.HTTPHeaderName(name),
			Value: cmp.Or(text.Exact, text.Regex),
		})
	}
	return converted, nil
}

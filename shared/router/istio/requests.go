package istio

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/router"
	"refit.dev/shared/router/document"
)

// requests edits a VirtualService's HTTP routes.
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
		matches = []document.Node{{}}
	}
	for i, condition := range conditions {
		for _, match := range matches {
			at, both := fmt.Sprintf("%s[%d]", field, i), document.Clone(match)
			if err := intersect(at, both, document.From(condition)); err != nil {
				return nil, err
			}
			if document.Equal(both, match) {
				return nil, router.Refuse(at, "it adds nothing to the route's own match, so it would send everyone to the canary")
			}
			narrowed = append(narrowed, both)
		}
	}
	return narrowed, nil
}

// intersect adds condition to match, so that it is for the requests that meet both.
func intersect(field string, match, condition document.Node) error {
	for _, name := range slices.Sorted(maps.Keys(condition)) {
		has, wants := match[name], condition[name]
		if has == nil || (name == "uri" && document.Encode(has) == `{"prefix":"/"}`) {
			match[name] = wants
			continue
		}
		// The field called name only labels a match.
		if name == "name" || document.Equal(has, wants) {
			continue
		}
		// These fields are maps of conditions. The suffix tells them from a header that happens to have such a name.
		isMap := slices.Contains([]string{"headers", "withoutHeaders", "queryParams", "sourceLabels"}, name)
		if !isMap || strings.HasSuffix(field, "."+name) {
			return router.Refuse(field+"."+name, "the route already has a condition on it, and Istio allows one")
		}
		if err := intersect(field+"."+name, document.Child(match, name), document.Child(condition, name)); err != nil {
			return err
		}
	}
	return nil
}

func (requests) Mirror(rule, to document.Node, percent int32) error {
	if rule["mirror"] != nil || rule["mirrors"] != nil {
		return router.Refuse("spec.analysis.mirror", "the VirtualService has a mirror of its own")
	}
	rule["mirror"] = document.Clone(document.Child(to, "destination"))
	if percent > 0 {
		rule["mirrorPercentage"] = document.Node{"value": int64(percent)}
	}
	return nil
}

func (requests) Mirrors(rule document.Node) []document.Node {
	return []document.Node{{"destination": rule["mirror"]}}
}

func (r requests) RemoveMirrors(rule document.Node, selected func(document.Node) bool) {
	if slices.ContainsFunc(r.Mirrors(rule), selected) {
		delete(rule, "mirror")
		delete(rule, "mirrorPercentage")
	}
}

func (requests) SetCookie(node document.Node, cookie string) {
	// A header can be added only once, and a cookie of the user's own takes precedence.
	added := document.Child(document.Child(document.Child(node, "headers"), "response"), "add")
	if added["Set-Cookie"] == nil {
		added["Set-Cookie"] = cookie
	}
}

// convertMatches turns each suffix condition into a regular expression. Istio has all the others.
// https://istio.io/latest/docs/reference/config/networking/virtual-service/#StringMatch
func convertMatches(field string, matches []flagger.Match) (converted []flagger.Match, err error) {
	for i := range matches {
		at, match := fmt.Sprintf("%s[%d].", field, i), matches[i].DeepCopy()
		err = cmp.Or(err,
			convertText(at+"uri", match.URI), convertText(at+"scheme", match.Scheme),
			convertText(at+"method", match.Method), convertText(at+"authority", match.Authority),
			convertValues(at+"headers", match.Headers), convertValues(at+"withoutHeaders", match.WithoutHeaders),
			convertValues(at+"queryParams", match.QueryParams))
		converted = append(converted, *match)
	}
	return converted, err
}

func convertValues(field string, conditions map[string]flagger.StringMatch) error {
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		// An empty condition asks for the name to be present.
		if text := conditions[name]; text != (flagger.StringMatch{}) {
			if err := convertText(field+"."+name, &text); err != nil {
				return err
			}
			conditions[name] = text
		}
	}
	return nil
}

func convertText(field string, text *flagger.StringMatch) error {
	if text == nil {
		return nil
	}
	converted, err := router.ExactOrRegex(field, *text)
	if text.Suffix != "" {
		*text = converted
	}
	return err
}

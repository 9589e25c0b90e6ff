package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"refit.dev/services/canary-analyzer/internal/router"
	"refit.dev/services/canary-analyzer/internal/router/document"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

const (
	defaultMaxAge = 86400
	expired       = -1
)

// stick makes weighted hand out cookies, and returns the rules for the clients that bring one back.
func (r route) stick(original, weighted document.Node, split router.Split) ([]document.Node, error) {
	affinity := r.canary.Spec.Analysis.SessionAffinity
	switch {
	case affinity == nil:
		return nil, nil
	case split.Weight == 0 && split.ExpiredCookie != "":
		rule, err := r.holders(original, split.ExpiredCookie, 0)
		if err != nil {
			return nil, err
		}
		r.Requests.SetCookie(rule, setCookie(affinity, split.ExpiredCookie, expired))
		return []document.Node{rule}, nil
	case split.Weight == 0:
		return nil, nil
	}
	var rules []document.Node
	for _, version := range []struct {
		service, cookie string
		weight, maxAge  int32
	}{
		{r.canary.CanaryService(), split.Cookie, 100, cmp.Or(affinity.MaxAge, defaultMaxAge)},
		{r.canary.PrimaryService(), split.PrimaryCookie, 0, max(1, int32(split.Interval.Seconds()))},
	} {
		if version.cookie == "" {
			continue
		}
		rule, err := r.holders(original, version.cookie, version.weight)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
		r.Requests.SetCookie(r.backend(weighted, version.service), setCookie(affinity, version.cookie, version.maxAge))
	}
	return rules, nil
}

func (r route) holders(original document.Node, cookie string, weight int32) (document.Node, error) {
	rule, err := r.weigh(original, weight)
	if err != nil {
		return nil, err
	}
	name, value, _ := strings.Cut(cookie, "=")
	holds := flagger.StringMatch{Regex: ".*" + regexp.QuoteMeta(name) + ".*" + regexp.QuoteMeta(value) + ".*"}
	return rule, r.narrow(
		"spec.analysis.sessionAffinity",
		rule,
		[]flagger.Match{{Headers: map[string]flagger.StringMatch{"Cookie": holds}}},
	)
}

func setCookie(affinity *flagger.SessionAffinity, cookie string, maxAge int32) string {
	text := fmt.Sprintf("%s; Max-Age=%d", cookie, maxAge)
	for _, attribute := range []router.Field{
		{Name: "Domain=" + affinity.Domain, Set: affinity.Domain != ""},
		{Name: "HttpOnly", Set: affinity.HTTPOnly},
		{Name: "Partitioned", Set: affinity.Partitioned},
		{Name: "Path=" + affinity.Path, Set: affinity.Path != ""},
		{Name: "SameSite=" + affinity.SameSite, Set: affinity.SameSite != ""},
		{Name: "Secure", Set: affinity.Secure},
	} {
		if attribute.Set {
			text += "; " + attribute.Name
		}
	}
	return text
}

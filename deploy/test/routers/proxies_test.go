package routers

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	gateway "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"
)

// The functions here read a stored route as its proxy is documented to, and share no code with the routers.

type request struct {
	path string
	// headers have names in lower case.
	headers map[string]string
}

// outcome is what becomes of a request. Its maps are by Service.
type outcome struct {
	weights map[string]int
	mirrors map[string]int
	cookies map[string]string
}

func newOutcome() outcome { return outcome{map[string]int{}, map[string]int{}, map[string]string{}} }

func (o outcome) percent(service string) int {
	total := 0
	for _, weight := range o.weights {
		total += weight
	}
	if total == 0 {
		return -1
	}
	return 100 * o.weights[service] / total
}

func decode[T any](r *trial) (route T) {
	must(r.T, runtime.DefaultUnstructuredConverter.FromUnstructured(r.stored().Object, &route))
	return route
}

func whole(expression, text string) bool {
	return regexp.MustCompile("^(?:" + expression + ")$").MatchString(text)
}

// throughGateway picks the match with the longest path, then the most headers, then the first.
func throughGateway(r *trial, req request) outcome {
	var best gateway.HTTPRouteRule
	rank := []int{-1}
	for _, rule := range decode[gateway.HTTPRoute](r).Spec.Rules {
		for _, match := range rule.Matches {
			fits := strings.HasPrefix(req.path, *match.Path.Value)
			for _, header := range match.Headers {
				value, sent := req.headers[strings.ToLower(string(header.Name))]
				exact := *header.Type == gateway.HeaderMatchExact
				fits = fits && sent && ((exact && value == header.Value) || (!exact && whole(header.Value, value)))
			}
			if own := []int{len(*match.Path.Value), len(match.Headers)}; fits && slices.Compare(own, rank) > 0 {
				best, rank = rule, own
			}
		}
	}
	return followGatewayRule(best)
}

func followGatewayRule(rule gateway.HTTPRouteRule) outcome {
	result := newOutcome()
	for _, backend := range rule.BackendRefs {
		result.weights[string(backend.Name)] += int(*backend.Weight)
		for _, filter := range slices.Concat(rule.Filters, backend.Filters) {
			if mirror := filter.RequestMirror; mirror != nil {
				result.mirrors[string(mirror.BackendRef.Name)] = int(*cmp.Or(mirror.Percent, new(int32(100))))
			}
			for _, header := range cmp.Or(filter.ResponseHeaderModifier, &gateway.HTTPHeaderFilter{}).Add {
				if header.Name == "Set-Cookie" {
					result.cookies[string(backend.Name)] = header.Value
				}
			}
		}
	}
	return result
}

type istioText struct{ Exact, Prefix, Regex string }

func (t istioText) fits(text string) bool {
	return (t.Exact == "" || text == t.Exact) && strings.HasPrefix(text, t.Prefix) &&
		(t.Regex == "" || whole(t.Regex, text))
}

type istioMatch struct {
	URI     istioText
	Headers map[string]istioText
}

func (m istioMatch) fits(req request) bool {
	for name, condition := range m.Headers {
		if value, sent := req.headers[strings.ToLower(name)]; !sent || !condition.fits(value) {
			return false
		}
	}
	return m.URI.fits(req.path)
}

type istioHeaders struct {
	Response struct{ Add map[string]string }
}

// throughIstio picks the first route that matches.
func throughIstio(r *trial, req request) outcome {
	var spec struct {
		HTTP []struct {
			Match []istioMatch
			Route []struct {
				Destination struct{ Host string }
				Weight      int
				Headers     istioHeaders
			}
			Headers          istioHeaders
			Mirror           *struct{ Host string }
			MirrorPercentage struct{ Value int }
		}
	}
	must(r.T, yaml.Unmarshal([]byte(r.text("spec")), &spec))
	result := newOutcome()
	for _, rule := range spec.HTTP {
		if len(rule.Match) > 0 && !slices.ContainsFunc(rule.Match, func(match istioMatch) bool { return match.fits(req) }) {
			continue
		}
		for _, backend := range rule.Route {
			name, _, _ := strings.Cut(backend.Destination.Host, ".")
			if result.weights[name] += backend.Weight; len(rule.Route) == 1 {
				result.weights[name] = 100
			}
			result.cookies[name] = cmp.Or(backend.Headers.Response.Add["Set-Cookie"], rule.Headers.Response.Add["Set-Cookie"])
		}
		if rule.Mirror != nil {
			result.mirrors[rule.Mirror.Host] = cmp.Or(rule.MirrorPercentage.Value, 100)
		}
		break
	}
	return result
}

// throughNginx tries the header, then the cookie, then the weight. The rest go to the apex Service,
// which leads to the primary.
func throughNginx(r *trial, req request) outcome {
	ingress := decode[networkingv1.Ingress](r)
	option := func(name string) string { return ingress.Annotations["nginx.ingress.kubernetes.io/canary"+name] }
	if option("") != "true" {
		r.Fatal("the copy is not marked as a canary")
	}
	share, _ := strconv.Atoi(option("-weight"))
	header, sent := req.headers[option("-by-header")]
	switch pattern := option("-by-header-pattern"); {
	case sent && pattern == "" && header == cmp.Or(option("-by-header-value"), "always"),
		sent && pattern != "" && regexp.MustCompile(pattern).MatchString(header),
		req.headers["cookie"] == option("-by-cookie")+"=always":
		share = 100
	}
	return outcome{
		weights: map[string]int{primary: 100 - share, ingress.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name: share},
	}
}

// throughTraefik serves nothing if a backend has the weight 0. Such a backend may have no pods, and Traefik then drops
// the whole service.
func throughTraefik(r *trial, _ request) outcome {
	var spec struct {
		Weighted struct {
			Services []struct {
				Name   string
				Weight *int
			}
		}
	}
	must(r.T, yaml.Unmarshal([]byte(r.text("spec")), &spec))
	result := newOutcome()
	for _, service := range spec.Weighted.Services {
		if service.Weight != nil && *service.Weight == 0 {
			return newOutcome()
		}
		result.weights[service.Name] += *cmp.Or(service.Weight, new(1))
	}
	return result
}

// gives demands that the canary gets a percentage of such requests, and the primary the rest.
func (r *trial) gives(percent int, req request) outcome {
	r.Helper()
	req.path = cmp.Or(req.path, "/")
	got := r.proxy(r, req)
	if got.percent(canary) != percent || got.percent(primary) != 100-percent {
		r.Errorf("%+v goes to %v, not %d%% to the canary:\n%s", req, got.weights, percent, r.text("spec"))
	}
	return got
}

func with(name, value string) request { return request{headers: map[string]string{name: value}} }

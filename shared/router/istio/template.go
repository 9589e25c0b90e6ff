package istio

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/router"
	"refit.dev/shared/router/document"
)

const mesh = "mesh"

// A Canary's fields already have the shapes of Istio's, so these types reuse them. Istio's own Go types are protocol
// buffers, which would rewrite durations and leave out weights of zero.
type (
	virtualService struct {
		Hosts    []string `json:"hosts,omitempty"`
		Gateways []string `json:"gateways,omitempty"`
		HTTP     []rule   `json:"http,omitempty"`
		TCP      []rule   `json:"tcp,omitempty"`
	}
	rule struct {
		Match      []flagger.Match     `json:"match,omitempty"`
		Route      []backend           `json:"route"`
		Rewrite    *flagger.Rewrite    `json:"rewrite,omitempty"`
		Timeout    string              `json:"timeout,omitempty"`
		Retries    *flagger.Retries    `json:"retries,omitempty"`
		CorsPolicy *flagger.CorsPolicy `json:"corsPolicy,omitempty"`
		Headers    *flagger.Headers    `json:"headers,omitempty"`
	}
	backend struct {
		Destination destination `json:"destination"`
	}
	destination struct {
		Host string `json:"host"`
		Port port   `json:"port,omitzero"`
	}
	port struct {
		Number int32 `json:"number"`
	}
)

func template(canary *flagger.Canary) (document.Node, error) {
	service := canary.Spec.Service.DeepCopy()
	if err := check(canary); err != nil {
		return nil, err
	}
	var spec virtualService
	if !service.Delegation {
		spec.Hosts, spec.Gateways = service.Hosts, service.Gateways
		if !slices.Contains(spec.Hosts, "*") && !slices.Contains(spec.Hosts, canary.ServiceName()) {
			spec.Hosts = append(spec.Hosts, canary.ServiceName())
		}
		if len(spec.Gateways) == 0 {
			spec.Gateways = []string{mesh}
		}
	}
	to := destination{Host: canary.ServiceName()}
	// A sidecar keeps the port that was asked for, but a gateway has to be told one of several.
	if service.PortDiscovery && (service.Delegation || spec.Gateways[0] != mesh) {
		to.Port.Number = service.Port
	}
	matches, err := convertMatches("spec.service.match", service.Match)
	if err != nil {
		return nil, err
	}
	if isTCP(canary) {
		spec.TCP = []rule{{Match: matches, Route: []backend{{to}}}}
		return document.From(spec), nil
	}
	if service.Rewrite != nil {
		service.Rewrite.Type = ""
	}
	if service.CorsPolicy != nil {
		for i := range service.CorsPolicy.AllowOrigins {
			err = cmp.Or(err, convertText("spec.service.corsPolicy.allowOrigins", &service.CorsPolicy.AllowOrigins[i]))
		}
	}
	spec.HTTP = []rule{{
		Match:      matches,
		Route:      []backend{{to}},
		Rewrite:    service.Rewrite,
		Timeout:    service.Timeout,
		Retries:    service.Retries,
		CorsPolicy: service.CorsPolicy,
		Headers:    service.Headers,
	}}
	return document.From(spec), err
}

func ignored(canary *flagger.Canary) []router.Ignored {
	service := &canary.Spec.Service
	handled := append(router.RequestFields(), "service.apex", "service.hosts", "service.gateways", "service.delegation",
		"service.timeout", "service.retries", "service.trafficPolicy")
	return slices.Concat(
		router.IgnoreExcept(canary, "istio", handled...),
		router.Ignore("spec.service", "a TCP route cannot see requests",
			router.Field{Name: "timeout", Set: isTCP(canary) && service.Timeout != ""},
			router.Field{Name: "retries", Set: isTCP(canary) && service.Retries != nil},
		),
		router.Ignore("spec.service.rewrite", "Istio replaces the prefix that matched, or else the whole path",
			router.Field{Name: "type", Set: service.Rewrite != nil && service.Rewrite.Type != ""}),
	)
}

func isTCP(canary *flagger.Canary) bool {
	return strings.EqualFold(canary.Spec.Service.AppProtocol, "tcp")
}

func check(canary *flagger.Canary) error {
	service := canary.Spec.Service
	byPrefix := slices.ContainsFunc(service.Match, func(match flagger.Match) bool {
		return match.URI != nil && match.URI.Prefix != ""
	})
	switch {
	case service.Delegation && len(service.Hosts)+len(service.Gateways) > 0:
		return router.Refuse("spec.service.delegation", "a delegate has no hosts or gateways")
	case len(service.Mirror) > 0:
		return router.Refuse("spec.service.mirror", "only the Gateway API router has permanent mirrors")
	case service.Rewrite != nil && service.Rewrite.URI != "" && service.Rewrite.Type == "ReplaceFullPath" && byPrefix:
		return router.Refuse("spec.service.rewrite.type", "Istio replaces only the prefix that matched")
	case isTCP(canary):
		return checkTCP(service, canary.Spec.Analysis)
	default:
		return nil
	}
}

func checkTCP(service flagger.Service, analysis flagger.Analysis) error {
	const why = "a TCP route cannot see requests"
	for i, match := range service.Match {
		needRequests := router.Conditions(match, "port", "gateways", "sourceLabels", "sourceNamespace")
		if err := router.RefuseAny(fmt.Sprintf("spec.service.match[%d]", i), why, needRequests...); err != nil {
			return err
		}
	}
	return cmp.Or(
		router.RefuseAny("spec.analysis", why,
			router.Field{Name: "match", Set: len(analysis.Match) > 0},
			router.Field{Name: "mirror", Set: analysis.Mirror},
			router.Field{Name: "sessionAffinity", Set: analysis.SessionAffinity != nil},
		),
		router.RefuseAny("spec.service", why,
			router.Field{Name: "rewrite", Set: service.Rewrite != nil},
			router.Field{Name: "headers", Set: service.Headers != nil},
			router.Field{Name: "corsPolicy", Set: service.CorsPolicy != nil},
		),
	)
}

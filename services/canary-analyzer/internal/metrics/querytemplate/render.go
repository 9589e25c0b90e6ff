// Package querytemplate turns a MetricTemplate into a query. It is pure.
package querytemplate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"refit.dev/shared/bus"
	"refit.dev/shared/promselector"
)

// Values are what a template can refer to. All but the variables are names that Kubernetes has checked.
type Values struct {
	Name, Namespace, Target, Service, Ingress, Route string
	Interval                                         time.Duration
	Candidates, Stable                               []bus.PodSample
	// CandidatePattern and StablePattern match the pods' names where those are not listed.
	CandidatePattern, StablePattern string
	Variables                       map[string]string
	// Trusted is set if the variables come from the template's own namespace. Only those may hold PromQL.
	Trusted bool
}

// Render returns a query that parses.
func Render(text string, values Values) (string, error) {
	variables, held := hide(values.Variables)
	constant := func(value string) func() string { return func() string { return value } }
	name, namespace := func(pod bus.PodSample) string { return pod.Name }, func(pod bus.PodSample) string { return pod.Namespace }
	parsed, err := template.New("query").Option("missingkey=error").Funcs(template.FuncMap{
		"name": constant(values.Name), "namespace": constant(values.Namespace), "target": constant(values.Target),
		"service": constant(values.Service), "ingress": constant(values.Ingress), "route": constant(values.Route),
		"interval":            constant(model.Duration(values.Interval).String()),
		"candidatePods":       constant(cmp.Or(values.CandidatePattern, anyOf(values.Candidates, name))),
		"stablePods":          constant(cmp.Or(values.StablePattern, anyOf(values.Stable, name))),
		"candidateNamespaces": constant(anyOf(values.Candidates, namespace)),
		"variables":           func() map[string]string { return variables },
	}).Funcs(boundedBuiltins()).Parse(text)
	if err != nil {
		return "", err
	}
	if parsed.Tree == nil || loops(parsed.Root) {
		return "", errLoop
	}
	var output limited
	if err := parsed.Execute(&output, nil); err != nil {
		return "", err
	}
	query, err := reveal(output.String(), held, values.Trusted)
	if err != nil {
		return "", err
	}
	if err := promselector.Affordable(query); err != nil {
		return "", fmt.Errorf("the query is refused: %w", err)
	}
	// Servers that extend PromQL have functions of their own, and are left to judge those.
	_, err = parser.NewParser(parser.Options{EnableExperimentalFunctions: true}).ParseExpr(query)
	if err != nil && !strings.Contains(err.Error(), "unknown function") {
		return query, fmt.Errorf("the query does not parse: %w", err)
	}
	return query, nil
}

// anyOf is a regular expression with no backslash, so that it means the same within any quotes.
func anyOf(pods []bus.PodSample, of func(bus.PodSample) string) string {
	if len(pods) == 0 {
		return "a^"
	}
	names := make([]string, len(pods))
	for i, pod := range pods {
		names[i] = strings.ReplaceAll(of(pod), ".", "[.]")
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), "|")
}

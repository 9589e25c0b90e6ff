package measure

import (
	"cmp"
	"slices"

	"github.com/prometheus/common/model"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/gate/windows"
	"refit.dev/services/canary-analyzer/internal/metrics/prometheus"
	"refit.dev/services/canary-analyzer/internal/metrics/querytemplate"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/promselector"
)

// target says where a comparison's series are, and whose each of them is.
type target struct {
	server prometheus.Server
	// inNamespaces limits a selector to the rollout's namespaces, and ofSubjects to its pods or its two sides. A query
	// that runs with the operator's credentials must not be able to read another tenant's series.
	inNamespaces, ofSubjects func(promselector.Selector) promselector.Selector
	podOf                    func(model.Metric) string
	// labels are those that podOf needs.
	labels []string
}

func (m Measurer) targetOf(scope Scope, request judge.Request) (target, error) {
	if sides := request.Check.Compare.Sides; sides != nil {
		return m.targetOfSides(scope, request, sides)
	}
	settings, pods := m.Querier.Prometheus, slices.Concat(request.Candidates, request.Stable)
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	inNamespaces := func(selector promselector.Selector) promselector.Selector {
		return selector.Among(settings.NamespaceLabel, namespacesOf(pods)...)
	}
	server, err := settings.Server()
	return target{
		server:       server,
		inNamespaces: inNamespaces,
		ofSubjects: func(selector promselector.Selector) promselector.Selector {
			return inNamespaces(selector).Among(settings.PodLabel, names...)
		},
		podOf: func(series model.Metric) string {
			namespace, name := series[model.LabelName(settings.NamespaceLabel)], series[model.LabelName(settings.PodLabel)]
			return windows.PodName(string(namespace), string(name))
		},
		labels: []string{settings.NamespaceLabel, settings.PodLabel},
	}, err
}

func (m Measurer) targetOfSides(scope Scope, request judge.Request, sides *refit.Sides) (target, error) {
	values := scope.Values
	values.Candidates, values.Stable = request.Candidates, request.Stable
	candidatePattern, candidateErr := querytemplate.Render(sides.Candidate, values)
	stablePattern, stableErr := querytemplate.Render(sides.Stable, values)
	candidate, matchErr := promselector.Selector{}.Matching(sides.Label, candidatePattern)
	stable, stableMatchErr := promselector.Selector{}.Matching(sides.Label, stablePattern)
	if err := cmp.Or(candidateErr, stableErr, matchErr, stableMatchErr); err != nil {
		return target{}, invalid("its sides are not valid: " + err.Error())
	}

	found := target{
		inNamespaces: func(selector promselector.Selector) promselector.Selector {
			if sides.NamespaceLabel == "" {
				return selector
			}
			return selector.Among(sides.NamespaceLabel, namespacesOf(slices.Concat(request.Candidates, request.Stable))...)
		},
		podOf: func(series model.Metric) string {
			switch isCandidate, isStable := candidate.Selects(series), stable.Selects(series); {
			case isCandidate && isStable:
				return bothSides
			case isCandidate:
				return windows.CandidateSide
			default:
				return windows.StableSide
			}
		},
		labels: []string{sides.Label},
	}
	found.ofSubjects = func(selector promselector.Selector) promselector.Selector {
		// Both patterns have compiled.
		selector, _ = found.inNamespaces(selector).Matching(sides.Label, "("+candidatePattern+")|("+stablePattern+")")
		return selector
	}
	var err error
	if sides.NamespaceLabel == "" {
		found.server, err = prometheus.Connector{Default: m.Querier.Prometheus}.Anonymous("")
	} else {
		found.server, err = m.Querier.Prometheus.Server()
	}
	return found, err
}

// bothSides is what podOf gives for a series that matches both patterns of a comparison's sides.
const bothSides = "both sides"

func namespacesOf(pods []bus.PodSample) []string {
	var namespaces []string
	for _, pod := range pods {
		namespaces = append(namespaces, pod.Namespace)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

package rules

import (
	"cmp"
	"fmt"
	"slices"

	"refit.dev/services/canary-analyzer/internal/router"
	"refit.dev/services/canary-analyzer/internal/router/document"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
)

// leastShared is the least weight that can be divided to within one point in a hundred.
const leastShared = 50

// expand turns a rule that leads to the app into those that carry out a split, in order of precedence.
// The last one takes the same requests as the original.
func (r route) expand(field string, original document.Node, split router.Split) ([]document.Node, error) {
	audience := r.canary.Spec.Analysis.Match
	if field != r.Rules[0] || r.Requests == nil {
		rule, err := r.weigh(original, r.everyonesWeight(split))
		return []document.Node{rule}, err
	}
	weighted, err := r.weigh(original, split.Weight)
	if err != nil {
		return nil, err
	}
	if split.Mirror {
		if err := r.mirror(weighted); err != nil {
			return nil, err
		}
	}
	rules, err := r.stick(original, weighted, split)
	if err != nil || len(audience) == 0 {
		return append(rules, weighted), err
	}

	if err := r.narrow("spec.analysis.match", weighted, audience); err != nil {
		return nil, err
	}
	rest, err := r.weigh(original, 0)
	document.SetList(
		rest,
		r.Backends,
		slices.DeleteFunc(document.List(rest, r.Backends), r.leadsTo(r.canary.CanaryService())),
	)
	return append(rules, weighted, rest), err
}

// everyonesWeight is the canary's share on a rule that cannot tell who matches.
func (r route) everyonesWeight(split router.Split) int32 {
	if len(r.canary.Spec.Analysis.Match) > 0 {
		return 0
	}
	return split.Weight
}

func (r route) mirror(rule document.Node) error {
	return r.Requests.Mirror(rule, r.backend(rule, r.canary.CanaryService()), r.canary.Spec.Analysis.MirrorWeight)
}

func (r route) narrow(field string, rule document.Node, audience []flagger.Match) error {
	matches, err := r.Requests.Narrow(field, document.List(rule, r.Matches), audience)
	document.SetList(rule, r.Matches, matches)
	// Names must be unique, and stay with the rule that takes the rest.
	delete(rule, "name")
	return err
}

// weigh returns a copy of a rule that gives the canary a percentage of the app's requests. Other
// backends keep their weights, and their shares.
func (r route) weigh(original document.Node, percent int32) (document.Node, error) {
	rule := document.Clone(original)
	var backends, app []document.Node
	var total int64
	at := 0
	for _, backend := range document.List(rule, r.Backends) {
		switch r.Service(backend, r.canary.Namespace) {
		case r.canary.ServiceName(), r.canary.PrimaryService(), r.canary.CanaryService():
			app, total, at = append(app, backend), total+r.weight(backend), len(backends)
		default:
			backends = append(backends, backend)
		}
	}
	switch {
	case len(app) != 1 && (len(app) != 2 || !r.splits(rule)):
		return nil, r.unfit("has several backends for the app; leave one")
	case len(backends) == 0:
		total = 100
	case total > 0 && total < leastShared:
		return nil, r.unfit(
			fmt.Sprintf(
				"gives the app a weight of %d beside other backends, too little to divide; multiply its weights by 100",
				total,
			),
		)
	}
	primary, canary := document.Clone(app[0]), document.Clone(app[0])
	if len(app) == 2 {
		primary, canary = r.backend(rule, r.canary.PrimaryService()), r.backend(rule, r.canary.CanaryService())
	}
	share := (total*int64(percent) + 50) / 100
	primary["weight"], canary["weight"] = total-share, share
	pair := []document.Node{primary, canary}
	if r.OmitIdle && share == 0 {
		pair = pair[:1]
	}
	document.SetList(rule, r.Backends, slices.Insert(backends, at, pair...))
	return rule, cmp.Or(r.Point(primary, r.canary.PrimaryService()), r.Point(canary, r.canary.CanaryService()))
}

func (r route) unfit(problem string) error {
	return conditions.StalledError{
		Reason:  "RouteConflict",
		Message: fmt.Sprintf("a rule of the route %s %s", r.canary.ServiceName(), problem),
	}
}

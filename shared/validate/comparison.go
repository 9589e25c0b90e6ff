package validate

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/promselector"
)

func comparison(path *field.Path, compare *refit.Comparison) field.ErrorList {
	const choices = "give one of: bad and total, histogram and above, gauge, rate, mean, or resource"
	var given []string
	for _, kind := range []string{
		compare.Bad + compare.Total,
		compare.Histogram + compare.Above,
		compare.Gauge,
		compare.Rate,
		compare.Mean,
		string(compare.Resource),
	} {
		if kind != "" {
			given = append(given, kind)
		}
	}
	halfAPair := (compare.Bad == "") != (compare.Total == "") || (compare.Histogram == "") != (compare.Above == "")
	if len(given) != 1 || halfAPair {
		return field.ErrorList{field.Required(path, choices)}
	}
	return concat(comparisonSelectors(path, compare), comparisonOptions(path, compare))
}

func comparisonSelectors(path *field.Path, compare *refit.Comparison) (errs field.ErrorList) {
	for _, each := range []struct{ name, text string }{
		{"bad", compare.Bad},
		{"total", compare.Total},
		{"histogram", compare.Histogram},
		{"gauge", compare.Gauge},
		{"rate", compare.Rate},
		{"mean", compare.Mean},
	} {
		if each.text == "" {
			continue
		}
		if problem := selectorProblem(each.name, each.text); problem != "" {
			errs = append(errs, field.Invalid(path.Child(each.name), each.text, problem))
		}
	}
	if compare.Histogram != "" && len(errs) == 0 {
		histogram, _ := promselector.Parse(compare.Histogram)
		if _, err := histogram.Edge(compare.Above); err != nil {
			errs = append(errs, field.Invalid(path.Child("above"), compare.Above, err.Error()))
		}
	}
	return errs
}

func selectorProblem(name, text string) string {
	selector, err := promselector.Parse(text)
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(selector.Metric, suffix) }
	switch {
	case err != nil:
		return err.Error()
	case name == "histogram" && (hasSuffix("_bucket") || selector.Mentions("le")):
		return "must name the histogram itself, without _bucket or le"
	case name == "mean" && (hasSuffix("_bucket") || hasSuffix("_sum") || selector.Mentions("le")):
		return "must name the histogram or summary itself, without _sum, _count, _bucket or le"
	case name == "gauge" && hasSuffix("_total"):
		return "is a counter, whose value only shows a pod's age; use rate"
	default:
		return ""
	}
}

// comparisonOptions refuses the fields that would have no effect on this kind of comparison.
func comparisonOptions(path *field.Path, compare *refit.Comparison) (errs field.ErrorList) {
	forbid := func(applies bool, name, why string) {
		if applies {
			errs = append(errs, field.Forbidden(path.Child(name), why))
		}
	}
	requests := compare.CountsRequests()
	forbid(requests && compare.Worse != "" && compare.Worse != refit.Higher, "worse", "more bad requests are always worse")
	forbid(compare.Container != "" && compare.Resource == "", "container", "goes with resource; put it in the selector")
	forbid(compare.Sides != nil && !requests && compare.Mean == "", "sides", "goes with bad, histogram or mean")
	forbid(compare.MinTraffic != nil && !requests, "minTraffic", "goes with bad or histogram")
	forbid(compare.MinTraffic != nil && compare.Sides != nil, "minTraffic", "needs series of single pods, and so no sides")
	if negligible := ptr.Deref(compare.Negligible, 0); requests && negligible > 0.5 {
		errs = append(errs, field.Invalid(path.Child("negligible"), negligible, "is a share of the requests, at most 0.5"))
	}
	if sides := compare.Sides; sides != nil && sides.Candidate == sides.Stable {
		errs = append(errs, field.Invalid(path.Child("sides", "stable"), sides.Stable, "must differ from candidate"))
	}
	return errs
}

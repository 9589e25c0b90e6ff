// Package promselector parses the Prometheus series selectors in a Gate's checks, and adds matchers to them.
//
// A check contains only a selector, never a whole query. The query is rebuilt from the parsed selector, so a user's
// text cannot escape the matchers that limit it to the rollout's own pods.
package promselector

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

var errNoName = errors.New("it must name one metric")

// Selector selects the series of one metric.
type Selector struct {
	// Metric is the metric's name. In the result of Union it may be empty, and the names are then in a matcher.
	Metric   string
	matchers []*labels.Matcher
}

// Parse reads a selector such as http_requests_total{code=~"5.."}.
func Parse(text string) (Selector, error) {
	if err := Affordable(text); err != nil {
		return Selector{}, err
	}
	matchers, err := parser.NewParser(parser.Options{}).ParseMetricSelector(text)
	if err != nil {
		return Selector{}, fmt.Errorf(
			`must be a series selector such as requests_total{code="500"}, with no functions or range: %w`,
			err,
		)
	}
	var s Selector
	for _, matcher := range matchers {
		switch {
		case matcher.Name != model.MetricNameLabel:
			s.matchers = append(s.matchers, matcher)
		case matcher.Type != labels.MatchEqual || s.Metric != "":
			return Selector{}, errNoName
		default:
			s.Metric = matcher.Value
		}
	}
	if s.Metric == "" {
		return Selector{}, errNoName
	}
	return s, nil
}

// Mentions reports whether the selector has a matcher on a label.
func (s Selector) Mentions(label string) bool {
	return slices.ContainsFunc(s.matchers, func(matcher *labels.Matcher) bool { return matcher.Name == label })
}

// WithSuffix returns the selector for one of the metrics that make up a histogram, such as _sum.
func (s Selector) WithSuffix(suffix string) Selector {
	s.Metric += suffix
	return s
}

// Among narrows the selector to the series that have one of these values in a label.
func (s Selector) Among(label string, values ...string) Selector {
	// A list of quoted values always compiles.
	narrowed, _ := s.Matching(label, AnyOf(values))
	return narrowed
}

// Matching narrows the selector to the series whose label matches a regular expression.
func (s Selector) Matching(label, expression string) (Selector, error) {
	matcher, err := labels.NewMatcher(labels.MatchRegexp, label, expression)
	if err != nil {
		return s, err
	}
	s.matchers = append(slices.Clone(s.matchers), matcher)
	return s, nil
}

// Selects reports whether the selector selects a series.
func (s Selector) Selects(series model.Metric) bool {
	fails := func(matcher *labels.Matcher) bool {
		return !matcher.Matches(string(series[model.LabelName(matcher.Name)]))
	}
	named := s.Metric == "" || s.Metric == string(series[model.MetricNameLabel])
	return named && !slices.ContainsFunc(s.matchers, fails)
}

func (s Selector) has(wanted *labels.Matcher) bool {
	return slices.ContainsFunc(
		s.matchers,
		func(matcher *labels.Matcher) bool { return matcher.String() == wanted.String() },
	)
}

// Union returns one selector for the series of several. It may select more, since it has only the matchers that they
// all have. PromQL has no other way to get the raw samples of several selectors in one request.
func Union(first Selector, others ...Selector) Selector {
	union := Selector{Metric: first.Metric, matchers: slices.Clone(first.matchers)}
	names := []string{first.Metric}
	for _, other := range others {
		union.matchers = slices.DeleteFunc(union.matchers, func(matcher *labels.Matcher) bool { return !other.has(matcher) })
		names = append(names, other.Metric)
	}
	if len(slices.Compact(slices.Clone(names))) == 1 {
		return union
	}
	union.Metric = ""
	return union.Among(model.MetricNameLabel, names...)
}

// LabelsNeeded lists the labels that the selector's series must have for it to mean what it says.
//
// It leaves out a matcher such as path!="/metrics" that shared has too. That holds for a series with no such label, and
// treats the series of both selectors alike.
func (s Selector) LabelsNeeded(shared Selector) []string {
	var needed []string
	for _, matcher := range s.matchers {
		if !matcher.Matches("") || !shared.has(matcher) {
			needed = append(needed, matcher.Name)
		}
	}
	return needed
}

// AnyOf returns a regular expression that matches just these values. For none, it matches nothing.
func AnyOf(values []string) string {
	if len(values) == 0 {
		return `[^\s\S]`
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = regexp.QuoteMeta(value)
	}
	slices.Sort(quoted)
	return strings.Join(slices.Compact(quoted), "|")
}

// String returns the selector as PromQL.
func (s Selector) String() string {
	var matchers []string
	name := s.Metric
	if name != "" && !model.LegacyValidation.IsValidMetricName(name) {
		matchers = append(matchers, labels.MustNewMatcher(labels.MatchEqual, model.MetricNameLabel, name).String())
		name = ""
	}
	for _, matcher := range s.matchers {
		matchers = append(matchers, matcher.String())
	}
	return name + "{" + strings.Join(matchers, ",") + "}"
}

// Over returns a range query for the raw samples of the last span of time.
func (s Selector) Over(span time.Duration) string {
	return fmt.Sprintf("%s[%s]", s, model.Duration(span.Truncate(time.Millisecond)))
}

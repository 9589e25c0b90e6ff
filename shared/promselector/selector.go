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
	Metric   string
	matchers []string
	labels   []string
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
			s.matchers = append(s.matchers, matcher.String())
			s.labels = append(s.labels, matcher.Name)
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
func (s Selector) Mentions(label string) bool { return slices.Contains(s.labels, label) }

// Among narrows the selector to the series that have one of these values in a label.
func (s Selector) Among(label string, values ...string) Selector {
	matcher := labels.Matcher{Type: labels.MatchRegexp, Name: label, Value: AnyOf(values)}
	s.matchers = append(slices.Clone(s.matchers), matcher.String())
	return s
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
	if model.LegacyValidation.IsValidMetricName(s.Metric) {
		return s.Metric + "{" + strings.Join(s.matchers, ",") + "}"
	}
	name := labels.Matcher{Type: labels.MatchEqual, Name: model.MetricNameLabel, Value: s.Metric}
	return "{" + strings.Join(append([]string{name.String()}, s.matchers...), ",") + "}"
}

// Over returns a range query for the raw samples of the last span of time.
func (s Selector) Over(span time.Duration) string {
	return fmt.Sprintf("%s[%s]", s, model.Duration(span.Truncate(time.Millisecond)))
}

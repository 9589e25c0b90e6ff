package promselector

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

var (
	errEdge = errors.New(`must be a duration such as 250ms, or a number in quotes such as "1024"`)
	errUnit = errors.New(
		"must be a number in quotes, since the histogram's name does not end in _seconds or _milliseconds",
	)
)

// Edge parses a histogram bucket's upper bound. It converts a duration to the unit in the name of the metric.
func (s Selector) Edge(text string) (float64, error) {
	if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
		return number, nil
	}
	duration, err := time.ParseDuration(text)
	switch {
	case err != nil || duration <= 0:
		return 0, errEdge
	case strings.HasSuffix(s.Metric, "_seconds"):
		return float64(duration) / float64(time.Second), nil
	case strings.HasSuffix(s.Metric, "_milliseconds"):
		return float64(duration) / float64(time.Millisecond), nil
	default:
		return 0, errUnit
	}
}

// Spellings lists the ways in which exporters and versions of Prometheus write a bucket's bound in the le label, such
// as "1" and "1.0".
func Spellings(edge float64) []string {
	plain := strconv.FormatFloat(edge, 'f', -1, 64)
	spellings := []string{plain, strconv.FormatFloat(edge, 'g', -1, 64)}
	if !strings.Contains(plain, ".") {
		spellings = append(spellings, plain+".0")
	}
	return spellings
}

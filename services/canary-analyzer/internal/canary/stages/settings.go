package stages

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canaryoptions"
)

// Strategy is how a run gives the canary traffic.
type Strategy string

// The strategies, as Flagger's metrics name them.
const (
	Weighted  Strategy = "canary"
	BlueGreen Strategy = "blue-green"
	ABTesting Strategy = "ab-testing"
)

// defaultIterations is for a Canary that gives no steps which its router could take.
const defaultIterations = 10

// Defaults are the operator's.
type Defaults struct {
	MinInterval, Drain time.Duration
}

// Settings are a Canary's, with the defaults filled in.
type Settings struct {
	Strategy Strategy
	// Routes is set if there is a router.
	Routes                bool
	Iterations, Threshold int32
	// PrimaryReady and CanaryReady are percentages.
	PrimaryReady, CanaryReady           int32
	Interval, Drain, Progress, Deadline time.Duration
	ConfirmDeadline                     *time.Duration
	OnInconclusive, OnUnconfirmed       refit.InconclusivePolicy
}

// SettingsOf reads a valid Canary.
func SettingsOf(canary *flagger.Canary, routes bool, defaults Defaults) Settings {
	analysis := &canary.Spec.Analysis
	options, _ := canaryoptions.Of(canary)
	s := Settings{
		Strategy:   BlueGreen,
		Routes:     routes,
		Iterations: cmp.Or(analysis.Iterations, defaultIterations),
		Threshold:  max(1, analysis.Threshold),
		PrimaryReady: ptr.Deref(
			analysis.PrimaryReadyThreshold,
			100,
		),
		CanaryReady: ptr.Deref(analysis.CanaryReadyThreshold, 100),
		Interval: max(
			Duration(analysis.Interval, time.Minute),
			defaults.MinInterval,
		),
		Drain:           ptr.Deref(options.Drain, defaults.Drain),
		Progress:        time.Duration(ptr.Deref(canary.Spec.ProgressDeadlineSeconds, 600)) * time.Second,
		ConfirmDeadline: options.ConfirmDeadline,
		OnInconclusive:  options.OnInconclusive,
		OnUnconfirmed:   options.OnUnconfirmed,
	}
	s.Deadline = ptr.Deref(options.Deadline, s.Progress)
	switch {
	case !routes:
	case analysis.Iterations > 0 && len(analysis.Match) > 0:
		s.Strategy = ABTesting
	case analysis.StepWeight > 0 || len(analysis.StepWeights) > 0:
		s.Strategy = Weighted
	}
	return s
}

// Duration reads one of a Canary's, which are strings.
func Duration(text string, fallback time.Duration) time.Duration {
	if duration, err := time.ParseDuration(text); err == nil && duration > 0 {
		return duration
	}
	return fallback
}

// Describe says how a run goes.
func (s Settings) Describe(analysis *flagger.Analysis) string {
	switch {
	case s.Strategy != Weighted:
		return fmt.Sprintf("%s, with %d checks every %s", s.Strategy, s.Iterations, s.Interval)
	case len(analysis.StepWeights) > 0:
		return fmt.Sprintf("weights %v, for %s each", analysis.StepWeights, s.Interval)
	default:
		return fmt.Sprintf("%d%% more every %s, up to %d%%", analysis.StepWeight, s.Interval, cmp.Or(analysis.MaxWeight, 100))
	}
}

// nextRoute returns the route of a run's next step, or reports false if it has taken its last.
func (s Settings) nextRoute(analysis *flagger.Analysis, run *flagger.Run, checks int32) (flagger.Route, bool) {
	first, weight := len(run.Steps) == 0, run.Route.Weight
	switch {
	case s.Strategy == ABTesting:
		return flagger.Route{Weight: 100}, first || checks < s.Iterations
	case s.Strategy == BlueGreen:
		return flagger.Route{
				Weight: weight,
				Mirror: analysis.Mirror && s.Routes && weight == 0,
			}, first ||
				checks < s.Iterations
	case first && analysis.Mirror && weight == 0:
		return flagger.Route{Mirror: true}, true
	case len(analysis.StepWeights) == 0:
		most := cmp.Or(analysis.MaxWeight, 100)
		return flagger.Route{Weight: max(weight, min(weight+analysis.StepWeight, most))}, first || weight < most
	}
	for _, next := range analysis.StepWeights {
		if next > weight {
			return flagger.Route{Weight: next}, true
		}
	}
	return run.Route, first
}

package stages

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/validate"
)

// Strategy is how a run gives the canary traffic.
type Strategy string

// The strategies, as Flagger's metrics name them.
// https://docs.flagger.app/usage/deployment-strategies
const (
	// Weighted gives the canary a growing share of the requests.
	Weighted Strategy = "canary"
	// BlueGreen tests the canary with no users' requests, and then switches all of them.
	BlueGreen Strategy = "blue-green"
	// ABTesting gives the canary the requests that match certain headers or cookies.
	ABTesting Strategy = "ab-testing"
)

const (
	// defaultIterations is how many checks a run has if the Canary gives no weights that its router could apply.
	defaultIterations              = 10
	defaultProgressDeadlineSeconds = 600
)

// Defaults are the operator's settings for all Canaries.
type Defaults struct {
	MinInterval, Drain time.Duration
}

// Settings are one Canary's settings, with the defaults filled in.
type Settings struct {
	Strategy Strategy
	// HasRouter is false for the provider kubernetes, which cannot split traffic.
	HasRouter bool
	// Iterations is how many checks a blue-green or A/B run has to pass. Threshold is how many failed ones reject a run.
	Iterations, Threshold int32
	// PrimaryReady and CanaryReady are the percentages of pods that have to be available.
	PrimaryReady, CanaryReady int32
	// Interval is the time between checks.
	Interval time.Duration
	// Drain is how long a route takes to reach every proxy.
	Drain time.Duration
	// ProgressDeadline is how long a stage waits for pods, or for the router.
	ProgressDeadline time.Duration
	// NoDataDeadline is how long a run waits for a metric's data. OnInconclusive says what happens then.
	NoDataDeadline time.Duration
	OnInconclusive refit.InconclusivePolicy
	// ConfirmDeadline, if set, is how long a run waits for a confirm webhook. OnUnconfirmed says what happens then.
	ConfirmDeadline *time.Duration
	OnUnconfirmed   refit.InconclusivePolicy
}

// SettingsOf reads a Canary that has passed validation.
func SettingsOf(canary *flagger.Canary, hasRouter bool, defaults Defaults) Settings {
	analysis := &canary.Spec.Analysis
	options, _ := validate.ParseCanaryOptions(canary)
	deadlineSeconds := ptr.Deref(canary.Spec.ProgressDeadlineSeconds, defaultProgressDeadlineSeconds)
	progressDeadline := time.Duration(deadlineSeconds) * time.Second
	return Settings{
		Strategy:         strategyOf(analysis, hasRouter),
		HasRouter:        hasRouter,
		Iterations:       cmp.Or(analysis.Iterations, defaultIterations),
		Threshold:        max(1, analysis.Threshold),
		PrimaryReady:     ptr.Deref(analysis.PrimaryReadyThreshold, 100),
		CanaryReady:      ptr.Deref(analysis.CanaryReadyThreshold, 100),
		Interval:         max(Duration(analysis.Interval, time.Minute), defaults.MinInterval),
		Drain:            ptr.Deref(options.Drain, defaults.Drain),
		ProgressDeadline: progressDeadline,
		NoDataDeadline:   ptr.Deref(options.Deadline, progressDeadline),
		OnInconclusive:   options.OnInconclusive,
		ConfirmDeadline:  options.ConfirmDeadline,
		OnUnconfirmed:    options.OnUnconfirmed,
	}
}

func strategyOf(analysis *flagger.Analysis, hasRouter bool) Strategy {
	switch {
	case hasRouter && analysis.Iterations > 0 && len(analysis.Match) > 0:
		return ABTesting
	case hasRouter && (analysis.StepWeight > 0 || len(analysis.StepWeights) > 0):
		return Weighted
	default:
		return BlueGreen
	}
}

// Duration parses a duration in a Canary, where they are plain strings. It returns fallback if none is given.
func Duration(text string, fallback time.Duration) time.Duration {
	if duration, err := time.ParseDuration(text); err == nil && duration > 0 {
		return duration
	}
	return fallback
}

// Describe says how a run will go, for events and alerts.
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

// nextRoute returns the route of the run's next step, given how many iterations will have passed by then. It reports
// false if the run has taken its last step.
func (s Settings) nextRoute(analysis *flagger.Analysis, run *flagger.Run, iterations int32) (flagger.Route, bool) {
	first := len(run.Steps) == 0
	weight := run.Route.Weight
	moreIterations := first || iterations < s.Iterations
	switch {
	case s.Strategy == ABTesting:
		return flagger.Route{Weight: 100}, moreIterations
	case s.Strategy == BlueGreen:
		mirror := analysis.Mirror && s.HasRouter && weight == 0
		return flagger.Route{Weight: weight, Mirror: mirror}, moreIterations
	case first && analysis.Mirror && weight == 0:
		return flagger.Route{Mirror: true}, true
	case len(analysis.StepWeights) == 0:
		maxWeight := cmp.Or(analysis.MaxWeight, 100)
		next := max(weight, min(weight+analysis.StepWeight, maxWeight))
		return flagger.Route{Weight: next}, first || weight < maxWeight
	}
	for _, next := range analysis.StepWeights {
		if next > weight {
			return flagger.Route{Weight: next}, true
		}
	}
	return run.Route, first
}

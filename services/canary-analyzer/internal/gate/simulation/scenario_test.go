package simulation

import (
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Mode is how pods get the candidate.
type Mode string

// A pod that is updated in place keeps its past. One that is replaced has none, and differs from the others afresh.
const (
	InPlace  Mode = "in place"
	Replaced Mode = "replaced"
)

// Scenario is one kind of release. Unless it says otherwise, one workload has ten pods, which each get ten requests a
// second and fail 0.5% of them.
type Scenario struct {
	Name string
	// Want has the targets for updates in place. WantReplaced has those for replacement, if they are different.
	Want         Targets
	WantReplaced *Targets

	// fiveSteps gives the Gate five steps of three minutes, from 10% to 50%. Pods then change and are scraped exactly
	// between windows. Otherwise it has 10% and 50% for five minutes each, and every pod is scraped at a moment of its
	// own.
	fiveSteps bool
	// weighted keeps two candidates against eight stable pods, and moves traffic instead of pods.
	weighted bool
	// checks is how many comparisons of bad requests the Gate has. Those at odd places are on a histogram.
	checks int
	// latency makes the first of them one on a histogram too.
	latency bool
	// gauges gives the Gate comparisons of CPU, memory and work done instead.
	gauges bool

	pods, workloads int
	// requests is each pod's, per second.
	requests float64
	// level multiplies a pod's usual share of bad requests, or its usual value of a gauge.
	level func(at moment) float64
	// hangs says which pods serve nothing.
	hangs func(at moment) bool
	// clump is how many errors come at a time.
	clump float64
	// spread is the standard deviation of the logarithm of each pod's lasting factor. With afresh, a restart changes it.
	spread float64
	afresh bool

	scrapeEvery time.Duration
	// missed is the share of scrapes that fail.
	missed float64
}

// moment is one pod at one time, for one check.
type moment struct {
	// since is the time since the run began, which is negative before it. age is the time since the pod became ready.
	since, age time.Duration
	// place is the pod's place in the order in which its workload's pods get the candidate.
	place, workload, check int
	candidate              bool
}

const (
	usual  = 0.005
	window = 30 * time.Second
)

// The checks of a scenario with gauges.
const (
	cpu = iota
	memory
	work
)

func (s Scenario) gate() *refit.GateSpec {
	step := func(pods intstr.IntOrString, soak time.Duration) refit.GateStep {
		return refit.GateStep{Pods: pods, Hold: &metav1.Duration{Duration: soak}}
	}
	gate := &refit.GateSpec{}
	if !s.fiveSteps {
		gate.Steps = []refit.GateStep{step(intstr.Parse("10%"), 5*time.Minute), step(intstr.Parse("50%"), 5*time.Minute)}
	}
	for percent := 10; s.fiveSteps && percent <= 50; percent += 10 {
		pods := intstr.Parse(fmt.Sprint(percent, "%"))
		if s.weighted {
			pods = intstr.FromInt32(2)
		}
		gate.Steps = append(gate.Steps, step(pods, 6*window))
	}
	for i, compare := range s.comparisons() {
		gate.Checks = append(gate.Checks, refit.Check{Name: strconv.Itoa(i), Compare: compare})
	}
	return gate
}

// comparisons set only what to compare. All else is the default.
func (s Scenario) comparisons() (all []*refit.Comparison) {
	if s.gauges {
		return []*refit.Comparison{
			cpu:    {Rate: "cpu_seconds_total"},
			memory: {Gauge: "memory_bytes"},
			work:   {Rate: "jobs_total", Worse: refit.Lower},
		}
	}
	for check := range max(1, s.checks) {
		if s.latency || check%2 == 1 {
			all = append(all, &refit.Comparison{Histogram: "duration_seconds", Above: "250ms"})
		} else {
			all = append(all, &refit.Comparison{Bad: "errors_total", Total: "requests_total"})
		}
	}
	return all
}

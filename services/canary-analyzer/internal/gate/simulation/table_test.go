package simulation

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// fullRuns is how many releases the targets and the documented figures are for.
const fullRuns = 1000

// inTime is how soon a promotion counts as in time: thirty windows, and the wait for the last one's scrapes.
const inTime = 30*window + scrapeDelay

// bounds limit a percentage of the releases. The zero value allows any.
type bounds struct {
	set      bool
	min, max float64
}

func atMost(percent float64) bounds  { return bounds{set: true, max: percent} }
func atLeast(percent float64) bounds { return bounds{set: true, min: percent, max: 100} }

// Targets are what a row has to meet.
type Targets struct {
	RolledBack, Promoted, PromotedInTime, Explained bounds
	// RolledBackWithin, if set, limits the slowest rollback.
	RolledBackWithin time.Duration
}

// Row sums up many releases of one scenario, in percent.
type Row struct {
	Runs                                                  int
	RolledBack, Promoted, PromotedInTime, FixedRolledBack float64
	// Explained ended as inconclusive, and said how much traffic it would take.
	Explained float64
	// The median of the rollbacks' times and of their numbers of candidates, and the longest time.
	MedianRollback, SlowestRollback time.Duration
	MedianCandidates                int
}

// Measure plays so many releases. The result depends on the seed alone.
func (s Scenario) Measure(mode Mode, seed uint64, runs int) Row {
	outcomes, workers := make([]Outcome, runs), runtime.GOMAXPROCS(0)
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for run := worker; run < runs; run += workers {
				outcomes[run] = s.Play(mode, seed, uint64(run))
			}
		})
	}
	running.Wait()

	share := func(counts func(Outcome) bool) float64 {
		return 100 * float64(runs-len(slices.DeleteFunc(slices.Clone(outcomes), counts))) / float64(runs)
	}
	rolledBack := func(o Outcome) bool { return o.Verdict.Action == refit.ActionRollBack }
	promoted := func(o Outcome) bool { return o.Verdict.Action == refit.ActionPromote }
	row := Row{
		Runs:            runs,
		RolledBack:      share(rolledBack),
		Promoted:        share(promoted),
		PromotedInTime:  share(func(o Outcome) bool { return promoted(o) && o.After <= inTime }),
		FixedRolledBack: share(func(o Outcome) bool { return o.FixedRollsBack }),
		Explained: share(func(o Outcome) bool {
			return o.Verdict.Reason == refit.ReasonInconclusive && strings.Contains(o.Verdict.Message, "more requests")
		}),
	}
	var times []time.Duration
	var candidates []int
	for _, o := range outcomes {
		if rolledBack(o) {
			times = append(times, o.After)
			candidates = append(candidates, o.Candidates)
		}
	}
	if len(times) > 0 {
		slices.Sort(times)
		slices.Sort(candidates)
		row.MedianRollback, row.SlowestRollback = times[len(times)/2], times[len(times)-1]
		row.MedianCandidates = candidates[len(times)/2]
	}
	return row
}

// Missed lists the targets that the row does not meet.
func (r Row) Missed(want Targets) (missed []string) {
	check := func(name string, got float64, limits bounds) {
		if limits.set && (got < limits.min-r.allowance(limits.min) || got > limits.max+r.allowance(limits.max)) {
			missed = append(missed, fmt.Sprintf("%.1f%% %s, not %g to %g%%", got, name, limits.min, limits.max))
		}
	}
	check("rolled back", r.RolledBack, want.RolledBack)
	check("promoted", r.Promoted, want.Promoted)
	check("promoted in time", r.PromotedInTime, want.PromotedInTime)
	check("inconclusive with the traffic needed", r.Explained, want.Explained)
	if want.RolledBackWithin > 0 && r.SlowestRollback > want.RolledBackWithin {
		missed = append(missed, fmt.Sprintf("a rollback after %s, not within %s", r.SlowestRollback, want.RolledBackWithin))
	}
	return missed
}

// allowance is how far a row of fewer than fullRuns may be from a target by chance: two standard errors.
func (r Row) allowance(target float64) float64 {
	if r.Runs >= fullRuns {
		return 0
	}
	return 2 * math.Sqrt(target*(100-target)/float64(r.Runs))
}

// String gives the row's cells in Markdown.
func (r Row) String() string {
	promoted, rolledBack := percent(r.Promoted), percent(r.RolledBack)
	if r.PromotedInTime != r.Promoted {
		promoted += " (" + percent(r.PromotedInTime) + ")"
	}
	if r.RolledBack >= 50 {
		rolledBack += fmt.Sprintf(" (%.1f min, %d)", r.MedianRollback.Minutes(), r.MedianCandidates)
	}
	return promoted + " | " + rolledBack
}

func percent(value float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") }

package simulation

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Row sums up many releases of one scenario. Its figures are shares of them.
type Row struct {
	Scenario
	FixedRolledBack, RolledBack float64
	// Promoted is within Windows, and EverPromoted at any time.
	Promoted, EverPromoted float64
	// Explained ended as inconclusive, and said how much traffic it would take.
	Explained float64
	// Late was not rolled back within two windows of warm-up.
	Late float64
	// MedianWindow is that of the rollbacks, or zero.
	MedianWindow int
}

// Measure plays so many releases. The result depends on the seed alone.
func (s Scenario) Measure(seed uint64, runs int) Row {
	outcomes, workers := make([]Outcome, runs), runtime.GOMAXPROCS(0)
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for run := worker; run < runs; run += workers {
				outcomes[run] = s.Play(seed, uint64(run))
			}
		})
	}
	running.Wait()

	share := func(holds func(Outcome) bool) float64 {
		return float64(runs-len(slices.DeleteFunc(slices.Clone(outcomes), holds))) / float64(runs)
	}
	rolledBack := func(o Outcome) bool { return o.Verdict.Action == refit.ActionRollBack }
	row := Row{
		Scenario: s, FixedRolledBack: share(func(o Outcome) bool { return o.FixedRollsBack }), RolledBack: share(rolledBack),
		Promoted:     share(func(o Outcome) bool { return o.Verdict.Action == refit.ActionPromote && o.Window <= Windows }),
		EverPromoted: share(func(o Outcome) bool { return o.Verdict.Action == refit.ActionPromote }),
		Explained: share(func(o Outcome) bool {
			return o.Verdict.Reason == refit.ReasonInconclusive && strings.Contains(o.Verdict.Message, "more requests")
		}),
		Late: share(func(o Outcome) bool { return !rolledBack(o) || o.Window > o.Warmup+2 }),
	}
	var at []int
	for _, o := range outcomes {
		if rolledBack(o) {
			at = append(at, o.Window)
		}
	}
	slices.Sort(at)
	if len(at) > 0 && (s.Kind == Worse || s.Kind == Broken) {
		row.MedianWindow = at[len(at)/2]
	}
	return row
}

// Missed lists the targets that the row does not meet.
func (r Row) Missed() (missed []string) {
	want := func(met bool, target string) {
		if !met {
			missed = append(missed, r.Name+": "+target)
		}
	}
	switch r.Kind {
	case Healthy:
		want(r.RolledBack <= r.MaxRolledBack, "at most "+percent(r.MaxRolledBack)+" rolled back")
		want(r.Promoted >= r.MinPromoted, "at least "+percent(r.MinPromoted)+" promoted in time")
	case Worse:
		want(r.RolledBack >= 0.99 && r.EverPromoted <= 0.01, "at least 99% rolled back, and at most 1% promoted")
	case Broken:
		want(r.Late == 0, "all rolled back within two windows of warm-up")
	case Quiet:
		want(
			r.RolledBack <= 0.01 && r.Explained >= 0.9,
			"at most 1% rolled back, and at least 90% inconclusive with the traffic needed",
		)
	case QuietAndWorse:
		want(r.EverPromoted <= 0.05, "at most 5% promoted, which is the risk that a pass takes")
	}
	return missed
}

// Header begins the table that rows make, in Markdown.
const Header = "| Scenario | Fixed threshold: rolled back | Refit: rolled back | Median window | Promoted by " +
	"window 30 | Promoted at all |\n|---|---|---|---|---|---|"

func (r Row) String() string {
	median := ""
	if r.MedianWindow > 0 {
		median = fmt.Sprint(r.MedianWindow)
	}
	return fmt.Sprintf(
		"| %s | %s | %s | %s | %s | %s |",
		r.Name,
		percent(r.FixedRolledBack),
		percent(r.RolledBack),
		median,
		percent(r.Promoted),
		percent(r.EverPromoted),
	)
}

func percent(share float64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

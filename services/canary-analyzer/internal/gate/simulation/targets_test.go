package simulation

import (
	"cmp"
	"flag"
	"fmt"
	"strings"
	"testing"
)

//nolint:gochecknoglobals // go test parses only flags that were declared before it starts
var (
	seedFlag = flag.Uint64("seed", 1, "seed of the simulated traffic")
	runsFlag = flag.Int("runs", fullRuns, "releases for each scenario and mode")
)

// TestTargets prints the tables of docs/design/judging.md, and fails if a scenario misses a target.
func TestTargets(t *testing.T) {
	if *runsFlag < 1 {
		t.Fatalf("-runs must be at least 1, not %d", *runsFlag)
	}
	t.Run("healthy", func(t *testing.T) { measureTable(t, healthyScenarios()) })
	t.Run("regressions", func(t *testing.T) { measureTable(t, regressionScenarios()) })
	t.Run("gauges", func(t *testing.T) { measureTable(t, gaugeScenarios()) })
	t.Run("five steps", func(t *testing.T) { measureTable(t, fiveStepScenarios()) })
}

func measureTable(t *testing.T, scenarios []Scenario) {
	header := "| Scenario | In place: promoted | Rolled back | Replaced: promoted | Rolled back |"
	if scenarios[0].fiveSteps {
		header += " Fixed threshold: rolled back |"
	}
	fmt.Printf("\n%s\n|%s\n", header, strings.Repeat("---|", strings.Count(header, "|")-1))
	for _, scenario := range scenarios {
		t.Run(scenario.Name, func(t *testing.T) {
			inPlace := scenario.Measure(InPlace, *seedFlag, *runsFlag)
			replaced := scenario.Measure(Replaced, *seedFlag, *runsFlag)
			line := fmt.Sprintf("| %s | %s | %s |", scenario.Name, inPlace, replaced)
			if scenario.fiveSteps {
				line += " " + percent(inPlace.FixedRolledBack) + " |"
			}
			fmt.Println(line)
			for _, missed := range inPlace.Missed(scenario.Want) {
				t.Errorf("%s: %s", InPlace, missed)
			}
			for _, missed := range replaced.Missed(*cmp.Or(scenario.WantReplaced, &scenario.Want)) {
				t.Errorf("%s: %s", Replaced, missed)
			}
		})
	}
}

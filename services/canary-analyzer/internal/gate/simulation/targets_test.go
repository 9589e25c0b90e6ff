package simulation

import (
	"flag"
	"fmt"
	"testing"
)

//nolint:gochecknoglobals // go test parses only flags that were declared before it starts
var (
	seedFlag = flag.Uint64("seed", 1, "seed of the simulated traffic")
	runsFlag = flag.Int("runs", 1000, "releases for each scenario")
)

// TestTargets prints the table of the Gate's error rates, and fails if a scenario misses its target.
func TestTargets(t *testing.T) {
	if *runsFlag < 1 {
		t.Fatalf("-runs must be at least 1, not %d", *runsFlag)
	}
	fmt.Println(Header)
	for _, scenario := range Scenarios() {
		t.Run(scenario.Name, func(t *testing.T) {
			row := scenario.Measure(*seedFlag, *runsFlag)
			fmt.Println(row)
			for _, target := range row.Missed() {
				t.Error("missed:", target)
			}
		})
	}
}

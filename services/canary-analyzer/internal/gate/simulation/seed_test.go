package simulation

import "testing"

// make judge holds the judge to its targets. This holds the simulation to its own promises.
func TestARunDependsOnItsSeedAloneAndATargetCanBeMissed(t *testing.T) {
	worse := Scenario{Name: "worse", Kind: Worse, rate: differ(usual, 0.05, nil)}
	row := worse.Measure(7, 20)
	if again := worse.Measure(7, 20); again.String() != row.String() || len(row.Missed()) > 0 {
		t.Errorf("got %s, then %s, missing %v", row, again, row.Missed())
	}
	if row.Kind = Healthy; len(row.Missed()) == 0 {
		t.Error("rolling back every healthy release misses no target")
	}
}

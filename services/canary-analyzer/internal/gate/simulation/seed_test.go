package simulation

import "testing"

// make judge holds the judge to its targets. This holds the simulation to its own promises.
func TestARunDependsOnItsSeedAloneAndATargetCanBeMissed(t *testing.T) {
	scenario := Scenario{level: worse(10, nil)}
	row := scenario.Measure(InPlace, 7, 20)
	if again := scenario.Measure(InPlace, 7, 20); again != row || len(row.Missed(Targets{RolledBack: atLeast(99)})) > 0 {
		t.Errorf("got %+v, then %+v", row, again)
	}
	if len(row.Missed(Targets{RolledBack: atMost(1)})) == 0 {
		t.Error("rolling back every release misses no target")
	}
}

package rollout

import (
	"strings"
	"testing"
)

const simulations = 300

func TestAnyHistoryKeepsTheBudgetAndConverges(t *testing.T) {
	t.Parallel()
	connection := connectBus(t)
	for seed := range uint64(simulations) {
		s := newSimulation(seed, connection)
		if err := s.play(t.Context()); err != nil {
			t.Fatalf("seed %d: %v, after:\n%s", seed, err, strings.Join(s.story[max(0, len(s.story)-40):], "\n"))
		}
	}
}

// A simulation that could not fail would prove nothing, so each case plants a fault that it has to find.
func TestTheSimulationFindsPlantedFaults(t *testing.T) {
	t.Parallel()
	connection := connectBus(t)
	for name, test := range map[string]struct {
		plant func(*simulation)
		want  string
	}{
		"a planner that takes one pod too many": {
			plant: func(s *simulation) { s.maxUnavailable++ },
			want:  "are taken",
		},
		"a budget that lets one pod too many go": {
			plant: func(s *simulation) { s.addBudget(2); s.budget.limit-- },
			want:  "PodDisruptionBudget allows",
		},
		"a controller that overlooks its own writes": {
			plant: func(s *simulation) { s.skipOverlay = true },
			want:  "are taken",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(simulations) {
				s := newSimulation(seed, connection)
				test.plant(s)
				if err := s.play(t.Context()); err != nil && strings.Contains(err.Error(), test.want) {
					return
				}
			}
			t.Error("it went unnoticed")
		})
	}
}

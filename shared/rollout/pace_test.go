package rollout

import (
	"slices"
	"testing"
	"time"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestEventsWaitLongerOnlyInALargeFleetWithPodsStillDown(t *testing.T) {
	const least, usual, patient = 100 * time.Millisecond, 750 * time.Millisecond, 2250 * time.Millisecond
	rollingBack := refit.RolloutStatus{Phase: refit.PhaseRollingBack}
	for name, test := range map[string]struct {
		pods     int
		decision Decision
		want     []time.Duration
	}{
		"a small fleet":   {100, Decision{Awaited: 10}, []time.Duration{least, least}},
		"nothing awaited": {10_000, Decision{}, []time.Duration{usual, usual}},
		"one pod down":    {10_000, Decision{Awaited: 1}, []time.Duration{usual, usual}},
		"three pods down": {10_000, Decision{Awaited: 3}, []time.Duration{patient, patient, usual, usual}},
		"a rollback":      {10_000, Decision{Awaited: 3, Status: rollingBack}, []time.Duration{least, least}},
	} {
		var p pace
		p.reconciled(test.pods, &test.decision)
		var got []time.Duration
		for range test.want {
			got = append(got, p.event())
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: the events wait %v, want %v", name, got, test.want)
		}
	}
}

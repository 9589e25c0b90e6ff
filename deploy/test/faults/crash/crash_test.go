package crash

import (
	"testing"

	"refit.dev/shared/bus"
)

// A service is killed after every write that it has not made before. It survives a repeated write, because an action
// that takes two writes may have to start over. `make crashes` instead does one run for each write, so that the
// earlier writes come from a process that is still running.
func TestEveryWriteIsFatal(t *testing.T) {
	var player Player
	t.Cleanup(player.Close)
	// Kinds that play side by side wait for each other's kills. All at once, they would run out of time on a busy machine.
	var inPlace, replacing []Kind
	for _, kind := range Kinds() {
		if kind.NewPods {
			replacing = append(replacing, kind)
		} else {
			inPlace = append(inPlace, kind)
		}
	}
	t.Run("in place", func(t *testing.T) {
		ends := killAtEveryWrite(t, &player, inPlace, bus.Services()...)
		if ends["deployment"].differsFrom(ends["deployment-rollback"]) == nil {
			t.Error("a rollback's end passes for a promotion's")
		}
	})
	t.Run("new pods", func(t *testing.T) {
		killAtEveryWrite(t, &player, replacing, bus.InPlaceUpdater, bus.CanaryAnalyzer)
	})
}

// killAtEveryWrite returns the undisturbed ends. It fails if one of the writers is never killed.
func killAtEveryWrite(t *testing.T, player *Player, kinds []Kind, writers ...bus.Service) map[string]State {
	t.Helper()
	undisturbed, err := player.Undisturbed(t.Context(), kinds...)
	if err != nil {
		t.Fatalf("undisturbed: %v", err)
	}
	result, err := player.Play(
		t.Context(),
		func(_ bus.Service, write Write) bool { return !write.Repeat },
		undisturbed.Ends,
		kinds...)
	if err != nil {
		t.Error(err)
	}
	for _, service := range writers {
		kills := len(result.Tallies[service].Fatal)
		t.Logf("%s was killed %d times. Undisturbed, it makes %d writes.",
			service, kills, undisturbed.Tallies[service].Writes)
		if kills == 0 {
			t.Errorf("%s was never killed", service)
		}
	}
	return undisturbed.Ends
}

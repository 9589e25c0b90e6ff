package rollout

import (
	"testing"
	"time"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestARolloutThatIsAppliedAgainWaitsForThePodsThatItHadTaken(t *testing.T) {
	for gap, reason := range map[time.Duration]string{time.Second: "Updating", time.Hour: "Complete"} {
		f := newFleet(t, 2)
		f.input.Desired = "b"
		f.expect("ba", "Updating")
		f.restart(0, true)
		f.expect("bb", "Updating")
		f.restart(1, false)

		f.input.Status, f.cluster.Now = refit.RolloutStatus{}, f.cluster.Now.Add(gap)
		f.expect("bb", reason)
		f.expect("bb", reason)
		f.restart(1, true)
		f.expect("bb", "Complete")
	}
}

package judge

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	defaultTolerance  = 1.5
	defaultNegligible = 0.001
)

// Settings are a Gate's, with the defaults filled in.
type Settings struct {
	Interval, Warmup, ReadyTimeout, Deadline time.Duration
	OnInconclusive                           refit.InconclusivePolicy
}

// SettingsOf reads a Gate.
func SettingsOf(gate *refit.GateSpec) Settings {
	or := func(given *metav1.Duration, fallback time.Duration) time.Duration {
		return ptr.Deref(given, metav1.Duration{Duration: fallback}).Duration
	}
	return Settings{
		Interval: or(gate.Interval, 30*time.Second), Warmup: or(gate.Warmup, time.Minute),
		ReadyTimeout: or(gate.ReadyTimeout, 5*time.Minute), Deadline: or(gate.Deadline, 30*time.Minute),
		OnInconclusive: cmp.Or(gate.OnInconclusive, refit.InconclusiveHold),
	}
}

func testOf(gate *refit.GateSpec, compare *refit.Comparison) stats.Test {
	test := stats.Test{
		Tolerance:  ptr.Deref(compare.Tolerance, defaultTolerance),
		Negligible: ptr.Deref(compare.Negligible, defaultNegligible),
	}
	for i := range gate.Checks {
		if gate.Checks[i].Compare != nil {
			test.Peers++
		}
	}
	return test
}

func stamp(at time.Time) *metav1.MicroTime {
	return new(metav1.NewMicroTime(at.Truncate(time.Microsecond)))
}

package judge

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// usualSettle is how long a pod takes to settle with the default warmup.
const usualSettle = 5 * time.Minute

// Settings are a Gate's settings, with the defaults filled in.
type Settings struct {
	Interval, Warmup, ReadyTimeout, Deadline time.Duration
	OnInconclusive                           refit.InconclusivePolicy
}

// Settle is how long a pod must have been ready before a moderate difference can fail a check. Caches and just-in-time
// compilers often keep a new pod somewhat worse for minutes, whatever its revision.
func (s Settings) Settle() time.Duration { return min(5*s.Warmup, max(s.Warmup, usualSettle)) }

// SettingsOf reads a Gate.
func SettingsOf(spec *refit.GateSpec) Settings {
	return Settings{
		Interval:       durationOr(spec.Interval, 30*time.Second),
		Warmup:         durationOr(spec.Warmup, time.Minute),
		ReadyTimeout:   durationOr(spec.ReadyTimeout, 5*time.Minute),
		Deadline:       durationOr(spec.Deadline, 30*time.Minute),
		OnInconclusive: cmp.Or(spec.OnInconclusive, refit.InconclusiveHold),
	}
}

func durationOr(given *metav1.Duration, fallback time.Duration) time.Duration {
	if given == nil {
		return fallback
	}
	return given.Duration
}

// timestamp is a time as the API server will store it.
func timestamp(at time.Time) *metav1.MicroTime {
	return new(metav1.NewMicroTime(at.Truncate(time.Microsecond)))
}

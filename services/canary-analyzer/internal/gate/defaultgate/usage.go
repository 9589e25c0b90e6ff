package defaultgate

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// The Gate's 65 seconds leave room for three or four values from metrics-server, and a failure takes three.
// TestWhatTheUsageChecksCatch plays these settings.
const (
	// usageWarmup is as long as leaves time for three values. A pod's CPU counts as settled after five times as long,
	// which is usually after the run's end. Until then only a value far over the tolerance fails.
	usageWarmup = 15 * time.Second
	// usageInterval is well below metrics-server's 15 seconds, so that no value is missed or read late.
	usageInterval = 5 * time.Second

	memoryTolerance  = 1.5
	negligibleMemory = 64 << 20
	cpuTolerance     = 2.0
	// negligibleCores is below the one core that a spinning thread takes.
	negligibleCores = 0.5
)

func usageChecks() []refit.Check {
	check := func(resource refit.Resource, tolerance, negligible float64) refit.Check {
		return refit.Check{
			Name:     string(resource),
			FailOnly: true,
			Compare:  &refit.Comparison{Resource: resource, Tolerance: &tolerance, Negligible: &negligible},
		}
	}
	return []refit.Check{
		check(refit.ResourceMemory, memoryTolerance, negligibleMemory),
		check(refit.ResourceCPU, cpuTolerance, negligibleCores),
	}
}

// withUsageChecks keeps a warm-up or an interval that the operator has given.
func withUsageChecks(plain *refit.GateSpec) refit.GateSpec {
	spec := *plain.DeepCopy()
	spec.Checks = usageChecks()
	spec.Warmup = cmp.Or(spec.Warmup, &metav1.Duration{Duration: usageWarmup})
	spec.Interval = cmp.Or(spec.Interval, &metav1.Duration{Duration: usageInterval})
	return spec
}

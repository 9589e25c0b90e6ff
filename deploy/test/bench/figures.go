package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"refit.dev/shared/bus"
)

// figure is one row of a report. Every target is an upper limit.
type figure struct {
	name string
	// format prints the value and the target.
	format        string
	target, value float64
	measured      bool
	// detail is what the value was worked out from.
	detail string
}

func (f *figure) set(value float64, detail string, args ...any) {
	f.value, f.measured, f.detail = value, true, fmt.Sprintf(detail, args...)
}

func (r *Report) figures() []figure {
	return slices.Concat(r.rolloutFigures(), r.verdictFigures(), r.creationFigures(), r.canaryFigures())
}

func (r *Report) rolloutFigures() []figure {
	took := figure{name: "Sidecar rollout", format: "%.2f x floor", target: 1.25}
	calls := figure{name: "API requests a pod", format: "%.3f", target: 1.05}
	memory := figure{name: "Peak memory of injector and sidecar-upgrader", format: "%.0f MiB", target: 150}
	cpu := figure{name: "Their CPU in the rollout", format: "%.2f x floor", target: 0.2}
	if result := r.rollout; result != nil {
		floor := result.floor.Seconds()
		injector := result.used[bus.Injector]
		upgrader := result.used[bus.SidecarUpgrader]
		updater := result.used[bus.InPlaceUpdater]
		took.set(result.took.Seconds()/floor, "%.1f s, of which %.1f s before the first patch; the floor took %.1f s",
			result.took.Seconds(), result.toFirstPod.Seconds(), floor)
		calls.set(float64(result.requests.total())/float64(r.pods), "%s", result.requests)
		memory.set(
			injector.peakMiB+max(upgrader.peakMiB, result.restartMiB),
			"injector %.0f MiB, sidecar-upgrader %.0f MiB and %.0f MiB on a restart; "+
				"their executables are %.0f MiB of that; inplace-updater, not counted, %.0f MiB",
			injector.peakMiB,
			upgrader.peakMiB,
			result.restartMiB,
			injector.programMiB+upgrader.programMiB,
			updater.peakMiB,
		)
		cpu.set((injector.cpuSeconds+upgrader.cpuSeconds)/floor,
			"injector %.1f s, sidecar-upgrader %.1f s; inplace-updater, not counted, %.1f s",
			injector.cpuSeconds, upgrader.cpuSeconds, updater.cpuSeconds)
	}
	return []figure{took, calls, memory, cpu}
}

func (r *Report) verdictFigures() []figure {
	back := figure{name: "Failing verdict to the first pod patched back", format: "%.0f ms", target: 100}
	if times := r.rollbacks; len(times) > 0 {
		back.set(milliseconds(median(times)), "the median of %d, from %.0f to %.0f ms",
			len(times), milliseconds(slices.Min(times)), milliseconds(slices.Max(times)))
	}
	return []figure{back}
}

func (r *Report) creationFigures() []figure {
	one := figure{name: "Pod creation with injection", format: "%.2f x floor", target: 1.6}
	many := figure{name: fmt.Sprintf("Pod creation with %d sets", manySets), format: "%.2f x one set", target: 1.1}
	if result := r.creation; result != nil {
		one.set(result.oneSet.Seconds()/result.floor.Seconds(), "%.2f ms; the floor took %.2f ms",
			milliseconds(result.oneSet), milliseconds(result.floor))
		many.set(result.manySets.Seconds()/result.oneSet.Seconds(), "%.2f ms at the first floor's pace",
			milliseconds(result.manySets))
	}
	return []figure{one, many}
}

func (r *Report) canaryFigures() []figure {
	rest := figure{name: fmt.Sprintf("API requests a minute, %d Canaries at rest", canaryCount), format: "%.0f", target: 0}
	release := figure{name: "Canary release of three 10 s iterations", format: "%.1f s", target: 40}
	if result := r.canaries; result != nil {
		rest.set(float64(result.atRest.total()), "%s; canary-analyzer peaked at %.0f MiB", result.atRest, result.peakMiB)
		var phases []string
		for _, seen := range result.phases {
			phases = append(phases, fmt.Sprintf("%s at %.1f s", seen.phase, seen.after.Seconds()))
		}
		release.set(result.phases[len(result.phases)-1].after.Seconds(), "%s", strings.Join(phases, ", "))
	}
	return []figure{rest, release}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Package crash checks that Refit survives being killed at any point. It kills a service right after one of its API
// writes, and compares the end state with that of the same rollout run undisturbed.
//
// Start at player.go. kinds.go lists the rollouts, killproxy.go does the killing, and state.go compares end states.
package crash

import "refit.dev/deploy/test/faults/harness"

// Kind is a kind of rollout.
type Kind struct {
	Name string
	harness.Change
}

// Kinds returns the smallest rollouts that go through every phase. Each has two pods: one gets the candidate in the
// Gate's step, and the other after the promotion.
func Kinds() []Kind {
	sidecar := func(tag string, hot bool) harness.Change {
		return harness.Change{
			Sidecar:        true,
			Hot:            hot,
			Workload:       harness.Deployment,
			Tag:            tag,
			Gated:          true,
			Pods:           2,
			MaxUnavailable: 1,
			Budget:         1,
		}
	}
	app := func(workload, tag string) harness.Change {
		return harness.Change{App: true, Workload: workload, Tag: tag, Gated: true, Pods: 2, MaxUnavailable: 1, Budget: 1}
	}
	replace := func(workload, tag string, maxSurge int32) harness.Change {
		change := app(workload, tag)
		change.NewPods, change.MaxSurge, change.MaxUnavailable = true, maxSurge, 1-maxSurge
		return change
	}
	canary := func(tag string, gated bool) harness.Change {
		return harness.Change{Canary: true, Workload: harness.Deployment, Tag: tag, Gated: gated, Pods: 2}
	}
	return []Kind{
		{"sidecar", sidecar(harness.GoodTag, false)},
		{"sidecar-rollback", sidecar(harness.CrashingTag, false)},
		{"hot-sidecar", sidecar(harness.GoodTag, true)},
		{"deployment", app(harness.Deployment, harness.GoodTag)},
		{"deployment-rollback", app(harness.Deployment, harness.CrashingTag)},
		{"statefulset", app(harness.StatefulSet, harness.GoodTag)},
		{"statefulset-rollback", app(harness.StatefulSet, harness.CrashingTag)},
		{"daemonset", app(harness.DaemonSet, harness.GoodTag)},
		{"daemonset-rollback", app(harness.DaemonSet, harness.CrashingTag)},
		{"deployment-replace", replace(harness.Deployment, harness.GoodTag, 1)},
		{"deployment-replace-rollback", replace(harness.Deployment, harness.CrashingTag, 0)},
		{"statefulset-replace", replace(harness.StatefulSet, harness.GoodTag, 0)},
		{"statefulset-replace-rollback", replace(harness.StatefulSet, harness.CrashingTag, 0)},
		{"daemonset-replace", replace(harness.DaemonSet, harness.GoodTag, 1)},
		{"daemonset-replace-rollback", replace(harness.DaemonSet, harness.CrashingTag, 0)},
		{"canary", canary(harness.GoodTag, true)},
		{"canary-rollback", canary(harness.FailingTag, false)},
	}
}

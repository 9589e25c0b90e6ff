// Package crash checks that Refit survives being killed at any point. It kills a service right after one of its API
// writes, and compares the end state with that of the same rollout run undisturbed.
//
// Start at player.go. kinds.go lists the rollouts, killproxy.go does the killing, and state.go compares end states.
package crash

import "refit.dev/deploy/test/faults/trial"

// Kind is a kind of rollout.
type Kind struct {
	Name string
	trial.Change
}

// Kinds returns the smallest rollouts that go through every phase. Each has two pods: one gets the candidate in the
// Gate's step, and the other after the promotion.
func Kinds() []Kind {
	sidecar := func(tag string, hot bool) trial.Change {
		return trial.Change{
			Sidecar:        true,
			Hot:            hot,
			Workload:       trial.Deployment,
			Tag:            tag,
			Gated:          true,
			Pods:           2,
			MaxUnavailable: 1,
			Budget:         1,
		}
	}
	app := func(workload, tag string) trial.Change {
		return trial.Change{App: true, Workload: workload, Tag: tag, Gated: true, Pods: 2, MaxUnavailable: 1, Budget: 1}
	}
	replace := func(workload, tag string, maxSurge int32) trial.Change {
		change := app(workload, tag)
		change.NewPods, change.MaxSurge, change.MaxUnavailable = true, maxSurge, 1-maxSurge
		return change
	}
	canary := func(tag string, gated bool) trial.Change {
		return trial.Change{Canary: true, Workload: trial.Deployment, Tag: tag, Gated: gated, Pods: 2}
	}
	return []Kind{
		{"sidecar", sidecar(trial.GoodTag, false)},
		{"sidecar-rollback", sidecar(trial.CrashingTag, false)},
		{"hot-sidecar", sidecar(trial.GoodTag, true)},
		{"deployment", app(trial.Deployment, trial.GoodTag)},
		{"deployment-rollback", app(trial.Deployment, trial.CrashingTag)},
		{"statefulset", app(trial.StatefulSet, trial.GoodTag)},
		{"statefulset-rollback", app(trial.StatefulSet, trial.CrashingTag)},
		{"daemonset", app(trial.DaemonSet, trial.GoodTag)},
		{"daemonset-rollback", app(trial.DaemonSet, trial.CrashingTag)},
		{"deployment-replace", replace(trial.Deployment, trial.GoodTag, 1)},
		{"deployment-replace-rollback", replace(trial.Deployment, trial.CrashingTag, 0)},
		{"statefulset-replace", replace(trial.StatefulSet, trial.GoodTag, 0)},
		{"statefulset-replace-rollback", replace(trial.StatefulSet, trial.CrashingTag, 0)},
		{"daemonset-replace", replace(trial.DaemonSet, trial.GoodTag, 1)},
		{"daemonset-replace-rollback", replace(trial.DaemonSet, trial.CrashingTag, 0)},
		{"canary", canary(trial.GoodTag, true)},
		{"canary-rollback", canary(trial.FailingTag, false)},
	}
}

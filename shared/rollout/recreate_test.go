package rollout

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout/strategy"
)

// newPodsOnly is a change that no running pod can take.
type newPodsOnly struct{ imagePerRevision }

func (newPodsOnly) Obstacle(PodInfo, string) string { return "args" }

func (newPodsOnly) NeedsNewPods(string, string) bool { return true }

func newReplaceableFleet(t *testing.T, pods int) *fleet {
	f := newFleet(t, pods)
	for i := range pods {
		f.pod(i).OwnerReferences = []metav1.OwnerReference{{UID: "workload", Controller: new(true)}}
	}
	f.input.Desired, f.input.Changes = "b", newPodsOnly{}
	return f
}

// evicts reconciles once, and checks the names of the pods that it evicts.
func (f *fleet) evicts(want string) Decision {
	f.t.Helper()
	decision, got := f.decide(), ""
	for _, removal := range decision.Removals {
		got += removal.Pod.Name
	}
	if got != want {
		f.t.Fatalf("got evictions of %q, want %q", got, want)
	}
	return decision
}

// evictsAfterDelay checks that a pod is evicted once injectors have had their time, and not before.
func (f *fleet) evictsAfterDelay(want string) {
	f.t.Helper()
	due := f.cluster.Now.Add(strategy.InjectorDelay)
	for _, f.cluster.Now = range []time.Time{f.cluster.Now, due.Add(-time.Millisecond)} {
		if decision := f.evicts(""); !decision.WakeAt.Equal(due) {
			f.t.Fatalf("got a reconcile at %s, want one at %s", decision.WakeAt, due)
		}
	}
	f.cluster.Now = due
	f.evicts(want)
}

func TestAnEvictionIsRepeatedUntilItHappensAndCountsUntilItIsReplaced(t *testing.T) {
	f := newReplaceableFleet(t, 2)
	f.input.Limits.Recreate = true
	f.evictsAfterDelay("0")
	f.evicts("0")
	f.pod(0).UID, f.input.Pods[0].Revision = "replacement", "b"
	f.set(0, corev1.PodReady, false)
	f.evicts("")
	f.set(0, corev1.PodReady, true)
	f.evicts("1")
}

func TestEvictionsWaitForInjectorsToSeeWhatNewPodsGet(t *testing.T) {
	gated := func(f *fleet) { f.input.Gate = &refit.GateReference{Name: "gate"} }
	for name, c := range map[string]struct{ before, change func(*fleet) }{
		"an edit": {
			func(f *fleet) { f.input.Limits.Paused = true },
			func(f *fleet) { f.input.Generation, f.input.Limits.Paused = f.input.Generation+1, false },
		},
		"a step's slots": {gated, func(f *fleet) { f.hear(refit.ActionAllow, 1) }},
		"a Gate removed": {gated, func(f *fleet) { f.input.Gate = nil }},
		"a set enabled": {
			func(f *fleet) { f.input.Limits.Recreate = false },
			func(f *fleet) { f.input.Limits.Recreate = true },
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newReplaceableFleet(t, 2)
			f.input.Limits.Recreate = true
			c.before(f)
			f.decide()
			f.cluster.Now = f.cluster.Now.Add(time.Minute)
			c.change(f)
			f.evictsAfterDelay("0")
		})
	}
}

func TestSlotsThatKeepOpeningDoNotPutEvictionsOff(t *testing.T) {
	f := newReplaceableFleet(t, 3)
	f.input.Gate, f.input.Limits.Recreate = &refit.GateReference{Name: "gate"}, true
	f.decide()
	f.hear(refit.ActionAllow, 1)
	f.evicts("")
	f.cluster.Now = f.cluster.Now.Add(strategy.InjectorDelay)
	f.hear(refit.ActionAllow, 2)
	f.evicts("2")
}

func TestAnEvictedPodStillCountsTowardsAGatesShare(t *testing.T) {
	f := newReplaceableFleet(t, 3)
	f.input.Gate, f.input.Limits.Recreate = &refit.GateReference{Name: "gate"}, true
	f.decide()
	f.hear(refit.ActionAllow, 2)
	f.evictsAfterDelay("2")
	evicted := f.input.Pods[2]
	evicted.Pod.UID, evicted.Revision, evicted.Pod.Status = "replacement", "b", corev1.PodStatus{}
	for _, infos := range [][]PodInfo{f.input.Pods[:2], {f.input.Pods[0], f.input.Pods[1], evicted}} {
		f.input.Pods = infos
		if progress := f.decide().Progress; progress.Total != 3 || progress.Eligible != 3 {
			t.Errorf("with %d pods: got %+v", len(infos), progress)
		}
	}
}

func TestAClaimHoldsItsSlotUntilItLapses(t *testing.T) {
	f := newReplaceableFleet(t, 3)
	f.input.Gate = &refit.GateReference{Name: "gate"}
	f.decide()
	f.hear(refit.ActionAllow, 2)
	f.decide().Status.Slots.Claims = []refit.SlotClaim{{ID: "refused", At: metav1.NewTime(f.cluster.Now)}}
	decision := f.decide()
	if f.cluster.Now = decision.WakeAt; decision.Status.Slots.Open != 1 || f.decide().Status.Slots.Open != 2 {
		t.Errorf("got %+v, then %+v", decision.Status.Slots, f.input.Status.Slots)
	}
}

package rollout

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podupdate"
)

// followedUp has a second change due whenever the engine asks.
type followedUp struct{ imagePerRevision }

func (followedUp) FollowUp(PodInfo) (podupdate.Change, bool) {
	return podupdate.Change{Annotations: map[string]string{"old": "emptied"}}, true
}

// newHandover has one pod whose new container has just been reported ready.
func newHandover(t *testing.T) *fleet {
	f := newFleet(t, 1)
	f.input.Desired, f.input.Changes, f.input.Limits.Confirmation = "b", followedUp{}, 5*time.Second
	f.decide()
	f.input.Pods[0].Unfinished = true
	f.restart(0, true)
	return f
}

func (f *fleet) writesAfter(wait time.Duration, want int) Decision {
	f.t.Helper()
	f.cluster.Now = f.cluster.Now.Add(wait)
	decision := f.decide()
	if len(decision.Writes) != want {
		f.t.Fatalf("got %d writes at %s, want %d", len(decision.Writes), f.cluster.Now, want)
	}
	return decision
}

func TestTheOldCopyStaysUntilTheNewOneHasStayedReady(t *testing.T) {
	f := newHandover(t)
	if decision := f.writesAfter(0, 0); !decision.WakeAt.Equal(f.cluster.Now.Add(5 * time.Second)) {
		t.Fatalf("got a reconcile at %s", decision.WakeAt)
	}
	f.pod(0).Status.ContainerStatuses[0].Ready = false
	f.writesAfter(time.Second, 0)
	f.restart(0, true)
	f.writesAfter(10*time.Second, 0)
	// No reconcile sees the death between these two containers.
	f.restart(0, true)
	f.writesAfter(10*time.Second, 0)
	f.writesAfter(5*time.Second-time.Millisecond, 0)
	f.writesAfter(time.Millisecond, 1)
}

func TestARevertWaitsToLearnWhichCopyServes(t *testing.T) {
	f := newHandover(t)
	f.input.Desired = "a"
	f.writesAfter(0, 0)
	f.pod(0).Status.ContainerStatuses[0].Ready = false
	if write := f.writesAfter(time.Second, 1).Writes[0]; write.Write.Change.Images["app"] != "a" {
		t.Fatalf("got %+v, want the revert", write.Write.Change)
	}
}

func TestAFlappingCopyBesideASoundSidecarIsReverted(t *testing.T) {
	f := newHandover(t)
	status := &f.pod(0).Status
	status.ContainerStatuses = append(
		status.ContainerStatuses,
		corev1.ContainerStatus{Name: "log", ContainerID: "log", Ready: true},
	)
	f.input.Desired, f.input.Pods[0].Containers = "a", []string{"app", "log"}
	for _, ready := range []bool{true, false, true} {
		status.ContainerStatuses[0].Ready = ready
		f.writesAfter(2*time.Second, 0)
	}
	status.ContainerStatuses[0].Ready = false
	f.writesAfter(2*time.Second, 1)
}

package rollout

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
)

// trackedFleet is about to update pods that are Normal and have the hook's mark.
func trackedFleet(t *testing.T, pods int, hook *refit.LifecycleHook) *fleet {
	f := newFleet(t, pods)
	f.input.Desired, f.input.Limits.TracksLifecycle, f.input.Limits.Hook, f.input.Limits.Replicas = "b", true, hook, &pods
	for i := range pods {
		f.pod(i).Labels, f.pod(i).Finalizers = map[string]string{podupdate.LifecycleLabel: "Normal"}, []string{"hook"}
		f.pod(i).Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: podupdate.SharedReadinessGate}}
	}
	return f
}

func unreadyHook() *refit.LifecycleHook {
	return &refit.LifecycleHook{FinalizersHandler: []string{"hook"}, MarkPodNotReady: true}
}

// expectState reconciles once, and checks the first pod's state and whether its record keeps it unready.
func (f *fleet) expectState(state podupdate.Lifecycle, notReady bool) Decision {
	f.t.Helper()
	decision := f.decide()
	for _, write := range decision.Writes {
		var patch metav1.PartialObjectMetadata
		data, err := write.Write.Patch(write.Pod, write.Records)
		if err != nil || json.Unmarshal(data, &patch) != nil {
			f.t.Fatalf("got %s, %v", data, err)
		}
		write.Pod.Labels, write.Pod.Annotations = labels.Merge(
			write.Pod.Labels,
			patch.Labels,
		), labels.Merge(
			write.Pod.Annotations,
			patch.Annotations,
		)
	}
	records, _ := podupdate.Read(f.pod(0))
	got, record := podupdate.StateOf(f.pod(0)), records[f.input.RecordOwner()]
	if got != state || record.NotReady != notReady {
		f.t.Fatalf("got %s and %+v, want %s and notReady=%t", got, record, state, notReady)
	}
	return decision
}

func (f *fleet) leave(i int) {
	f.pod(i).Labels[podupdate.LifecycleLabel] = "PreparingDelete"
	f.pod(i).Annotations[refit.DeletionAskedAnnotation] = "then"
}

func TestATrackedPodShowsItsUpdateWithNoHook(t *testing.T) {
	f := trackedFleet(t, 1, nil)
	f.expectState(podupdate.Updating, false)
	f.expectState(podupdate.Updating, false)
	f.restart(0, true)
	f.expectState(podupdate.Normal, false)
	if writes := f.expect("b", "Complete").Writes; len(writes) > 0 {
		t.Errorf("at rest, got %+v", writes)
	}
}

func TestAnUpdateThatIsCalledOffIsNoticedByItsHook(t *testing.T) {
	f := trackedFleet(t, 1, unreadyHook())
	f.expectState(podupdate.PreparingUpdate, true)
	f.input.Desired = "a"
	f.expectState(podupdate.Updated, false)
	f.cluster.Now = f.expectState(podupdate.Updated, false).WakeAt

	// The hook's owner was slow, and lets go only now.
	f.pod(0).Finalizers = nil
	f.expectState(podupdate.Updated, false)
	f.pod(0).Finalizers = []string{"hook"}
	f.expectState(podupdate.Normal, false)
}

func TestAHeldPodFollowsMarkPodNotReady(t *testing.T) {
	f := trackedFleet(t, 1, unreadyHook())
	f.expectState(podupdate.PreparingUpdate, true)
	f.input.Limits.Hook.MarkPodNotReady = false
	f.expectState(podupdate.PreparingUpdate, false)
}

func TestALeavingPodKeepsItsStateAndTakesNoUpdate(t *testing.T) {
	f := trackedFleet(t, 1, unreadyHook())
	f.expectState(podupdate.PreparingUpdate, true)
	f.leave(0)
	f.pod(0).Finalizers = nil
	f.expectState(podupdate.PreparingDelete, false)
	if writes := f.expect("a", "Updating").Writes; len(writes) > 0 {
		t.Errorf("got %+v", writes)
	}
}

func TestAnUpdateDoesNotTakeANewPodPastPreNormal(t *testing.T) {
	f := trackedFleet(t, 2, nil)
	f.pod(0).Labels[podupdate.LifecycleLabel] = "PreparingNormal"
	f.expectState(podupdate.PreparingNormal, false)
	f.restart(0, true)
	f.expectState(podupdate.PreparingNormal, false)
	f.expect("ba", "Updating")
}

package podupdate

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func running(id, imageID string, restarts int32, ready bool) corev1.ContainerStatus {
	return corev1.ContainerStatus{
		Name:         "app",
		ContainerID:  id,
		ImageID:      imageID,
		Image:        "docker.io/library/app:1",
		RestartCount: restarts,
		Ready:        ready,
		State:        corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
	}
}

func stopped(id string, restarts int32) corev1.ContainerStatus {
	return corev1.ContainerStatus{
		Name:         "app",
		ContainerID:  id,
		RestartCount: restarts,
		State:        corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}},
	}
}

func podWith(image string, generation, observed int64, status corev1.ContainerStatus) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Generation: generation, ResourceVersion: "7"},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "other", Image: "other:1"}, {Name: "app", Image: image}},
		},
		Status: corev1.PodStatus{ObservedGeneration: observed, ContainerStatuses: []corev1.ContainerStatus{status}},
	}
}

func apply(pod *corev1.Pod, previous Record, image string) Record {
	return Apply(pod, "owner", previous, Record{}, Change{Images: map[string]string{"app": image}}, time.Time{}).Record
}

func TestStageOfAnUpdate(t *testing.T) {
	record := apply(podWith("app:1", 1, 1, running("old", "one", 4, true)), Record{}, "app:2")
	for name, c := range map[string]struct {
		pod   *corev1.Pod
		stage Stage
		exits int32
	}{
		"acknowledged, with the old container still ready": {
			podWith("app:2", 2, 2, running("old", "one", 4, true)),
			Restarting,
			0,
		},
		"a restart from before the kubelet saw the change": {
			podWith("app:2", 2, 1, running("new", "one", 5, true)),
			Restarting,
			0,
		},
		"stopped, and the image does not pull": {podWith("app:2", 2, 2, stopped("old", 4)), Starting, 0},
		"started and not ready": {
			podWith("app:2", 2, 2, running("new", "two", 5, false)),
			Starting,
			0,
		},
		"another tag of the same image":        {podWith("app:2", 2, 2, running("new", "one", 5, true)), Done, 0},
		"a kubelet that reports no generation": {podWith("app:2", 2, 0, running("new", "two", 5, true)), Done, 0},
		"a later change by someone else":       {podWith("app:2", 3, 2, running("new", "two", 5, true)), Done, 0},
		"a policy put the old image back":      {podWith("app:1", 1, 1, running("old", "one", 4, true)), Done, 0},
		"exited once":                          {podWith("app:2", 2, 2, stopped("new", 5)), Starting, 1},
		"exited twice and up for now": {
			podWith("app:2", 2, 2, running("third", "two", 7, true)),
			Done,
			2,
		},
		"the restart count was reset": {podWith("app:2", 2, 2, running("new", "two", 0, true)), Done, 0},
	} {
		if stage, exits := record.Stage(c.pod), record.Exits(c.pod); stage != c.stage || exits != c.exits {
			t.Errorf("%s: got stage %d and %d exits, want %d and %d", name, stage, exits, c.stage, c.exits)
		}
	}
}

func TestStageOfARevertThatRacesTheKubelet(t *testing.T) {
	old := running("old", "one", 0, true)
	record := apply(podWith("app:2", 2, 1, old), apply(podWith("app:1", 1, 1, old), Record{}, "app:2"), "app:1")
	for name, c := range map[string]struct {
		pod   *corev1.Pod
		stage Stage
	}{
		"the kubelet may still be stopping the old container": {podWith("app:1", 3, 2, old), Restarting},
		"the revert won":                        {podWith("app:1", 3, 3, old), Done},
		"the withdrawn image is running":        {podWith("app:1", 3, 3, running("second", "two", 1, true)), Restarting},
		"the withdrawn image never started":     {podWith("app:1", 3, 3, running("second", "one", 1, true)), Done},
		"the old tag has been pushed to, since": {podWith("app:1", 3, 3, running("third", "newer", 2, true)), Done},
	} {
		if stage := record.Stage(c.pod); stage != c.stage {
			t.Errorf("%s: got stage %d, want %d", name, stage, c.stage)
		}
	}
}

// The kubelet may restart the container for the update and again for its undo. A third image would be blamed for both.
func TestNoImageFollowsAnUndoUntilTheKubeletHasCaughtUp(t *testing.T) {
	old := running("old", "one", 0, true)
	update := apply(podWith("app:1", 1, 1, old), Record{}, "app:2")
	to := func(image string) Change { return Change{Images: map[string]string{"app": image}} }
	if pending := podWith(
		"app:2",
		2,
		1,
		old,
	); !update.Undoes(pending, to("app:1")) ||
		update.Undoes(pending, to("app:3")) {
		t.Error("only the old image may follow an update that the kubelet has not acted on")
	}
	undo := apply(podWith("app:2", 2, 1, old), update, "app:1")
	if undo.Undoes(podWith("app:1", 3, 3, running("second", "two", 1, false)), to("app:3")) {
		t.Error("a third image may be written while the withdrawn one runs")
	}
}

func TestReadinessGate(t *testing.T) {
	drained := apply(podWith("app:1", 1, 1, running("old", "one", 0, true)), Record{}, "app:2")
	drained.ClosesReadinessGate = true
	for name, c := range map[string]struct {
		record    Record
		container corev1.ContainerStatus
		now, want corev1.ConditionStatus
	}{
		"closes for a drain": {
			Record{Draining: true, ClosesReadinessGate: true},
			running("old", "one", 0, true),
			corev1.ConditionTrue,
			corev1.ConditionFalse,
		},
		"stays closed while the old container runs": {
			drained,
			running("old", "one", 0, true),
			corev1.ConditionFalse,
			corev1.ConditionFalse,
		},
		"opens when the new one is ready": {
			drained,
			running("new", "two", 1, true),
			corev1.ConditionFalse,
			corev1.ConditionTrue,
		},
		"does not close for a later failure": {drained, stopped("new", 1), corev1.ConditionTrue, corev1.ConditionTrue},
	} {
		pod := podWith("app:2", 2, 2, c.container)
		pod.Status.Conditions = []corev1.PodCondition{{Type: ReadinessGate, Status: c.now}}
		if got := ReadinessGateStatus(pod, Records{"owner": c.record}); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestPatchNamesOnlyWhatChangesAndKeepsOtherRecords(t *testing.T) {
	pod := podWith("app:1", 1, 1, running("old", "one", 0, true))
	write := Write{Owner: "b", Record: Record{Revision: "r2"}, Change: Change{Images: map[string]string{"app": "app:2"}}}
	got, err := write.Patch(pod, Records{"a": {Revision: "r1"}})
	want := `{"metadata":{"resourceVersion":"7","annotations":{"refit.dev/update-state":"{\"v\":1,\"updates\":{` +
		`\"a\":{\"revision\":\"r1\",\"rollout\":0,\"at\":null},\"b\":{\"revision\":\"r2\",\"rollout\":0,\"at\":null}}}"}},` +
		`"spec":{"containers":[{"name":"app","image":"app:2"}]}}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestRecordsThatCannotBeReadAreAnError(t *testing.T) {
	for _, text := range []string{"", "{", "[]", `{"v":2,"updates":{}}`, `{"v":1,"updates":{"a":3}}`} {
		_, err := Read(
			&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{refit.UpdateStateAnnotation: text}}},
		)
		if err == nil {
			t.Errorf("%q was read", text)
		}
	}
}

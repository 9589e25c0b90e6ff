package explain

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/shared/budget"
	"refit.dev/shared/podupdate"
)

func TestANewPodIsBlockedUntilItsReadinessGateOpens(t *testing.T) {
	pod := &corev1.Pod{
		Spec: corev1.PodSpec{ReadinessGates: []corev1.PodReadinessGate{{ConditionType: podupdate.ReadinessGate}}},
	}
	if blockers := Pod(Facts{Pod: pod}).Blockers; len(blockers) != 1 || !strings.Contains(blockers[0], "readiness gate") {
		t.Errorf("with its gate unset: got %q", blockers)
	}
	pod.Status.Conditions = []corev1.PodCondition{{Type: podupdate.ReadinessGate, Status: corev1.ConditionTrue}}
	if blockers := Pod(Facts{Pod: pod}).Blockers; len(blockers) > 0 {
		t.Errorf("with its gate open: got %q", blockers)
	}
}

func TestAPodThatCannotStartIsBlockedByItsOwnProblemAndNotByABudget(t *testing.T) {
	exhausted := budget.NewIndex([]policyv1.PodDisruptionBudget{{
		ObjectMeta: metav1.ObjectMeta{Name: "web-budget"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
	}})
	waiting := func(reason string) []corev1.ContainerStatus {
		state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
		return []corev1.ContainerStatus{{Name: reason, State: state}}
	}
	for want, status := range map[string]corev1.PodStatus{
		"ImagePullBackOff": {ContainerStatuses: waiting("ImagePullBackOff")},
		"ErrImagePull":     {InitContainerStatuses: waiting("ErrImagePull"), ContainerStatuses: waiting("PodInitializing")},
		"Unschedulable": {Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable"},
		}},
		"web-budget": {Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	} {
		blockers := Pod(Facts{Pod: &corev1.Pod{Status: status}, Budgets: exhausted}).Blockers
		if len(blockers) != 1 || !strings.Contains(blockers[0], want) {
			t.Errorf("got %q; want only %s", blockers, want)
		}
	}
}

func TestTheExitThatAnUpdateInPlaceCausesIsNoProblem(t *testing.T) {
	stopped := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ContainerID: "old", ExitCode: 143}}
	pod := &corev1.Pod{Status: corev1.PodStatus{
		ContainerStatuses: []corev1.ContainerStatus{{Name: "shop", LastTerminationState: stopped}},
	}}
	updated := podupdate.PreviousContainers{{Name: "shop", ID: "old"}}
	records := podupdate.Records{"InPlaceRollout/web": {Containers: updated}}
	if got := fmt.Sprint(podBlockers(pod, records)); strings.Contains(got, "143") {
		t.Errorf("after an update: got %s", got)
	}
	if got := fmt.Sprint(podBlockers(pod, nil)); !strings.Contains(got, "143") {
		t.Errorf("with no update: got %s", got)
	}
}

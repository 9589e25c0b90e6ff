package explain

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podupdate"
)

func TestANewPodIsHeldUntilItsGateOpens(t *testing.T) {
	pod := &corev1.Pod{
		Spec: corev1.PodSpec{ReadinessGates: []corev1.PodReadinessGate{{ConditionType: podupdate.ReadinessGate}}},
	}
	if holds := Pod(Facts{Pod: pod}).Holds; len(holds) != 1 || !strings.Contains(holds[0], "readiness gate") {
		t.Errorf("with its gate unset: got %q", holds)
	}
	pod.Status.Conditions = []corev1.PodCondition{{Type: podupdate.ReadinessGate, Status: corev1.ConditionTrue}}
	if holds := Pod(Facts{Pod: pod}).Holds; len(holds) > 0 {
		t.Errorf("with its gate open: got %q", holds)
	}
}

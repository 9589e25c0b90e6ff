package explain

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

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

package budget

import (
	"fmt"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestABudgetKeepsRoomForEvictions(t *testing.T) {
	for entries, want := range map[int]int{0: 1000, 999: 1, 1000: 0} {
		status := policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: 5000, DisruptedPods: map[string]metav1.Time{}}
		for i := range entries {
			status.DisruptedPods[fmt.Sprint(i)] = metav1.Time{}
		}
		if got := NewIndex([]policyv1.PodDisruptionBudget{{Status: status}})[""][0].Allowed(); got != want {
			t.Errorf("with %d entries it allows %d more, not %d", entries, got, want)
		}
	}
}

func TestRequiresExactlyAll(t *testing.T) {
	const replicas = 3
	for name, test := range map[string]struct {
		expected, desired int32
		generation        int64
		want              bool
	}{
		"all of them":                      {expected: 3, desired: 3, want: true},
		"all of them and another app's":    {expected: 5, desired: 5, want: true},
		"all but one":                      {expected: 3, desired: 2},
		"all but one, which is missing":    {expected: 2, desired: 2},
		"as many as this app has, of five": {expected: 5, desired: 3},
		"more than there are":              {expected: 3, desired: 4},
		"all of them, before an edit":      {expected: 3, desired: 3, generation: 1},
	} {
		object := policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Generation: test.generation},
			Status:     policyv1.PodDisruptionBudgetStatus{ExpectedPods: test.expected, DesiredHealthy: test.desired},
		}
		if got := NewIndex([]policyv1.PodDisruptionBudget{object})[""][0].RequiresExactlyAll(replicas); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

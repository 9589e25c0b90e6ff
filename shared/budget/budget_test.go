package budget

import (
	"fmt"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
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

func TestRequiresAllOf(t *testing.T) {
	const replicas = 3
	for name, test := range map[string]struct {
		minAvailable      string
		expected, desired int32
		generation        int64
		want              bool
	}{
		"their number":                   {minAvailable: "3", expected: 3, desired: 3, want: true},
		"their number, beside an extra":  {minAvailable: "3", expected: 4, desired: 3, want: true},
		"all but one":                    {minAvailable: "2", expected: 3, desired: 2},
		"all but one, which is missing":  {minAvailable: "2", expected: 2, desired: 2},
		"more than there are":            {minAvailable: "4", expected: 3, desired: 4},
		"a share that rounds up to all":  {minAvailable: "80%", expected: 3, desired: 3, want: true},
		"all of them and another app's":  {minAvailable: "100%", expected: 5, desired: 5, want: true},
		"a smaller share":                {minAvailable: "50%", expected: 3, desired: 2},
		"a share from before a scale-up": {minAvailable: "50%", expected: 1, desired: 1},
		"a share from before an edit":    {minAvailable: "50%", expected: 3, desired: 3, generation: 1},
	} {
		object := policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Generation: test.generation},
			Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.Parse(test.minAvailable))},
			Status:     policyv1.PodDisruptionBudgetStatus{ExpectedPods: test.expected, DesiredHealthy: test.desired},
		}
		if got := NewIndex([]policyv1.PodDisruptionBudget{object})[""][0].RequiresAllOf(replicas); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestRequiresEveryPod(t *testing.T) {
	for name, test := range map[string]struct {
		expected, desired int32
		generation        int64
		want              bool
	}{
		"all of them":         {expected: 3, desired: 3, want: true},
		"more than there are": {expected: 3, desired: 4, want: true},
		"all but one":         {expected: 3, desired: 2},
		"no pods":             {},
		"before an edit":      {expected: 3, desired: 3, generation: 1},
	} {
		object := policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Generation: test.generation},
			Status:     policyv1.PodDisruptionBudgetStatus{ExpectedPods: test.expected, DesiredHealthy: test.desired},
		}
		if got := NewIndex([]policyv1.PodDisruptionBudget{object})[""][0].RequiresEveryPod(); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

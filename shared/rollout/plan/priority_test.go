package plan

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func indices(count int) []int {
	pods := make([]int, count)
	for i := range pods {
		pods[i] = i
	}
	return pods
}

func TestPriority(t *testing.T) {
	weight := func(weight int32, key string) refit.WeightTerm {
		return refit.WeightTerm{Weight: weight, MatchSelector: metav1.LabelSelector{MatchLabels: map[string]string{key: "1"}}}
	}
	sets := []labels.Set{{}, {"b": "1"}, {"a": "1"}, {"a": "1", "b": "1"}, {"a": "zone-10"}, {"a": "zone"}}
	for want, strategy := range map[string]*refit.PriorityStrategy{
		"[0 1 2 3 4 5]": nil,
		"[3 1 2 0 4 5]": {WeightPriority: []refit.WeightTerm{weight(30, "a"), weight(50, "b")}},
		"[4 2 3 5 1 0]": {OrderPriority: []refit.OrderTerm{{OrderedKey: "a"}, {OrderedKey: "b"}}},
	} {
		pods := indices(len(sets))
		prioritize(pods, func(i int) labels.Set { return sets[i] }, strategy)
		if fmt.Sprint(pods) != want {
			t.Errorf("got %v, want %s", pods, want)
		}
	}
}

func lastFour(i int) labels.Set { return labels.Set{"marked": strconv.FormatBool(i >= 8)} }

func TestScatterSpreadsALabelOverTheRollout(t *testing.T) {
	got := scatter(indices(12), indices(12), lastFour, []refit.ScatterTerm{{Key: "marked", Value: "true"}})
	if want := "[8 0 1 2 9 3 4 5 10 6 7 11]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestScatterKeepsItsRhythmWhenRunAfreshOnEveryReconcile(t *testing.T) {
	remaining, previous := indices(12), 0
	for len(remaining) > 0 {
		terms := []refit.ScatterTerm{{Key: "marked", Value: "true"}}
		next := scatter(slices.Clone(remaining), indices(12), lastFour, terms)[0]
		if next >= 8 && previous >= 8 {
			t.Fatalf("pods %d and %d go in a row", previous, next)
		}
		remaining, previous = slices.DeleteFunc(remaining, func(i int) bool { return i == next }), next
	}
}

func TestScatterByEveryValueLosesNoPod(t *testing.T) {
	zone := func(i int) labels.Set { return labels.Set{"zone": strconv.Itoa(i / 4)} }
	for count := range 30 {
		got := scatter(
			indices(count),
			indices(count),
			zone,
			[]refit.ScatterTerm{{Key: "zone", Value: "*"}, {Key: "zone", Value: "1"}},
		)
		if !slices.Equal(slices.Sorted(slices.Values(got)), indices(count)) || (count == 12 && got[0]/4 == got[1]/4) {
			t.Errorf("%d pods: got %v", count, got)
		}
	}
}

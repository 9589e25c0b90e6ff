package sidecarset

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestOverlapAgreesWithTryingEveryPod(t *testing.T) {
	terms := []string{"a=1", "a=2", "a in (1,2)", "a notin (1)", "a notin (1,2)", "a", "!a", "b=1", "!b"}
	var pods []labels.Set
	for _, b := range []labels.Set{{}, {"b": "1"}} {
		for _, a := range []labels.Set{{}, {"a": "1"}, {"a": "2"}, {"a": "3"}} {
			pods = append(pods, labels.Merge(a, b))
		}
	}
	parse := func(text string) (*metav1.LabelSelector, labels.Selector) {
		selector, err := metav1.ParseToLabelSelector(text)
		if err != nil {
			t.Fatal(err)
		}
		matcher, err := metav1.LabelSelectorAsSelector(selector)
		if err != nil {
			t.Fatal(err)
		}
		return selector, matcher
	}
	for _, first := range terms {
		for _, second := range terms {
			for _, third := range terms {
				a, matchesA := parse(first + "," + second)
				b, matchesB := parse(third)
				want := slices.ContainsFunc(
					pods,
					func(pod labels.Set) bool { return matchesA.Matches(pod) && matchesB.Matches(pod) },
				)
				if SelectorsOverlap(a, b) != want || SelectorsOverlap(b, a) != want {
					t.Errorf("%s and %s: want %v", matchesA, matchesB, want)
				}
			}
		}
	}
}

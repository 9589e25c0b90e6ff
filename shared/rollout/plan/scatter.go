package plan

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// scatter reorders the pods that are still to go, so that those with a term's label are spread over the whole rollout
// and not moved together. all includes the pods that are done. This is OpenKruise's scatterStrategy.
// https://openkruise.io/docs/user-manuals/sidecarset
func scatter[P any](remaining, all []P, labelsOf func(P) labels.Set, terms []refit.ScatterTerm) []P {
	left, total := countByTerm(remaining, labelsOf, terms), countByTerm(all, labelsOf, terms)
	// The rarest label is scattered last, since scattering one label disturbs the spacing of those before it.
	ordered := slices.SortedFunc(maps.Keys(left), func(a, b refit.ScatterTerm) int {
		return cmp.Or(cmp.Compare(left[b], left[a]), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value))
	})
	for _, term := range ordered {
		// The last of several goes at the very end, as it would have had the order been settled once.
		lastOfSeveral := left[term] == 1 && total[term] > 1
		if !lastOfSeveral && (left[term] < 2 || len(remaining)-left[term] < 2) {
			continue
		}
		var marked, others []P
		for _, pod := range remaining {
			if value, found := labelsOf(pod)[term.Key]; found && value == term.Value {
				marked = append(marked, pod)
			} else {
				others = append(others, pod)
			}
		}
		if lastOfSeveral {
			remaining = slices.Concat(others, marked)
		} else {
			remaining = interleave(marked, others, total[term]-1, len(all)-total[term])
		}
	}
	return remaining
}

// countByTerm counts the pods for each term, with the value * standing for each value in turn.
func countByTerm[P any](pods []P, labelsOf func(P) labels.Set, terms []refit.ScatterTerm) map[refit.ScatterTerm]int {
	counts := map[refit.ScatterTerm]int{}
	for _, term := range terms {
		if term.Value != "*" && slices.Contains(terms, refit.ScatterTerm{Key: term.Key, Value: "*"}) {
			continue
		}
		for _, pod := range pods {
			if value, found := labelsOf(pod)[term.Key]; found && (term.Value == "*" || value == term.Value) {
				counts[refit.ScatterTerm{Key: term.Key, Value: value}]++
			}
		}
	}
	return counts
}

// interleave keeps one marked pod for the very end, and alternates the rest in rounds. The totals let
// it carry on the spacing that the rollout began with, though it is run afresh on every reconcile.
func interleave[P any](marked, others []P, totalMarked, totalOthers int) []P {
	last, marked := marked[len(marked)-1], marked[:len(marked)-1]
	rounds, perMarked, perOther := roundSizes(len(marked), len(others))
	lead := 0
	if float32(totalOthers)/float32(totalMarked) < float32(len(others))/float32(len(marked)) {
		_, perMarked, perOther = roundSizes(totalMarked, totalOthers)
		rounds = min(len(marked)/perMarked, len(others)/perOther)
		lead = len(others) - rounds*perOther
	}
	var ordered []P
	take := func(from *[]P, count int) {
		count = min(count, len(*from))
		ordered = append(ordered, (*from)[:count]...)
		*from = (*from)[count:]
	}
	take(&others, lead)
	for range rounds {
		take(&marked, perMarked)
		take(&others, perOther)
	}
	return slices.Concat(ordered, marked, others, []P{last})
}

func roundSizes(marked, others int) (rounds, perMarked, perOther int) {
	rounds = min(marked, others)
	per := func(count int) int { return int(math.Round(float64(count) / float64(rounds))) }
	return rounds, per(marked), per(others)
}

package rollout

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
)

// forgeries are what a pod's author can make it say, with no write by Refit.
func forgeries() map[string]func(f *fleet, i int) {
	record := func(revision string, record podupdate.Record) func(*fleet, int) {
		return func(f *fleet, i int) {
			f.input.Pods[i].Revision = revision
			f.store(i, f.input.RecordOwner(), record)
		}
	}
	return map[string]func(*fleet, int){
		"a failing candidate":      func(f *fleet, i int) { f.input.Pods[i].Revision = "b"; f.restart(i, false) },
		"an update that is open":   record("a", podupdate.Record{Revision: "a", More: true}),
		"a drain for a candidate":  record("a", podupdate.Record{Revision: "b", Draining: true}),
		"a drain from a candidate": record("b", podupdate.Record{Revision: "a", Draining: true}),
	}
}

// withStrays allows two pods in ns0, while two in ns2 tell a lie.
func withStrays(t *testing.T, forge func(*fleet, int)) *fleet {
	f := gatedFleet(t, "run")
	f.input.Limits.MaxUnavailable = 2
	forge(f, 7)
	forge(f, 8)
	f.hear(refit.ActionAllow, 2)
	f.cluster.Verdict.Verdict.Namespaces = []metav1.LabelSelector{{MatchLabels: map[string]string{"name": "ns0"}}}
	return f
}

func TestPodsOutsideTheStepsUseNoneOfMaxUnavailable(t *testing.T) {
	for name, forge := range forgeries() {
		f := withStrays(t, forge)
		f.decide()
		if got := f.candidatesBy(func(i int) string { return f.pod(i).Namespace }); got["ns0"] != 2 {
			t.Errorf("%s: the candidates are in %s", name, fmt.Sprint(got))
		}
	}
}

func TestPodsOutsideTheStepsNeitherOpenNorCloseSlots(t *testing.T) {
	for name, forge := range forgeries() {
		f := withStrays(t, forge)
		f.input.Changes = newPodsOnly{}
		if slots := f.decide().Status.Slots; slots == nil || slots.Open != 2 {
			t.Errorf("%s: got %+v", name, slots)
		}
	}
}

func TestPodsThatTheRolloutTookDownCountWhereverTheyAre(t *testing.T) {
	f := withStrays(t, func(f *fleet, i int) {
		f.store(i, f.input.RecordOwner(), podupdate.Record{Revision: "a", Rollout: f.input.Status.StartedAt.Unix()})
		f.restart(i, false)
	})
	if writes := f.decide().Writes; len(writes) > 0 {
		t.Errorf("with two pods down, it writes to %d more", len(writes))
	}
}

func TestAnOutsidePodBlocksNoRollout(t *testing.T) {
	f := newFleet(t, 2)
	f.input.Desired, f.input.Pods[1].OutsideNamespaces, f.input.Pods[1].Excluded = "b", true, true
	f.store(1, f.input.RecordOwner(), podupdate.Record{Revision: "a", More: true})
	f.expect("ba", "Updating")
}

// withForgedPods has two real pods, and three in unselected namespaces that claim to be on revision.
func withForgedPods(t *testing.T, revision string) *fleet {
	f := newFleet(t, 5)
	f.input.Desired, f.input.Limits.MaxUnavailable = "b", 5
	for i := 2; i < 5; i++ {
		info := &f.input.Pods[i]
		info.OutsideNamespaces, info.Excluded, info.Revision = true, true, revision
		f.store(i, f.input.RecordOwner(), podupdate.Record{Revision: revision, More: true})
	}
	return f
}

func TestOutsidePodsNeitherWidenNorNarrowAPartition(t *testing.T) {
	for revision, want := range map[string]string{"a": "baaaa", "b": "babbb"} {
		f := withForgedPods(t, revision)
		f.input.Limits.Partition = 1
		if size := f.input.Size(); size != 2 {
			t.Errorf("percentages are taken of %d pods", size)
		}
		if counts := f.expect(want, "Updating").Counts; counts.Pods != 2 {
			t.Errorf("status has %+v", counts)
		}
	}
}

func TestOutsidePodsDoNotKeepACandidateFromBecomingStable(t *testing.T) {
	f := withForgedPods(t, "a")
	f.expect("bbaaa", "Updating")
	f.restart(0, true)
	f.restart(1, true)
	if stable := f.expect("bbaaa", "Complete").Status.StableRevision; stable != "b" {
		t.Errorf("%s is stable", stable)
	}
}

func TestAnOutsidePodProvesNoCandidate(t *testing.T) {
	f := withForgedPods(t, "b")
	for i := range f.input.Pods {
		f.store(i, f.input.RecordOwner(), podupdate.Record{})
		f.restart(i, i >= 2)
	}
	if stable := f.decide().Status.StableRevision; stable != "a" {
		t.Errorf("%s is stable, and no pod of the fleet has been ready on it", stable)
	}
}

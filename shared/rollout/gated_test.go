package rollout

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/rollout/assess"
)

// gatedFleet has nine pods: three in each of three namespaces, each of which has one on every node.
func gatedFleet(t *testing.T, name string) *fleet {
	f := newFleet(t, 9)
	for i := range 9 {
		f.pod(i).Namespace, f.pod(i).Spec.NodeName = fmt.Sprint("ns", i/3), fmt.Sprint("node", i%3)
	}
	f.cluster.NamespaceLabels = func(name string) (labels.Set, bool) { return labels.Set{"name": name}, true }
	f.input.Ref.Name, f.input.Limits.MaxUnavailable = name, 9
	f.input.Desired, f.input.Gate = "b", &refit.GateReference{Name: "gate"}
	f.decide()
	return f
}

func (f *fleet) candidatesBy(place func(i int) string) map[string]int {
	counts := map[string]int{}
	for i, info := range f.input.Pods {
		if info.Revision == "b" {
			counts[place(i)]++
		}
	}
	return counts
}

func TestCandidatesAreSpreadOverWorkloadsAndNodes(t *testing.T) {
	for run := range 20 {
		f := gatedFleet(t, fmt.Sprint("run", run))
		f.hear(refit.ActionAllow, 3)
		f.decide()
		workloads, nodes := f.candidatesBy(
			func(i int) string { return f.pod(i).Namespace },
		), f.candidatesBy(
			func(i int) string { return f.pod(i).Spec.NodeName },
		)
		f.hear(refit.ActionAllow, 6)
		f.decide()
		later := fmt.Sprint(f.candidatesBy(func(i int) string { return f.pod(i).Namespace }))
		if len(workloads) != 3 || len(nodes) != 3 || later != "map[ns0:2 ns1:2 ns2:2]" {
			t.Fatalf("three are in %v on %v, and six in %v", workloads, nodes, later)
		}
	}
}

func TestStablePodsAreComparedOnlyInWorkloadsWithCandidates(t *testing.T) {
	f := gatedFleet(t, "run")
	f.hear(refit.ActionAllow, 1)
	f.decide()
	progress := f.decide().Progress
	workload := progress.Candidates[0].Workload
	if progress.Health.Stable.Pods != 2 || len(progress.Stable) != 2 || progress.Stable[0].Workload != workload {
		t.Errorf("got %+v", progress)
	}
}

func TestAPodOutsideTheStepsIsNeitherTakenNorEvidence(t *testing.T) {
	f := gatedFleet(t, "run")
	f.input.Pods[8].Revision = "b"
	f.hear(refit.ActionAllow, 2)
	f.cluster.Verdict.Verdict.Namespaces = []metav1.LabelSelector{{MatchLabels: map[string]string{"name": "ns0"}}}
	f.decide()
	progress := f.decide().Progress
	got := fmt.Sprint(f.candidatesBy(func(i int) string { return f.pod(i).Namespace }))
	if got != "map[ns0:2 ns2:1]" || progress.Total != 3 || progress.Health.Candidate.Pods != 2 {
		t.Errorf("got %s and %+v", got, progress)
	}
}

func TestAWorkloadThatIsBeingJudgedGoesLast(t *testing.T) {
	f := newFleet(t, 2)
	f.pod(0).Namespace, f.pod(1).Namespace = "a", "b"
	f.input.Desired, f.cluster.WorkloadsInRun = "b", map[string]bool{"a": true}
	f.expect("ab", "Updating")
}

func TestAnAbortBeatsAPromotionThatCrossesWithIt(t *testing.T) {
	f := gatedFleet(t, "run")
	f.input.Commands.Abort = f.input.Status.Run.Name
	f.hear(refit.ActionPromote, 0)
	if decision := f.decide(); !Rejected(decision.Status) || decision.Progress == nil || !decision.Progress.Run.Overruled {
		t.Errorf("got %+v", decision.Status)
	}
}

// The analyzer skips a step, and its approval, if a workload's report has no pods in the step's namespaces.
func TestAWorkloadThatIsScaledToNothingIsStillInItsNamespace(t *testing.T) {
	for namespace, want := range map[string]int32{"ns0": 1, "ns1": 0} {
		f := gatedFleet(t, "run")
		f.input.Ref.Namespace, f.input.Pods = namespace, nil
		f.hear(refit.ActionAllow, 1)
		f.cluster.Verdict.Verdict.Namespaces = []metav1.LabelSelector{{MatchLabels: map[string]string{"name": "ns0"}}}
		if progress := f.decide().Progress; progress.Total != want || progress.Eligible != 0 {
			t.Errorf("in %s: got %+v", namespace, progress)
		}
	}
}

func TestAPodThatWasDownCountsAsReadyOnlyOnceItHasHadItsChance(t *testing.T) {
	f := newFleet(t, 2)
	f.input.Limits.MaxUnavailable = 2
	f.input.Desired, f.input.Gate = "b", &refit.GateReference{Name: "gate"}
	f.restart(1, false)
	f.decide()
	f.hear(refit.ActionAllow, 2)
	f.decide()
	f.restart(0, true)
	f.restart(1, false)

	progress := f.decide().Progress
	blamed := slices.ContainsFunc(progress.Candidates, func(pod bus.PodSample) bool { return !pod.UnreadySince.IsZero() })
	if health := progress.Health.Candidate; health.Pods != 2 || health.Ready != 1 || blamed {
		t.Errorf("while it starts: %+v", progress)
	}
	f.cluster.Now = f.cluster.Now.Add(assess.WorkedFor)
	if health := f.decide().Progress.Health.Candidate; health.Ready != 2 {
		t.Errorf("once it has stayed down: %+v", health)
	}
}

func TestAStepDoesNotEndOnAPodThatHasYetToServe(t *testing.T) {
	f := newFleet(t, 1)
	f.input.Desired, f.input.Gate = "b", &refit.GateReference{Name: "gate"}
	f.restart(0, false)
	f.decide()
	f.hear(refit.ActionAllow, 1)
	f.decide()
	f.restart(0, true)
	f.set(0, corev1.PodReady, false)

	progress := f.decide().Progress
	if health := progress.Health.Candidate; health.Pods != 1 || health.Ready != 0 {
		t.Fatalf("with only the changed container ready: %+v", health)
	}
	if since := progress.Candidates[0].UnreadySince; !since.IsZero() {
		t.Errorf("the candidate is blamed since %v", since)
	}
	f.cluster.Now = f.cluster.Now.Add(assess.WorkedFor)
	if health := f.decide().Progress.Health.Candidate; health.Ready != 1 {
		t.Errorf("once it has stayed down: %+v", health)
	}
}

func TestARunWithNoPodsSaysWhatEndsItsWait(t *testing.T) {
	f := gatedFleet(t, "run")
	f.input.Pods = nil
	f.hear(refit.ActionAllow, 1)
	if message := SummaryOf(f.decide().Status).Message; !strings.Contains(message, "no pods to try it on") {
		t.Errorf("got %q", message)
	}
}

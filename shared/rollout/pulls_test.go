package rollout

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/preflight"
	"refit.dev/shared/rollout/plan"
)

type pulledImagePerRevision struct{ imagePerRevision }

func (pulledImagePerRevision) Pulls(_ PodInfo, revision string) ([]preflight.Image, []corev1.LocalObjectReference) {
	return []preflight.Image{{Name: revision}}, nil
}

// prePulling has a pod on each of more nodes than may pull at once.
func prePulling(t *testing.T) *fleet {
	f := newFleet(t, plan.MaxNodePulls+3)
	for i := range f.input.Pods {
		f.pod(i).Spec.NodeName = fmt.Sprint("node-", i)
	}
	f.input.Changes, f.input.Desired, f.input.Limits.PrePull = pulledImagePerRevision{}, "b", true
	f.cluster.Platform, f.cluster.Pulls = func(string) string { return "linux" }, map[string]preflight.Result{}
	return f
}

// pulls gives every request that a reconcile makes this result, and returns the decision.
func (f *fleet) pulls(want int, result preflight.Result) Decision {
	f.t.Helper()
	decision, err := Decide(&WorkingSet{}, f.input, f.cluster)
	if err != nil || len(decision.Pulls) != want {
		f.t.Fatalf("got %d pulls and %v, want %d", len(decision.Pulls), err, want)
	}
	for name := range decision.Pulls {
		f.cluster.Pulls[name] = result
	}
	return decision
}

func TestNodesPullAheadAFewAtATime(t *testing.T) {
	f := prePulling(t)
	begun := f.pulls(plan.MaxNodePulls, preflight.Result{})
	again := f.pulls(plan.MaxNodePulls, preflight.Result{State: preflight.Passed})
	if len(again.Writes) > 0 ||
		!slices.Equal(slices.Sorted(maps.Keys(begun.Pulls)), slices.Sorted(maps.Keys(again.Pulls))) {
		t.Errorf("while the pulls ran, got %+v", again)
	}
	if writes := f.pulls(3, preflight.Result{State: preflight.Passed}).Writes; len(writes) != 1 {
		t.Errorf("got %d writes; the first pod need not wait for the last nodes", len(writes))
	}
	f.pulls(0, preflight.Result{})

	// Later on, only the pod whose turn it is needs its image tried again.
	for name := range f.cluster.Pulls {
		f.cluster.Pulls[name] = preflight.Result{State: preflight.Lapsed}
	}
	f.pulls(1, preflight.Result{})
}

func TestAFailingPullDoesNotSpreadToEveryNode(t *testing.T) {
	f := prePulling(t)
	failed := preflight.Result{State: preflight.Failed, Message: "no such image"}
	f.pulls(plan.MaxNodePulls, failed)
	decision := f.pulls(plan.MaxNodePulls, failed)
	if SummaryOf(decision.Status).Reason != "ImagePullFailed" || len(decision.Writes) > 0 {
		t.Errorf("got %+v", decision)
	}
}

func TestNodesBehindThePartitionDoNotPull(t *testing.T) {
	f := prePulling(t)
	f.input.Limits.Partition = len(f.input.Pods) - 2
	f.pulls(2, preflight.Result{})
}

package strategy

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/budget"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout/assess"
	"refit.dev/shared/rollout/plan"
	"refit.dev/shared/rollout/revisions"
	"refit.dev/shared/rollout/snapshot"
)

func secondsAgo(seconds int64) metav1.Time { return metav1.NewTime(time.Unix(5000-seconds, 0)) }

type imageChanges struct{ snapshot.Changes }

func (imageChanges) Obstacle(snapshot.PodInfo, string) string { return "" }

func (imageChanges) Change(_ snapshot.PodInfo, revision string, _ time.Time) (podupdate.Change, error) {
	return podupdate.Change{Images: map[string]string{"app": revision}}, nil
}

type edit func(*assess.Rollout, *assess.Pod)

// newRollout returns a rollout from revision a to b, with one pod that serves on a and has the readiness gate.
func newRollout(edits []edit) assess.Rollout {
	object := &corev1.Pod{}
	object.Name = "pod"
	object.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: podupdate.ReadinessGate}}
	pod := &assess.Pod{
		PodInfo:         snapshot.PodInfo{Pod: object, Revision: "a"},
		ParsedPod:       &snapshot.ParsedPod{},
		PlannedRevision: "a",
		State:           assess.Reliable,
	}
	rollout := assess.Rollout{
		Input:   snapshot.Input{Changes: imageChanges{}, Limits: snapshot.Limits{Grace: 10 * time.Second}},
		Cluster: snapshot.Cluster{Now: secondsAgo(0).Time},
		Goal:    revisions.Goal{Stable: "a", Candidate: "b"},
		Pods:    []*assess.Pod{pod},
	}
	for _, edit := range edits {
		edit(&rollout, pod)
	}
	return rollout
}

func drains(rollout *assess.Rollout, _ *assess.Pod) { rollout.Input.Limits.Drain = true }

func hookMarks(rollout *assess.Rollout, pod *assess.Pod) {
	rollout.Input.Limits.Hook = &refit.LifecycleHook{FinalizersHandler: []string{"balancer"}}
	pod.Pod.Finalizers = []string{"balancer"}
}

// covered puts the pod under a PodDisruptionBudget with these reservations.
func covered(reservations map[string]metav1.Time) edit {
	return func(_ *assess.Rollout, pod *assess.Pod) {
		status := policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: 1, DisruptedPods: reservations}
		pod.Budgets = budget.NewIndex([]policyv1.PodDisruptionBudget{{Status: status}})[""]
	}
}

// write is what matters of a PodWrite.
type write struct {
	wait             podupdate.Wait
	revision, image  string
	dryRun, reserves bool
}

func expectWrites(t *testing.T, actions Actions, err error, want []write) {
	t.Helper()
	var got []write
	for _, w := range actions.Writes {
		got = append(got, write{
			wait:     w.Write.Record.Wait(),
			revision: w.Write.Record.Revision,
			image:    w.Write.Change.Images["app"],
			dryRun:   w.DryRun != nil,
			reserves: len(w.Reserve) > 0,
		})
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestFirstWriteOfAnUpdate(t *testing.T) {
	noReadinessGate := func(_ *assess.Rollout, pod *assess.Pod) { pod.Pod.Spec.ReadinessGates = nil }
	rejected := func(rollout *assess.Rollout, pod *assess.Pod) {
		rollout.Goal = revisions.Goal{Stable: "a", Withdrawn: []string{"b"}}
		pod.Revision, pod.PlannedRevision = "b", "b"
		pod.Withdrawn = true
		pod.State = assess.TakenDown
	}
	for name, c := range map[string]struct {
		edits []edit
		want  write
	}{
		"patches the image":      {nil, write{revision: "b", image: "b"}},
		"reserves a covered pod": {[]edit{covered(nil)}, write{revision: "b", image: "b", reserves: true}},
		"drains first": {
			[]edit{drains},
			write{wait: podupdate.DrainingForUpdate, revision: "b", dryRun: true},
		},
		"drains only with a readiness gate": {[]edit{drains, noReadinessGate}, write{revision: "b", image: "b"}},
		"waits for the hook before the drain": {
			[]edit{drains, hookMarks},
			write{wait: podupdate.WaitingForHook, revision: "b", dryRun: true},
		},
		"rolls a broken pod back with no hook or reservation": {
			[]edit{rejected, hookMarks, covered(nil)},
			write{revision: "a", image: "a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			rollout := newRollout(c.edits)
			pod := rollout.Pods[0]
			next := plan.Plan{Moves: []plan.Move{{Pod: pod, Disrupts: pod.Available()}}}
			actions, err := InPlace(rollout, next, refit.RolloutStatus{StartedAt: new(secondsAgo(0))}, Actions{})
			expectWrites(t, actions, err, []write{c.want})
		})
	}
}

func TestContinueDrains(t *testing.T) {
	drainedFor := func(seconds int64) edit {
		return func(_ *assess.Rollout, pod *assess.Pod) {
			since := secondsAgo(seconds)
			pod.Record = podupdate.Record{Revision: "b", From: "a", At: since, Draining: true, ClosesReadinessGate: true}
			pod.Pod.Status.Conditions = []corev1.PodCondition{
				{Type: podupdate.ReadinessGate, Status: corev1.ConditionFalse},
				{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: since},
			}
		}
	}
	preparing := func(_ *assess.Rollout, pod *assess.Pod) { pod.Record.Preparing = true }
	paused := func(rollout *assess.Rollout, _ *assess.Pod) { rollout.Input.Limits.Paused = true }
	newCandidate := func(rollout *assess.Rollout, _ *assess.Pod) { rollout.Goal.Candidate = "c" }
	patched, cancelled := []write{{revision: "b", image: "b"}}, []write{{revision: "a"}}
	for name, c := range map[string]struct {
		edits []edit
		want  []write
	}{
		"waits out the grace period":    {[]edit{drainedFor(10)}, nil},
		"then patches":                  {[]edit{drainedFor(11)}, patched},
		"a pause cancels":               {[]edit{drainedFor(11), paused}, cancelled},
		"a new candidate cancels":       {[]edit{drainedFor(11), newCandidate}, cancelled},
		"waits for the hook":            {[]edit{drainedFor(11), preparing, hookMarks}, nil},
		"cancels if the hook times out": {[]edit{drainedFor(600), preparing, hookMarks}, cancelled},
	} {
		t.Run(name, func(t *testing.T) {
			actions, err := ContinueDrains(newRollout(c.edits))
			expectWrites(t, actions, err, c.want)
		})
	}
}

func TestKeepReservations(t *testing.T) {
	for name, c := range map[string]struct {
		// The ages, in seconds, of the reservation in the pod's record and in its PodDisruptionBudget.
		recorded, stored int64
		draining         bool
		want             string
	}{
		"removes its own once the pod serves": {recorded: 5, stored: 5, want: "1 removed, 0 renewed"},
		"leaves someone else's":               {recorded: 5, stored: 4, want: "0 removed, 0 renewed"},
		"keeps a recent one during a drain":   {recorded: 59, stored: 59, draining: true, want: "0 removed, 0 renewed"},
		"renews an old one during a drain":    {recorded: 60, stored: 60, draining: true, want: "0 removed, 1 renewed"},
	} {
		t.Run(name, func(t *testing.T) {
			rollout := newRollout([]edit{covered(map[string]metav1.Time{"pod": secondsAgo(c.stored)})})
			pod := rollout.Pods[0]
			pod.Record = podupdate.Record{ReservedAt: new(secondsAgo(c.recorded)), Draining: c.draining}
			if c.draining {
				pod.State = assess.TakenDown
			}
			kept := KeepReservations(rollout, Actions{})
			if got := fmt.Sprintf("%d removed, %d renewed", len(kept.Ended), len(kept.Renewals)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

package steering

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestACommandActsOnlyOnTheRunThatItNames(t *testing.T) {
	commands := CommandsIn(map[string]string{
		refit.AbortAnnotation:   "run-1",
		refit.PromoteAnnotation: "run-2",
		refit.RetryAnnotation:   "run-3",
		refit.ApproveAnnotation: Approval("run-4", 2),
	})
	if !commands.Aborts("run-1") || !commands.Promotes("run-2") || !commands.Retries("run-3") {
		t.Errorf("%+v misses the runs that it names", commands)
	}
	if step := commands.ApprovedStep("run-4"); step != 2 {
		t.Errorf("step %d is approved, want 2", step)
	}
	const later = "run-5"
	if commands.Aborts(later) || commands.Promotes(later) || commands.Retries(later) || commands.ApprovedStep(later) > 0 {
		t.Errorf("%+v acts on a later run", commands)
	}
}

func TestAnAbortWinsOverAPromotion(t *testing.T) {
	if (Commands{Abort: "run", Promote: "run"}).Promotes("run") {
		t.Error("an aborted run is promoted")
	}
}

func TestAMalformedApprovalApprovesNothing(t *testing.T) {
	for _, value := range []string{"run", "run/", "run/all", "run/-1", "run/99999999999"} {
		if step := CommandsIn(map[string]string{refit.ApproveAnnotation: value}).ApprovedStep("run"); step != 0 {
			t.Errorf("%q approves step %d", value, step)
		}
	}
}

func TestPauseMessage(t *testing.T) {
	frozen := metav1.ObjectMeta{Annotations: map[string]string{refit.FrozenAnnotation: "an incident"}}
	paused := metav1.ObjectMeta{Annotations: map[string]string{refit.PausedAnnotation: "true"}}
	resumed := metav1.ObjectMeta{Annotations: map[string]string{refit.PausedAnnotation: "false"}}
	deleted := metav1.ObjectMeta{Annotations: paused.Annotations, DeletionTimestamp: new(metav1.Unix(1, 0))}
	for name, c := range map[string]struct {
		namespace, rollout metav1.ObjectMeta
		mentions           string
	}{
		"paused":                    {rollout: paused, mentions: refit.PausedAnnotation},
		"resumed":                   {rollout: resumed},
		"a freeze gives its reason": {namespace: frozen, rollout: paused, mentions: "an incident"},
		"a deletion goes on":        {namespace: frozen, rollout: deleted},
	} {
		got := pauseMessage(&c.namespace, &c.rollout)
		if (got == "") != (c.mentions == "") || !strings.Contains(got, c.mentions) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

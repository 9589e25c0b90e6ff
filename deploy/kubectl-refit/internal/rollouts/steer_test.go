package rollouts

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func rolledBack(status refit.RolloutStatus) client.Object {
	status.Phase, status.StableRevision = refit.PhaseRolledBack, "a"
	return &refit.InPlaceRollout{Status: refit.InPlaceRolloutStatus{RolloutStatus: status}}
}

func undoneCanary(stalledReason string) client.Object {
	return &flagger.Canary{Status: flagger.CanaryStatus{
		Phase:            flagger.Failed,
		LastPromotedSpec: "a",
		LastAppliedSpec:  "b",
		Run:              &flagger.Run{Name: "web-2", Outcome: flagger.OutcomeRejected, Reason: flagger.ReasonUndone},
		Conditions: []flagger.Condition{
			{Type: refit.ConditionStalled, Status: metav1.ConditionTrue, Reason: stalledReason},
		},
	}}
}

func TestAJobThatRetriesIsNotToldOfTheFailureBefore(t *testing.T) {
	rejection := &refit.Run{Name: "web-2", Revision: "b", Verdict: &refit.Verdict{Action: refit.ActionRollBack}}
	for name, c := range map[string]struct {
		object client.Object
		value  string
		state  State
	}{
		"rejected": {
			rolledBack(refit.RolloutStatus{CandidateRevision: "b", Run: rejection}), "web-2", Working,
		},
		"undone": {
			rolledBack(refit.RolloutStatus{UndoneRevision: "b", Undo: &refit.UndoAnswer{Request: "b/a/1"}}), "b/a/1", Working,
		},
		"a Canary":                   {undoneCanary(flagger.ReasonUndone), "web-2", Working},
		"a Canary that cannot start": {undoneCanary("MetricTemplateNotFound"), "web-2", Stopped},
	} {
		c.object.SetAnnotations(map[string]string{refit.RetryAnnotation: "web-1"})
		before := viewOf(c.object)
		order, err := Retry(before)
		c.object.SetAnnotations(map[string]string{order.Key: order.Value})
		if after := viewOf(
			c.object,
		); before.State != Stopped || err != nil || order.Value != c.value ||
			after.State != c.state {
			t.Errorf("%s: it was %s, and after %v (%v) it is %s", name, before.State, order, err, after.State)
		}
	}
}

func TestWhatWasUndoneCannotBePromoted(t *testing.T) {
	for _, object := range []client.Object{undoneCanary(""), rolledBack(refit.RolloutStatus{UndoneRevision: "b"})} {
		if order, err := Promote(viewOf(object)); err == nil || !strings.Contains(err.Error(), "retry it first") {
			t.Errorf("%T: got %v and %v", object, order, err)
		}
	}
}

func TestResumeNamesWhatElseCanPause(t *testing.T) {
	const ofWorkload = "kubectl -n shop rollout resume deployment/web"
	for name, c := range map[string]struct {
		object client.Object
		want   string
	}{
		"a Deployment's": {inPlace("shop", "auto", "Deployment", "web"), ofWorkload},
		"a StatefulSet's": {
			inPlace("shop", "auto", "StatefulSet", "web"), `kubectl -n shop patch inplacerollout/auto --type=merge -p ` +
				`'{"spec":{"paused":false}}'`,
		},
		"a SidecarSet": {&kruise.SidecarSet{}, "spec.updateStrategy.paused"},
		"a Canary":     {&flagger.Canary{}, "spec.suspend"},
	} {
		_, err := Resume(viewOf(c.object))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "kubectl refit thaw") {
			t.Errorf("%s: got %v, want it to name %q and thaw", name, err, c.want)
		} else if c.want != ofWorkload && strings.Contains(err.Error(), "rollout resume") {
			t.Errorf("%s: only a Deployment can be resumed, but got %v", name, err)
		}
	}
}

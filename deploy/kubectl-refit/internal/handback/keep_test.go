package handback

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/workload"
)

func templateOf(image string) *corev1.PodTemplateSpec {
	return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}}}
}

// halfWay is a StatefulSet on its way from a to b, with no Gate.
func halfWay() *holdFacts {
	set := &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Template: *templateOf("b")}, ObjectMeta: metav1.ObjectMeta{
		Name: "web", Labels: map[string]string{refit.ManagedLabel: "web"},
		Annotations: map[string]string{refit.HoldAnnotation: hold.Hold{Stable: hold.Revision{Hash: "a"}}.String()},
	}}
	r := &refit.InPlaceRollout{
		Spec: refit.InPlaceRolloutSpec{TargetRef: refit.TargetReference{Kind: workload.StatefulSet, Name: "web"}},
	}
	r.Status.StableRevision, r.Status.CandidateRevision = "a", "b"
	return &holdFacts{workload: workload.Of(set), rollout: r, stable: templateOf("a")}
}

func TestKeep(t *testing.T) {
	type edit = func(*holdFacts)
	var (
		gated    = func(f *holdFacts) { f.rollout.Spec.GateRef = &refit.GateReference{} }
		promoted = func(f *holdFacts) { f.stable = templateOf("b") }
		reverted = func(f *holdFacts) { *f.workload.Template = *templateOf("a") }
		gone     = func(f *holdFacts) { f.rollout = nil }
		allowed  = func(f *holdFacts) { f.workload.GetAnnotations()[refit.AllowReplaceAnnotation] = "true" }
		unheld   = func(f *holdFacts) { f.workload.SetAnnotations(nil) }
		baseless = func(f *holdFacts) { f.stable = nil }
		undone   = func(f *holdFacts) { f.rollout.Status.CandidateRevision, f.rollout.Status.UndoneRevision = "", "b" }
		asked    = func(f *holdFacts) { f.rollout.Annotations = map[string]string{refit.UndoAnnotation: "b/a/1"} }
		answered = func(f *holdFacts) { f.rollout.Status.Undo = &refit.UndoAnswer{Request: "b/a/1"} }
		rejected = func(f *holdFacts) {
			f.rollout.Status.Run = &refit.Run{Revision: "b", Verdict: &refit.Verdict{Action: refit.ActionRollBack}}
		}
		serving = func(f *holdFacts) { f.canary = &flagger.Canary{Status: flagger.CanaryStatus{CanaryWeight: 10}} }
	)
	for name, c := range map[string]struct {
		edits []edit
		cause string
	}{
		"with no Gate":                         {nil, ""},
		"not held":                             {[]edit{gated, unheld}, ""},
		"a Gate has yet to see the template":   {[]edit{gated}, "has not passed"},
		"it has passed it":                     {[]edit{gated, promoted}, ""},
		"rejected, and the Gate removed":       {[]edit{rejected}, "rejected revision b"},
		"rejected and reverted":                {[]edit{rejected, reverted}, ""},
		"rejected, but the user says so":       {[]edit{rejected, allowed}, ""},
		"undone":                               {[]edit{undone}, "b was undone"},
		"an undo that no service could answer": {[]edit{asked}, "undo revision b"},
		"an undo that was retried":             {[]edit{asked, answered}, ""},
		"the rollout has gone":                 {[]edit{gone}, "has gone"},
		"and the template is reverted":         {[]edit{gone, reverted}, ""},
		"and nothing says what was stable":     {[]edit{gone, baseless}, "has gone"},
		"a Canary's target with traffic":       {[]edit{serving}, "have traffic"},
	} {
		facts := halfWay()
		for _, edit := range c.edits {
			edit(facts)
		}
		if got := facts.keepMessage(); (got == "") != (c.cause == "") || !strings.Contains(got, c.cause) {
			t.Errorf("%s: got %q, want %q", name, got, c.cause)
		}
	}
}

package update

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/rollout"
	"refit.dev/shared/templatediff"
	"refit.dev/shared/workload"
)

type edit = func(*snapshot, *rollout.Decision)

// heldForB is a gated Deployment that is held on its way from revision a to b, with one pod on a.
func heldForB(edits ...edit) (snapshot, rollout.Decision) {
	templates := map[string]*corev1.PodTemplateSpec{}
	for _, name := range []string{"a", "b"} {
		templates[name] = &corev1.PodTemplateSpec{
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: name}}},
		}
	}
	object := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: *templates["b"].DeepCopy()}}
	object.Annotations = map[string]string{refit.HoldAnnotation: hold.Hold{}.String()}
	s := snapshot{
		rollout:   &refit.InPlaceRollout{Spec: refit.InPlaceRolloutSpec{GateRef: &refit.GateReference{}}},
		workload:  target.State{Workload: workload.Of(object), Pods: []target.Pod{{Pod: &corev1.Pod{}}}},
		desired:   "b",
		base:      "a",
		revisions: []string{"a"},
		template:  func(name string) *corev1.PodTemplateSpec { return templates[name] },
	}
	s.rollout.Status.StableRevision = "a"
	var decision rollout.Decision
	for _, edit := range edits {
		edit(&s, &decision)
	}
	decision.Status = s.rollout.Status.RolloutStatus
	return s, decision
}

func unheld(s *snapshot, _ *rollout.Decision)             { s.workload.SetAnnotations(nil) }
func ungated(s *snapshot, _ *rollout.Decision)            { s.rollout.Spec.GateRef = nil }
func promoted(s *snapshot, _ *rollout.Decision)           { s.rollout.Status.StableRevision = "b" }
func settled(_ *snapshot, d *rollout.Decision)            { d.PodsSettled = true }
func updated(s *snapshot, _ *rollout.Decision)            { s.revisions = []string{"b"} }
func controllerCaughtUp(s *snapshot, _ *rollout.Decision) { s.workload.ControllerCaughtUp = true }
func deleted(s *snapshot, _ *rollout.Decision)            { s.rollout.DeletionTimestamp = &metav1.Time{} }
func wasRejected(s *snapshot, _ *rollout.Decision) {
	s.rollout.Status.RejectedRevisions = []string{"b"}
}
func wasStable(s *snapshot, _ *rollout.Decision) { s.rollout.Status.PreviousRevision = "b" }

func TestAHoldIsLiftedOnlyForAPromotedTemplate(t *testing.T) {
	draining := func(_ *snapshot, d *rollout.Decision) { d.Draining = true }
	split := func(s *snapshot, _ *rollout.Decision) { s.base, s.workload.Replacing = "", true }
	for name, c := range map[string]struct {
		edits []edit
		want  action
	}{
		"being judged":                             {nil, applyPlan},
		"judged with every pod on the candidate":   {[]edit{updated, controllerCaughtUp}, applyPlan},
		"rejected, with every pod back":            {[]edit{settled, controllerCaughtUp}, applyPlan},
		"promoted, with a pod to go":               {[]edit{promoted}, applyPlan},
		"done, and its controller has not seen so": {[]edit{promoted, updated, settled}, finish},
		"done":                           {[]edit{promoted, updated, settled, controllerCaughtUp}, liftHold},
		"not held":                       {[]edit{unheld}, cleanUp},
		"deleted while a pod is drained": {[]edit{deleted, ungated, draining}, applyPlan},
		"deleted with no Gate":           {[]edit{deleted, ungated}, liftHold},
		"deleted before promotion":       {[]edit{deleted, settled}, keepOffPods},
		"the same, with a second ReplicaSet left": {[]edit{deleted, settled, split}, applyPlan},
		"deleted at rest":                         {[]edit{deleted, unheld}, handBack},
	} {
		if s, decision := heldForB(c.edits...); s.next(decision) != c.want {
			t.Errorf("%s: got action %d, want %d", name, s.next(decision), c.want)
		}
	}
}

func TestWhichTemplatesSkipTheGate(t *testing.T) {
	restarted := func(s *snapshot, _ *rollout.Decision) {
		s.desired, s.workload.Template.Annotations = "restarted", map[string]string{templatediff.RestartedAtAnnotation: "now"}
	}
	for name, c := range map[string]struct {
		edits                  []edit
		stableWithoutRun, hold bool
	}{
		"a new one":                                 {nil, false, false},
		"the previous stable one":                   {[]edit{wasStable}, true, false},
		"the same, with a restart's annotation":     {[]edit{wasStable, restarted}, true, false},
		"a restart of the stable one":               {[]edit{promoted, wasStable, restarted}, false, false},
		"the previous one, rejected since":          {[]edit{wasStable, wasRejected}, false, false},
		"one that every pod runs, outside a hold":   {[]edit{unheld, updated}, true, false},
		"one that some pod lacks, outside a hold":   {[]edit{unheld}, true, true},
		"a rejected one that has reached every pod": {[]edit{unheld, updated, wasRejected}, true, true},
	} {
		if s, _ := heldForB(c.edits...); s.needsHold() != c.hold || (!c.hold && s.stableWithoutRun() != c.stableWithoutRun) {
			t.Errorf("%s: stable without a run is %v, and needing a hold %v", name, s.stableWithoutRun(), s.needsHold())
		}
	}
}

func TestARevisionThatNeverServedIsNoPlaceToGoBackTo(t *testing.T) {
	s, decision := heldForB(func(s *snapshot, _ *rollout.Decision) { s.rollout.Status.UntriedRevision = "a" })
	decision.Status.StableRevision, decision.Status.PreviousRevision = "b", "a"
	if status := s.status(decision); status.PreviousRevision != "" || status.UntriedRevision != "b" {
		t.Errorf("got %+v", status)
	}
}

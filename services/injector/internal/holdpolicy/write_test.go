package holdpolicy

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/templatediff"
	"refit.dev/shared/workload"
)

type change func(*appsv1.Deployment)

func deployment(changes ...change) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
		Generation: 7, Labels: map[string]string{refit.ManagedLabel: "web"}, Annotations: map[string]string{},
	}}
	d.Spec.Replicas, d.Spec.Template.Spec.Containers = new(int32(3)), []corev1.Container{{Name: "app", Image: "app:1"}}
	for _, apply := range changes {
		apply(d)
	}
	return d
}

func image(d *appsv1.Deployment)      { d.Spec.Template.Spec.Containers[0].Image = "app:2" }
func args(d *appsv1.Deployment)       { d.Spec.Template.Spec.Containers[0].Args = []string{"-v"} }
func paused(d *appsv1.Deployment)     { d.Spec.Paused = true }
func single(d *appsv1.Deployment)     { *d.Spec.Replicas = 1 }
func allowed(d *appsv1.Deployment)    { d.Annotations[refit.AllowReplaceAnnotation] = "true" }
func unlabelled(d *appsv1.Deployment) { d.Labels = nil }
func held(d *appsv1.Deployment)       { d.Annotations[refit.HoldAnnotation] = hold.Hold{}.String() }

func rejected(d *appsv1.Deployment) {
	d.Annotations[refit.HoldAnnotation] = hold.Hold{Failure: "no"}.String()
}

func heldByPausing(record string) change {
	return func(d *appsv1.Deployment) { d.Spec.Paused, d.Annotations[refit.HoldAnnotation] = true, record }
}

func writeOf(t *testing.T, old, next client.Object) Write {
	t.Helper()
	before, oldErr := json.Marshal(old)
	after, nextErr := json.Marshal(next)
	write := Write{Old: workload.Of(old), Next: workload.Of(next)}
	if err := errors.Join(oldErr, nextErr, write.Compare(before, after, templatediff.AnnotationRules{})); err != nil {
		t.Fatal(err)
	}
	return write
}

func state(d *appsv1.Deployment) string {
	return fmt.Sprintf(
		"paused=%v label=%s hold=%s",
		d.Spec.Paused,
		d.Labels[refit.ManagedLabel],
		d.Annotations[refit.HoldAnnotation],
	)
}

const (
	free      = "paused=false label=web hold="
	newlyHeld = `paused=false label=web hold={"v":2,"after":7}`
	stillHeld = `paused=false label=web hold={"v":2}`
)

func TestUpdate(t *testing.T) {
	for name, c := range map[string]struct {
		old, next  *appsv1.Deployment
		policy     refit.UpdatePolicy
		want, says string
	}{
		"no template change": {old: deployment(), next: deployment(single), want: free},
		"a new image":        {old: deployment(), next: deployment(image), want: newlyHeld},
		"new arguments":      {old: deployment(), next: deployment(args), want: newlyHeld},
		"one replica":        {old: deployment(single), next: deployment(single, image), want: newlyHeld},
		"not labelled yet":   {old: deployment(unlabelled), next: deployment(unlabelled, image), want: newlyHeld},
		"under the user's pause": {
			old: deployment(paused), next: deployment(paused, image),
			want: `paused=true label=web hold={"v":2,"after":7}`,
		},
		"a write that drops it":    {old: deployment(held, image), next: deployment(image, unlabelled), want: stillHeld},
		"a record copied back":     {old: deployment(), next: deployment(rejected), want: free},
		"a fix clears the failure": {old: deployment(rejected, image), next: deployment(rejected, args), want: newlyHeld},
		"a scale keeps the failure": {
			old: deployment(rejected), next: deployment(single),
			want: `paused=false label=web hold={"v":2,"failure":"no"}`,
		},
		"allow-replace ends nothing": {
			old: deployment(held, image), next: deployment(held, image, allowed), want: stillHeld, says: "no effect",
		},
		"InPlaceOnly": {
			old: deployment(), next: deployment(args), policy: refit.InPlaceOnly, want: "refused",
			says: "containers[0].args",
		},
		"InPlaceOnly, one replica": {
			old: deployment(single), next: deployment(single, image), policy: refit.InPlaceOnly, want: "refused",
			says: "no pod to be down",
		},
		"a version 1 hold": {
			old: deployment(heldByPausing("{}")), next: deployment(heldByPausing("{}")), want: stillHeld,
		},
		"one over the user's pause": {
			old: deployment(heldByPausing(`{"paused":true}`)), next: deployment(paused),
			want: `paused=true label=web hold={"v":2}`,
		},
	} {
		rollout := &refit.InPlaceRollout{
			ObjectMeta: metav1.ObjectMeta{Name: "web"},
			Spec:       refit.InPlaceRolloutSpec{Policy: c.policy},
		}
		outcome := Update(writeOf(t, c.old, c.next), rollout)
		got := state(c.next)
		if outcome.Refusal != "" {
			got = "refused"
		}
		if got != c.want || !strings.Contains(fmt.Sprint(outcome.Refusal, outcome.Warnings), c.says) {
			t.Errorf("%s: got %s, %+v", name, got, outcome)
		}
	}
}

func TestOnlyRefitsOwnPauseEndsWithTheNextTemplate(t *testing.T) {
	marked := func(d *appsv1.Deployment) { d.Annotations[refit.PausedByRefitAnnotation] = pausedBecause }
	for name, c := range map[string]struct {
		answer         func(Write) Outcome
		old, next      *appsv1.Deployment
		paused, marked bool
	}{
		"Refit pauses it":           {ByUpdater, deployment(held), deployment(held, unlabelled), true, true},
		"the user had paused it":    {ByUpdater, deployment(held, paused), deployment(held, paused, unlabelled), true, false},
		"it is scaled":              {Unmanaged, deployment(paused, marked), deployment(paused, marked, single), true, true},
		"it gets a fix":             {Unmanaged, deployment(paused, marked), deployment(paused, marked, image), false, false},
		"a new rollout holds it":    {ByUpdater, deployment(paused, marked), deployment(paused, marked, held), false, false},
		"the user resumes it":       {Unmanaged, deployment(paused, marked), deployment(marked), false, false},
		"a fix in the user's pause": {Unmanaged, deployment(paused), deployment(paused, image), true, false},
	} {
		c.answer(writeOf(t, c.old, c.next))
		if c.next.Spec.Paused != c.paused ||
			metav1.HasAnnotation(c.next.ObjectMeta, refit.PausedByRefitAnnotation) != c.marked {
			t.Errorf("%s: got %s, with %v", name, state(c.next), c.next.Annotations)
		}
	}
}

func TestADeploymentThatLosesItsRolloutShipsNothingHeld(t *testing.T) {
	for name, c := range map[string]struct {
		answer    func(Write) Outcome
		old, next *appsv1.Deployment
		want      string
	}{
		"released":                 {ByUpdater, deployment(held), deployment(), free},
		"abandoned by the updater": {ByUpdater, deployment(held), deployment(held, unlabelled), "paused=true label= hold="},
		"its rollout vanished":     {WithoutRollout, deployment(held), deployment(held), "paused=true label= hold="},
		"and it gets a fix":        {WithoutRollout, deployment(held), deployment(held, image), "paused=false label= hold="},
		"and the user allows it": {
			WithoutRollout, deployment(held), deployment(held, allowed), "paused=false label= hold=",
		},
	} {
		c.answer(writeOf(t, c.old, c.next))
		if state(c.next) != c.want {
			t.Errorf("%s: got %s", name, state(c.next))
		}
	}
}

func TestACopyOfAHeldWorkloadIsNotHeld(t *testing.T) {
	for _, restored := range []*appsv1.Deployment{deployment(rejected), deployment(heldByPausing("{}"))} {
		Create(workload.Of(restored), nil)
		if state(restored) != free {
			t.Errorf("got %s", state(restored))
		}
	}
}

func TestAChangeToAnUnknownFieldIsRefused(t *testing.T) {
	encode := func(future string) []byte {
		return fmt.Appendf(nil, `{"spec":{"template":{"spec":{"containers":[{"name":"app","future":%q}]}}}}`, future)
	}
	for future, want := range map[string]string{"a": "", "b": "does not know spec.template.spec.containers[0].future"} {
		write := Write{Old: workload.Of(deployment()), Next: workload.Of(deployment(image))}
		err := write.Compare(encode("a"), encode(future), templatediff.AnnotationRules{})
		got := Update(write, &refit.InPlaceRollout{}).Refusal
		if err != nil || (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("with the field set to %s: got %q, %v", future, got, err)
		}
	}
}

// A manifest from a backup can have a hold that `kubectl refit release` moved into the spec.
func TestAWorkloadThatIsCreatedWithAHoldInItsSpecLosesAllOfIt(t *testing.T) {
	object := &appsv1.Deployment{}
	object.Annotations = map[string]string{refit.HoldAnnotation: hold.Hold{}.String()}
	hold.MoveIntoSpec(object)
	got := fmt.Sprint(Create(workload.Of(object), nil).Patch)
	if want := "[{add /spec/paused false} {remove /metadata/annotations/refit.dev~1hold <nil>}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

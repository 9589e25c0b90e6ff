package deployment

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

func template(image string) *corev1.PodTemplateSpec {
	return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}}}
}

// running is a Deployment of image "new". Each of sizes gives an image a ReplicaSet with that many pods.
func running(sizes map[string]int32) Deployment {
	d := Deployment{Object: &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: *template("new")}}}
	for image, size := range sizes {
		d.add(image, image, size)
	}
	return d
}

func (d *Deployment) add(name, image string, size int32) {
	replicaSet := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: name,
			UID:  types.UID(name),
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: &size, Template: *template(image)},
	}
	d.ReplicaSets = append(d.ReplicaSets, replicaSet)
	for i := range size {
		d.Pods = append(d.Pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			UID: types.UID(
				fmt.Sprint(name, i),
			),
			OwnerReferences: []metav1.OwnerReference{{UID: replicaSet.UID, Controller: new(true)}},
		}})
	}
}

func plan(replacing rollout.Replacing) target.Plan {
	return target.Plan{
		Stable: target.Revision{
			Name:     "old",
			Template: template("old"),
		},
		Desired:   target.Revision{Name: "new", Template: template("new")},
		Replacing: &replacing,
	}
}

func TestAReplicaSetShrinksOnlyOnceItsPodIsMarked(t *testing.T) {
	d := running(map[string]int32{"old": 3})
	leaving := func(drained bool) target.Plan {
		return plan(rollout.Replacing{Leaving: []rollout.Departure{{Pod: d.Pods[1], Drained: drained}}})
	}
	check := func(when string, sizing Sizing, want string) {
		t.Helper()
		if got := fmt.Sprintf("%v mark %d unmark %d", sizing.Sizes, len(sizing.Mark), len(sizing.Unmark)); got != want {
			t.Errorf("%s: got %s, want %s", when, got, want)
		}
	}
	check("draining", d.Size(leaving(false)), "map[old:3] mark 0 unmark 0")
	check("drained", d.Size(leaving(true)), "map[old:3] mark 1 unmark 0")
	d.Pods[1].Annotations = map[string]string{corev1.PodDeletionCost: lowestCost()}
	check("marked", d.Size(leaving(true)), "map[old:2] mark 0 unmark 0")
	check("called off", d.Size(plan(rollout.Replacing{})), "map[old:3] mark 0 unmark 1")
}

func TestAReplicaSetShrinksOnlyOnceItsControllerHasSeenTheDrain(t *testing.T) {
	d := running(map[string]int32{"old": 3})
	for _, pod := range d.Pods[1:] {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	d.Pods[0].Annotations = map[string]string{corev1.PodDeletionCost: lowestCost()}
	leaving := plan(rollout.Replacing{Leaving: []rollout.Departure{{Pod: d.Pods[0], Drained: true}}})
	for name, c := range map[string]struct {
		size, countedReady int32
		want               int
	}{
		"the controller counts the drained pod as ready": {3, 3, 3},
		"it has seen the drain":                          {3, 2, 2},
		"the ReplicaSet has shrunk already":              {2, 3, 2},
	} {
		d.ReplicaSets[0].Spec.Replicas, d.ReplicaSets[0].Status.ReadyReplicas = &c.size, c.countedReady
		if got := d.Size(leaving).Sizes["old"]; got != c.want {
			t.Errorf("%s: the size is %d, not %d", name, got, c.want)
		}
	}
}

func TestAReplicaSetLosesAPodBeforeItGainsOne(t *testing.T) {
	d := running(map[string]int32{"old": 3})
	d.Pods[0].Annotations = map[string]string{corev1.PodDeletionCost: lowestCost()}
	swap := plan(
		rollout.Replacing{Leaving: []rollout.Departure{{Pod: d.Pods[0], Drained: true}}, Add: map[string]int{"old": 1}},
	)
	if got := d.Size(swap).Sizes["old"]; got != 2 {
		t.Errorf("with the pod still there, the size is %d", got)
	}
	d.Pods[0].DeletionTimestamp = new(metav1.Now())
	if got := d.Size(swap).Sizes["old"]; got != 3 {
		t.Errorf("with the pod terminating, the size is %d", got)
	}
}

func TestNewPodsGoToTheReplicaSetOfTheirRevision(t *testing.T) {
	d := running(map[string]int32{"old": 2})
	d.add("empty-copy", "old", 0)
	sizing := d.Size(plan(rollout.Replacing{Add: map[string]int{"old": 1, "new": 2}}))
	if got := fmt.Sprint(sizing.Sizes, sizing.Create); got != "map[old:3] map[new:2]" {
		t.Errorf("got %s", got)
	}
}

func TestADeploymentIsNotReleasedWhileItsControllerWouldMovePods(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*Deployment)
		want bool
	}{
		"nothing is left":                         {func(*Deployment) {}, true},
		"an empty ReplicaSet of an old template":  {func(d *Deployment) { d.add("old", "old", 0) }, true},
		"an old one has pods":                     {func(d *Deployment) { d.add("old", "old", 1) }, false},
		"an empty one has the same template":      {func(d *Deployment) { d.add("duplicate", "new", 0) }, false},
		"the controller has not counted the pods": {func(d *Deployment) { d.Object.Status.Replicas = 2 }, false},
		"the mark is still on": {func(d *Deployment) {
			d.ReplicaSets[0].Spec.Template.Annotations = map[string]string{refit.RevisionAnnotation: "new"}
		}, false},
	} {
		d := running(map[string]int32{"new": 2})
		c.edit(&d)
		if d.State().ControllerCaughtUp != c.want {
			t.Errorf("%s: want acknowledged to be %v", name, c.want)
		}
	}
}

func TestAnExtraPodKeepsAReplacementGoing(t *testing.T) {
	for name, c := range map[string]struct {
		scaledFor string
		want      bool
	}{
		"an extra pod":              {"3", true},
		"a scale-down":              {"4", false},
		"an unannotated ReplicaSet": {"", false},
	} {
		d := running(map[string]int32{"old": 4})
		d.Object.Spec.Replicas = new(int32(3))
		d.ReplicaSets[0].Annotations = map[string]string{workload.DesiredReplicasAnnotation: c.scaledFor}
		if got := d.State().Replacing; got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

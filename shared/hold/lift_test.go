package hold

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestLiftLeavesEverythingElse(t *testing.T) {
	deployment := &appsv1.Deployment{ObjectMeta: with(Hold{After: 3}.String()), Spec: appsv1.DeploymentSpec{Paused: true}}
	deployment.Annotations["team"] = "shop"
	Lift(deployment)
	if Held(deployment) || !deployment.Spec.Paused || deployment.Annotations["team"] != "shop" {
		t.Errorf("got annotations %v and paused %v", deployment.Annotations, deployment.Spec.Paused)
	}
}

// `kubectl replace` drops the annotation and can keep the paused field that the hold set.
func TestLiftInWriteRestoresTheSpecFromTheStoredHold(t *testing.T) {
	stored := &appsv1.Deployment{ObjectMeta: with(Hold{}.String())}
	MoveIntoSpec(stored)
	next := &appsv1.Deployment{Spec: stored.Spec}
	LiftInWrite(stored, next)
	if next.Spec.Paused {
		t.Error("the Deployment is still paused")
	}
	if !Held(stored) || !stored.Spec.Paused {
		t.Error("the stored Deployment was changed")
	}
}

func TestEachMarkOnAReplicaSetIsFoundAndRemoved(t *testing.T) {
	for name, mark := range map[string]func(*appsv1.ReplicaSet){
		"the label":       func(r *appsv1.ReplicaSet) { r.Labels = map[string]string{refit.HeldLabel: "1"} },
		"the hold's copy": func(r *appsv1.ReplicaSet) { r.ObjectMeta = with(Hold{}.String()) },
		"the revision": func(r *appsv1.ReplicaSet) {
			r.Spec.Template.Annotations = map[string]string{refit.RevisionAnnotation: "web-1"}
		},
	} {
		replicaSet := &appsv1.ReplicaSet{}
		mark(replicaSet)
		if !ReplicaSetMarked(replicaSet) {
			t.Errorf("%s was not found", name)
		}
		UnmarkReplicaSet(replicaSet)
		if !equality.Semantic.DeepEqual(replicaSet, &appsv1.ReplicaSet{}) || ReplicaSetMarked(replicaSet) {
			t.Errorf("%s was not removed", name)
		}
	}
}

func TestALabelStaysWhileItsHoldMayStillBeStored(t *testing.T) {
	replicaSet := &metav1.ObjectMeta{Labels: map[string]string{refit.HeldLabel: "4"}}
	for generation, want := range map[int64]bool{4: false, 5: true} {
		if got := MayUnmark(replicaSet, &metav1.ObjectMeta{Generation: generation}); got != want {
			t.Errorf("at generation %d: got %v, want %v", generation, got, want)
		}
	}
}

func TestTheCopyOfAHoldThatTheCacheLacksIsNotLeftOver(t *testing.T) {
	revision := &metav1.ObjectMeta{Annotations: map[string]string{refit.HoldAnnotation: Hold{After: 4}.String()}}
	for generation, want := range map[int64]bool{4: false, 5: true} {
		if got := LeftOnRevision(revision, &metav1.ObjectMeta{Generation: generation}); got != want {
			t.Errorf("at generation %d: got %v, want %v", generation, got, want)
		}
	}
	if LeftOnRevision(&metav1.ObjectMeta{}, &metav1.ObjectMeta{Generation: 5}) {
		t.Error("a revision with no copy has one left over")
	}
}

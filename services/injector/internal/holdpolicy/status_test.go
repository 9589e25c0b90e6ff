package holdpolicy

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/workload"
)

func progressing(status corev1.ConditionStatus, reason string) change {
	return func(d *appsv1.Deployment) {
		d.Status.ObservedGeneration = d.Generation
		d.Status.Conditions = []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentProgressing, Status: status, Reason: reason},
		}
	}
}

func TestADeploymentsStatusTellsTheVerdict(t *testing.T) {
	complete, timedOut := progressing("True", "NewReplicaSetAvailable"), progressing("False", FailedReason)
	for name, c := range map[string]struct {
		old     *appsv1.Deployment
		written change
		want    string
	}{
		"judged, with every pod on the candidate": {deployment(held), complete, "6 True HeldByRefit"},
		"judged for longer than its own deadline": {deployment(held), timedOut, "6 True HeldByRefit"},
		"rejected":                         {deployment(rejected), complete, "7 False ProgressDeadlineExceeded"},
		"the next template, still failing": {deployment(held, timedOut), timedOut, "6 True HeldByRefit"},
		"released and complete":            {deployment(), complete, "7 True NewReplicaSetAvailable"},
		"released after a long hold":       {deployment(), timedOut, "7 True ReplicaSetUpdated"},
	} {
		next := deployment(c.written)
		Status(workload.Of(c.old), workload.Of(next), time.Now())
		condition := next.Status.Conditions[0]
		got := fmt.Sprintf("%d %s %s", next.Status.ObservedGeneration, condition.Status, condition.Reason)
		if got != c.want || len(next.Status.Conditions) != 1 {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

// A write that changed anything would wake the controller, which would write again, for ever.
func TestRewritingAHeldStatusChangesNothing(t *testing.T) {
	first, second := deployment(
		held,
		progressing("True", "ReplicaSetUpdated"),
	), deployment(
		held,
		progressing("False", FailedReason),
	)
	Status(workload.Of(deployment(held)), workload.Of(first), time.Unix(1, 0))
	Status(workload.Of(first), workload.Of(second), time.Unix(2, 0))
	if !equality.Semantic.DeepEqual(first.Status, second.Status) {
		t.Errorf("%+v became %+v", first.Status, second.Status)
	}
}

func TestASetReportsFailureOnlyWhenItsCountsCannotReadAsSuccess(t *testing.T) {
	for updated, want := range map[int32]string{0: "7 1", 1: "6 0", 3: "6 0"} {
		old := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{
			Generation: 7, Annotations: map[string]string{refit.HoldAnnotation: hold.Hold{Failure: "no"}.String()},
		}}
		next := old.DeepCopy()
		next.Status = appsv1.StatefulSetStatus{ObservedGeneration: 7, UpdateRevision: "new", UpdatedReplicas: updated}
		Status(workload.Of(old), workload.Of(next), time.Now())
		if got := fmt.Sprint(next.Status.ObservedGeneration, len(next.Status.Conditions)); got != want {
			t.Errorf("with %d updated pods: got generation and conditions %s, want %s", updated, got, want)
		}
	}
}

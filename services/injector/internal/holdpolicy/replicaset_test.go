package holdpolicy

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/workload"
)

// replicaSet was last scaled when its Deployment had desired replicas, and was labelled at some generation.
func replicaSet(replicas int32, desired, labelledAt string) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Replicas: &replicas}, ObjectMeta: metav1.ObjectMeta{
		Labels: map[string]string{
			refit.HeldLabel: labelledAt,
		},
		Annotations: map[string]string{workload.DesiredReplicasAnnotation: desired},
	}}
}

func TestOnlyRefitResizesAHeldDeploymentsReplicaSets(t *testing.T) {
	const unlabel = "[{remove /metadata/labels/refit.dev~1held <nil>}]"
	for name, c := range map[string]struct {
		old, next  *appsv1.ReplicaSet
		deployment *appsv1.Deployment
		want       string
	}{
		"a new one": {nil, replicaSet(1, "3", "6"), deployment(held), "[{add /spec/replicas 0}]"},
		"a step of a roll": {
			replicaSet(3, "3", "6"), replicaSet(2, "3", "6"), deployment(held), "[{add /spec/replicas 3}]",
		},
		"a scale-down": {
			replicaSet(3, "3", "6"), replicaSet(2, "2", "6"), deployment(held),
			"[{add /spec/replicas 3} {add /metadata/annotations/deployment.kubernetes.io~1desired-replicas 3}]",
		},
		"after the hold":                 {replicaSet(3, "3", "5"), replicaSet(2, "3", "5"), deployment(), unlabel},
		"just before the hold is stored": {replicaSet(3, "3", "7"), replicaSet(2, "3", "7"), deployment(), "[]"},
		"a late new one, after a pause":  {nil, replicaSet(1, "3", "5"), deployment(paused), "refused"},
		"a late step of a roll, after a pause": {
			replicaSet(0, "3", "5"), replicaSet(1, "3", "5"), deployment(paused), "refused",
		},
		"a paused Deployment that was scaled": {
			replicaSet(2, "2", "5"), replicaSet(3, "3", "5"), deployment(paused), unlabel,
		},
	} {
		outcome := ReplicaSet(c.old, c.next, c.deployment)
		got := fmt.Sprint(outcome.Patch)
		if outcome.Refusal != "" {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

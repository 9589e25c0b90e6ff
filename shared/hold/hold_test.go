package hold

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func with(record string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Annotations: map[string]string{refit.HoldAnnotation: record}}
}

func TestARecordOfFormatVersion1Opens(t *testing.T) {
	const stored = `{"partition":1,"after":4,"base":{"hash":"web-5d8","labels":{"app":"web"},` +
		`"containers":{"shop":{"image":"shop:1"}},"begun":true}}`
	set := &appsv1.StatefulSet{ObjectMeta: with(stored)}
	if record, held := Of(set); !held || !InSpec(set) || record.After != 4 || record.Stable.Hash != "web-5d8" {
		t.Errorf("got %+v", record)
	}
}

func TestADamagedRecordStillHolds(t *testing.T) {
	deployment := &appsv1.Deployment{ObjectMeta: with("{")}
	if _, held := Of(deployment); !held || InSpec(deployment) {
		t.Error("it should be held, with nothing to put back in its spec")
	}
}

func TestAHoldInTheSpecGivesBackTheUsersOwnSetting(t *testing.T) {
	rolling := appsv1.RollingUpdateStatefulSetStrategyType
	for name, original := range map[string]client.Object{
		"a Deployment": &appsv1.Deployment{},
		"a paused one": &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Paused: true}},
		"a StatefulSet with no rollingUpdate": &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: rolling},
		}},
		"one with a partition": &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{
				Type: rolling, RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(2))},
			},
		}},
		"one that is OnDelete": &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
		}},
		"a DaemonSet": &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.RollingUpdateDaemonSetStrategyType},
		}},
	} {
		held, _ := original.DeepCopyObject().(client.Object)
		held.SetAnnotations(with(Hold{Stable: Revision{Hash: "h", Name: "n"}}.String()).Annotations)
		MoveIntoSpec(held)
		if record, _ := Of(held); !InSpec(held) || record.Stable != (Revision{Hash: "h", Name: "n"}) {
			t.Errorf("%s: the record in the spec is %+v", name, record)
		}
		Lift(held)
		if !equality.Semantic.DeepEqual(held, original) {
			t.Errorf("%s: came back as %+v", name, held)
		}
	}
}

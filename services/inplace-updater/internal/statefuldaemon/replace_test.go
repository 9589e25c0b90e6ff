package statefuldaemon

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

func pod(name string) *corev1.Pod { return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}} }

func TestWhichNewPodsGetTheCandidate(t *testing.T) {
	leaving := func(name, to string) []rollout.Departure { return []rollout.Departure{{Pod: pod(name), To: to}} }
	one := map[string]int{"new": 1}
	for name, c := range map[string]struct {
		stored, pods []string
		trying       bool
		replacing    rollout.Replacing
		want         string
	}{
		"a pod that is leaving for it": {
			nil, []string{"web-5", "web-6"}, true, rollout.Replacing{Leaving: leaving("web-6", "new")}, "[web-6]",
		},
		"one that is going back": {
			nil, []string{"web-5", "web-6"}, true, rollout.Replacing{Leaving: leaving("web-6", "old")}, "[]",
		},
		"one that has been deleted": {
			[]string{"web-6"}, []string{"web-5"}, true, rollout.Replacing{Add: one}, "[web-6]",
		},
		"one whose replacement exists": {
			[]string{"web-6"}, []string{"web-5", "web-6"}, true, rollout.Replacing{Add: one}, "[]",
		},
		"one deleted before a rejection":    {[]string{"web-6"}, []string{"web-5"}, false, rollout.Replacing{Add: one}, "[]"},
		"one that someone else has deleted": {nil, []string{"web-6"}, true, rollout.Replacing{Add: one}, "[]"},
		"the first, if there are no pods":   {nil, nil, true, rollout.Replacing{Add: one}, "[web-5]"},
	} {
		set := Snapshot{Workload: workload.Of(&appsv1.StatefulSet{
			ObjectMeta: metav1.ObjectMeta{
				Name:        "web",
				Annotations: map[string]string{refit.HoldAnnotation: hold.Hold{Candidates: c.stored}.String()},
			},
			Spec: appsv1.StatefulSetSpec{Replicas: new(int32(2)), Ordinals: &appsv1.StatefulSetOrdinals{Start: 5}},
		})}
		for _, name := range c.pods {
			set.Pods = append(set.Pods, pod(name))
		}
		record := set.Record(
			target.Plan{
				Stable:             target.Revision{Name: "old"},
				Desired:            target.Revision{Name: "new"},
				DesiredIsCandidate: c.trying,
				Replacing:          &c.replacing,
			},
		)
		if got := fmt.Sprint(record.Candidates); got != c.want || record.Stable.Name != "old" {
			t.Errorf("%s: got %+v", name, record)
		}
	}
}

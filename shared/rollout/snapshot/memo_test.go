package snapshot

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAPodIsReadAgainOnlyOnceReplacedOrAfterAReconcileWithoutIt(t *testing.T) {
	var pods PodMemo[string]
	a, b := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "b"}}
	read := ""
	for _, reconcile := range [][]*corev1.Pod{{a, b, a}, {a}, {b, a}, {a.DeepCopy()}} {
		for _, pod := range reconcile {
			got := pods.Get(pod, func() string {
				read += pod.Name
				return pod.Name
			})
			if *got != pod.Name {
				t.Errorf("got %q for %q", *got, pod.Name)
			}
		}
		pods.Sweep()
	}
	if read != "abba" {
		t.Errorf("read %q", read)
	}
}

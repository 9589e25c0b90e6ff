package snapshot

import (
	"strconv"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestAPodIsReadAgainOnlyOnceReplacedOrAfterAReconcileWithoutIt(t *testing.T) {
	var pods PodMemo[string]
	a := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "a"}}
	b := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "b", UID: "b"}}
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

func TestAFleetIsReadOnceAndInOrder(t *testing.T) {
	fleet := make([]*corev1.Pod, 10*minPodsPerCore)
	for i := range fleet {
		fleet[i] = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: types.UID(strconv.Itoa(i)), Generation: int64(i)}}
	}
	var memo PodMemo[int64]
	var reads atomic.Int64
	for range 2 {
		values := memo.GetAll(fleet, func(pod *corev1.Pod) int64 {
			reads.Add(1)
			return pod.Generation
		})
		for i, value := range values {
			if *value != int64(i) {
				t.Fatalf("pod %d has the value %d", i, *value)
			}
		}
		memo.Sweep()
		fleet[7] = fleet[7].DeepCopy()
	}
	if want := int64(len(fleet) + 1); reads.Load() != want {
		t.Errorf("%d reads, not %d", reads.Load(), want)
	}
}

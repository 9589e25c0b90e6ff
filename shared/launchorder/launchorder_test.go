package launchorder

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// podWith returns a pod with a container a, b, ... for each priority. An empty priority is not set.
func podWith(priorities ...string) *corev1.Pod {
	pod := &corev1.Pod{}
	for i, priority := range priorities {
		container := corev1.Container{Name: string(rune('a' + i))}
		if priority != "" {
			container.Env = []corev1.EnvVar{{Name: PriorityEnv, Value: priority}}
		}
		pod.Spec.Containers = append(pod.Spec.Containers, container)
	}
	return pod
}

func TestPriorities(t *testing.T) {
	ordered := podWith("", "9", "")
	ordered.Annotations = map[string]string{Annotation: Ordered}
	for name, c := range map[string]struct {
		pod     *corev1.Pod
		want    []int
		invalid bool
	}{
		"one container": {pod: podWith("1")},
		"all equal":     {pod: podWith("0", "")},
		"by variable":   {pod: podWith("", "2", "-1"), want: []int{0, 2, -1}},
		"Ordered wins":  {pod: ordered, want: []int{0, -1, -2}},
		"not a number":  {pod: podWith("high", ""), invalid: true},
	} {
		got, err := Priorities(c.pod)
		if !slices.Equal(got, c.want) || (err != nil) != c.invalid {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestWaitOfAcceptsOnlyABarriersKey(t *testing.T) {
	wait := Wait{Barrier: "web" + BarrierSuffix, Priority: -2}
	if got, waits := WaitOf(&corev1.Container{Env: []corev1.EnvVar{wait.Env()}}); !waits || got != wait {
		t.Errorf("got %+v, want %+v", got, wait)
	}
	otherKey := wait.Env()
	otherKey.ValueFrom.ConfigMapKeyRef.Key = "2"
	for name, variable := range map[string]corev1.EnvVar{
		"another ConfigMap": Wait{Barrier: "settings"}.Env(),
		"another key":       otherKey,
		"a plain value":     {Name: BarrierEnv, Value: "true"},
	} {
		if got, waits := WaitOf(&corev1.Container{Env: []corev1.EnvVar{variable}}); waits {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestRanksPreferTheBarrierToThePriority(t *testing.T) {
	pod := podWith("1", "2")
	first := &pod.Spec.Containers[0]
	first.Env = append(first.Env, Wait{Barrier: "web" + BarrierSuffix, Priority: 5}.Env())
	if got, want := Ranks(pod), map[string]int{"a": 5, "b": 2}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

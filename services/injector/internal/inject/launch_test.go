package inject

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"refit.dev/shared/launchorder"
)

const orderedPod = `{metadata: {name: web, annotations: {apps.kruise.io/container-launch-priority: Ordered}}, ` +
	`spec: {containers: [{name: a}, {name: b}]}}`

func barrierKeys(pod *corev1.Pod) string {
	var keys []string
	for _, container := range pod.Spec.Containers {
		for _, variable := range container.Env {
			if variable.Name == launchorder.BarrierEnv {
				keys = append(keys, variable.ValueFrom.ConfigMapKeyRef.Key)
			}
		}
	}
	return strings.Join(keys, " ")
}

func ordered(t *testing.T, text, seed string) (string, *corev1.Pod) {
	t.Helper()
	text, pod, _ := apply(t, text, func(in *Injection) { must(t, in.LaunchOrder(seed)) })
	return text, pod
}

func TestOrderedCountsSidecarsThatComeLater(t *testing.T) {
	text, first := ordered(t, orderedPod, "1")
	want(t, barrierKeys(first), "p_0 p_-1")
	_, second, _ := admit(t, text, revision(t, "a", `{containers: [{name: side}]}`))
	want(t, barrierKeys(second), "p_0 p_-1 p_-2")
	want(t, launchorder.BarrierOf(second), launchorder.BarrierOf(first))
}

func TestPrioritiesComeFromEnv(t *testing.T) {
	const pod = `{metadata: {name: web}, spec: {containers: [{name: a}, {name: b, ` +
		`env: [{name: KRUISE_CONTAINER_PRIORITY, value: "%s"}]}]}}`
	for priority, keys := range map[string]string{"5": "p_0 p_5", "-1": "p_0 p_-1", "0": ""} {
		_, got := ordered(t, fmt.Sprintf(pod, priority), "1")
		want(t, barrierKeys(got), keys)
	}
	_, bad := decode(t, fmt.Sprintf(pod, "high"))
	if err := (&Injection{Pod: bad}).LaunchOrder("1"); err == nil || !strings.Contains(err.Error(), "container b") {
		t.Errorf("got %v", err)
	}
}

func TestNoPodInheritsABarrier(t *testing.T) {
	text, first := ordered(t, orderedPod, "1")
	for name, text := range map[string]string{
		"the same name":             orderedPod,
		"a copy under another name": strings.Replace(text, `"name":"web"`, `"name":"copy"`, 1),
		"a restored copy": strings.Replace(
			text, `"annotations":{`, `"annotations":{"`+launchorder.CompletedAnnotation+`":"true",`, 1,
		),
	} {
		_, next := ordered(t, text, "2")
		if launchorder.BarrierOf(next) == launchorder.BarrierOf(first) ||
			next.Annotations[launchorder.CompletedAnnotation] != "" {
			t.Errorf("%s: got %+v", name, next)
		}
		want(t, barrierKeys(next), "p_0 p_-1")
	}
}

func TestALongPodNameGivesAValidBarrier(t *testing.T) {
	_, pod := ordered(t, strings.Replace(orderedPod, "web", strings.Repeat("a.", 126)+"a", 1), "1")
	if errs := validation.IsDNS1123Subdomain(launchorder.BarrierOf(pod)); len(errs) > 0 {
		t.Error(errs)
	}
}

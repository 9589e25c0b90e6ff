package inplacecheck

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"refit.dev/shared/templatediff"
)

func TestAResizeNeedsAClusterThatCanTakeItBack(t *testing.T) {
	sized := func(cpu, memory string, policy corev1.ResourceResizeRestartPolicy) *corev1.PodTemplateSpec {
		return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{
			{
				Name: "app",
				Resources: corev1.ResourceRequirements{
					Limits: corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse(memory)},
				},
				ResizePolicy: []corev1.ContainerResizePolicy{{ResourceName: corev1.ResourceMemory, RestartPolicy: policy}},
			},
		}}}
	}
	for name, c := range map[string]struct {
		server      string
		serves      bool
		cpu, memory string
		policy      corev1.ResourceResizeRestartPolicy
		want        string
	}{
		"1.31 has no resize":               {"v1.31.9", false, "2", "1Gi", corev1.NotRequired, "cannot resize"},
		"a newer one with the feature off": {"v1.34.3", false, "2", "1Gi", corev1.NotRequired, "cannot resize"},
		"1.33 and CPU":                     {"v1.33.5-gke.100", true, "2", "1Gi", corev1.NotRequired, ""},
		"1.33 and a higher memory limit": {
			"v1.33.5-eks-1", true, "1", "2Gi", corev1.NotRequired, "cannot lower the memory limit",
		},
		"the same, where the container restarts": {"v1.33.5", true, "1", "2Gi", corev1.RestartContainer, ""},
		"1.34 and a higher memory limit":         {"v1.34.0", true, "1", "2Gi", corev1.NotRequired, ""},
	} {
		from := sized("1", "1Gi", c.policy)
		diff, err := templatediff.Between(from, sized(c.cpu, c.memory, c.policy), templatediff.AnnotationRules{})
		got := SupportOf(version.MustParseGeneric(c.server), c.serves).Obstacle(diff, from)
		if err != nil || len(diff.Resources) != 1 || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q and %v", name, got, err)
		}
	}
}

func TestOnlyWhatFollowsFromTheNewLabelCountsAsADifference(t *testing.T) {
	admitted := func(mesh, token string, containers ...string) *corev1.Pod {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"mesh": mesh}},
			Spec:       corev1.PodSpec{Volumes: []corev1.Volume{{Name: token}}},
		}
		for _, name := range containers {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: name})
		}
		return pod
	}
	for name, c := range map[string]struct {
		after *corev1.Pod
		want  string
	}{
		"only the token's name differs": {admitted("on", "token-b", "app"), ""},
		"a sidecar is added":            {admitted("on", "token-b", "app", "proxy"), "spec.containers.1"},
		"the label itself is rewritten": {admitted("forced", "token-b", "app"), "metadata.labels[mesh]"},
	} {
		pods := Admitted{Before: admitted("off", "token-a", "app"), After: c.after, Again: admitted("off", "token-c", "app")}
		got, err := pods.Difference(
			[]templatediff.Key{{Label: true, Name: "mesh"}},
			&metav1.ObjectMeta{Labels: map[string]string{"mesh": "on"}},
		)
		if got != c.want || err != nil {
			t.Errorf("%s: got %q and %v", name, got, err)
		}
	}
}

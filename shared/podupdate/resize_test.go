package podupdate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

func memory(request, limit string) corev1.ResourceRequirements {
	resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	if request != "" {
		resources.Requests[corev1.ResourceMemory] = resource.MustParse(request)
	}
	if limit != "" {
		resources.Limits[corev1.ResourceMemory] = resource.MustParse(limit)
	}
	return resources
}

func TestResourceChange(t *testing.T) {
	for name, c := range map[string]struct {
		from, to corev1.ResourceRequirements
		want     string
	}{
		"a limit alone":                    {memory("1Mi", "2Mi"), memory("1Mi", "3Mi"), "0 3Mi true"},
		"a request that follows its limit": {memory("", "2Mi"), memory("", "3Mi"), "3Mi 3Mi true"},
		"another spelling":                 {memory("1024Ki", ""), memory("1Mi", ""), "0 0 true"},
		"an added limit":                   {memory("1Mi", ""), memory("1Mi", "3Mi"), "0 0 false"},
		"a removed limit":                  {memory("1Mi", "2Mi"), memory("1Mi", ""), "0 0 false"},
	} {
		change, possible := ResourceChange(c.from, c.to)
		if got := fmt.Sprint(change.Requests.Memory(), change.Limits.Memory(), possible); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestStageOfAResize(t *testing.T) {
	sized := func(generation int64, spec, status, pending string) *corev1.Pod {
		container := running("old", "one", 0, true)
		container.Resources = new(memory("", status))
		pod := podWith("app:1", generation, generation, container)
		pod.Spec.Containers[1].Resources = memory("", spec)
		if pending != "" {
			pod.Status.Conditions = []corev1.PodCondition{
				{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: pending},
			}
		}
		return pod
	}
	change := Change{Resources: map[string]corev1.ResourceRequirements{"app": memory("", "2Mi")}}
	record := Apply(sized(1, "1Mi", "1Mi", ""), "owner", Record{}, Record{}, change, time.Time{}).Record
	for name, c := range map[string]struct {
		pod     *corev1.Pod
		stage   Stage
		unsent  bool
		pending string
	}{
		"the process died before it":    {pod: sized(1, "1Mi", "1Mi", ""), stage: Restarting, unsent: true},
		"written, and not in status":    {pod: sized(2, "2Mi", "1Mi", ""), stage: Restarting},
		"put off by the node":           {pod: sized(2, "2Mi", "1Mi", "Deferred"), stage: Done, pending: "Deferred"},
		"in status":                     {pod: sized(2, "2Mi", "2Mi", ""), stage: Done},
		"resized since, by another one": {pod: sized(3, "5Mi", "2Mi", "Deferred"), stage: Done},
	} {
		stage, unsent, pending := record.Stage(c.pod), record.ResizeUnsent(c.pod), record.ResizePending(c.pod)
		if stage != c.stage || unsent != c.unsent || pending != c.pending {
			t.Errorf("%s: got %d, %v, %q", name, stage, unsent, pending)
		}
	}
}

func TestAnUpgradeKeepsFieldsThatWeDoNotKnow(t *testing.T) {
	const spec = `"spec":{"containers":[{"image":"other:1","name":"other","newer":1},` +
		`{"image":"app:1","name":"app","newer":2}],"future":3}}`
	patch, err := Write{
		Change: Change{Images: map[string]string{"app": "app:2"}},
	}.Patch(
		podWith("app:1", 1, 1, corev1.ContainerStatus{}),
		nil,
	)
	if err != nil {
		t.Fatal(err)
	}
	got, err := strategicpatch.StrategicMergePatch([]byte(`{"metadata":{},`+spec), patch, corev1.Pod{})
	if want := strings.Replace(spec, "app:1", "app:2", 1); err != nil || !strings.HasSuffix(string(got), want) {
		t.Errorf("got %s, %v", got, err)
	}
}

package fleet

import (
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/sidecarset"
)

func TestHotUpgradesAlternateSlotsAndARevertReplacesTheFailingOne(t *testing.T) {
	set := setWith("v1")
	set.Spec.Containers[0].UpgradeStrategy = kruise.UpgradeStrategy{
		UpgradeType:          kruise.HotUpgrade,
		HotUpgradeEmptyImage: "empty",
	}
	pod := podFrom(t, set, "latest")
	pod.Spec.Containers = []corev1.Container{
		{Name: "log-1", Image: "v1", Env: pod.Spec.Containers[0].Env},
		{Name: "log-2", Image: "empty"},
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "log-1", Ready: true}, {Name: "log-2", Ready: true}}
	maps.Copy(pod.Annotations, sidecarset.Versions("log-1", 1, "log-2", 0))

	apply := func(change podupdate.Change, works bool, want string) {
		t.Helper()
		maps.Copy(pod.Annotations, change.Annotations)
		got := pod.Annotations[sidecarset.WorkingAnnotation]
		for i := range pod.Spec.Containers {
			container := &pod.Spec.Containers[i]
			if image, changed := change.Images[container.Name]; changed {
				container.Image, pod.Status.ContainerStatuses[i].Ready = image, works
			}
			got += fmt.Sprintf(
				" %s %s/%s",
				container.Image,
				pod.Annotations[sidecarset.VersionAnnotation(container.Name)],
				pod.Annotations[sidecarset.PeerVersionAnnotation(container.Name)],
			)
		}
		if got != want || change.Interrupts(pod) {
			t.Fatalf("got %s, want %s, by %+v", got, want, change)
		}
	}
	upgrade := func(image string) podupdate.Change {
		return applyHotUpgrades(
			pod,
			sidecarset.TemplateOf(&set.Spec),
			podupdate.Change{Images: map[string]string{"log": image}, Annotations: map[string]string{}},
		)
	}
	reset := func() podupdate.Change {
		input := inputOf(t, set, pod)
		change, _ := input.Changes.FollowUp(input.Pods[0])
		return change
	}
	apply(upgrade("v2"), true, `{"log":"log-2"} v1 1/2 v2 2/1`)
	apply(reset(), true, `{"log":"log-2"} empty 0/2 v2 2/0`)
	apply(upgrade("broken"), false, `{"log":"log-1"} broken 3/2 v2 2/3`)
	apply(reset(), true, `{"log":"log-1"} broken 3/2 v2 2/3`)
	apply(upgrade("v2"), true, `{"log":"log-1"} v2 4/2 v2 2/4`)
	apply(reset(), true, `{"log":"log-1"} v2 4/0 empty 0/4`)
}

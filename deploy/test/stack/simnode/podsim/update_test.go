package podsim_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestANewImageIsObservedBeforeItsContainerRestartsAlone(t *testing.T) {
	n := settled(t, specOf(probed(app("a", "shop:1"), 5), app("b", "proxy:1")))
	n.setImage("shop:2")
	n.elapse(100)
	n.expect("1s g2 Ready a#0=ready b#0=ready", "4s g2 Running a#1=running b#0=ready", "9s g2 Ready a#1=ready b#0=ready")
	n.expectRest()
	if got := n.status().Image; got != "docker.io/library/shop:2" {
		t.Errorf("status.image is %s; want the runtime's full name for it", got)
	}
}

func TestARestartWithoutAProbeNeverShowsAsUnready(t *testing.T) {
	n := settled(t, specOf(app("a", "shop:1")))
	since := condition(n.pod, corev1.PodReady).LastTransitionTime
	n.setImage("shop:2")
	n.elapse(100)
	n.expect("1s g2 Ready a#0=ready", "4s g2 Ready a#1=ready")
	if now := condition(n.pod, corev1.PodReady).LastTransitionTime; !now.Equal(&since) {
		t.Errorf("Ready's transition moved from %s to %s", since, now)
	}
}

func TestARevertCountsOnlyUntilTheChangeIsNoticed(t *testing.T) {
	early := settled(t, specOf(app("a", "shop:1")))
	early.setImage("shop:2")
	early.elapse(0.5)
	early.setImage("shop:1")
	early.elapse(100)
	early.expect("1s g3 Ready a#0=ready")

	late := settled(t, specOf(app("a", "shop:1")))
	late.setImage("shop:2")
	late.elapse(1.5)
	late.setImage("shop:1")
	late.elapse(100)
	late.expect("1s g2 Ready a#0=ready", "5s g3 Ready a#1=ready", "8s g3 Ready a#2=ready")
}

func TestEverySpellingOfAnImageRestartsItAndKeepsItsIdentity(t *testing.T) {
	n := settled(t, specOf(probed(app("a", "refit.local/shop:2-unready"), 0)))
	was := n.status()
	digest := strings.TrimPrefix(was.ImageID, "refit.local/shop")
	for i, spelling := range []string{
		"refit.local/shop:2-unready-alias", "refit.local/shop:2-unready" + digest, "refit.local/shop" + digest,
		"refit.local/shop:healthy" + digest,
	} {
		n.setImage(spelling)
		n.elapse(100)
		if is := n.status(); is.RestartCount != int32(i+1) || is.ImageID != was.ImageID || is.Image != was.Image || is.Ready {
			t.Errorf("as %s, the status is %+v; want one more restart of the same unready image", spelling, is)
		}
	}
}

func TestAnImportedImageHasNoDigestToPin(t *testing.T) {
	spec := specOf(app("a", "shop:1"))
	spec.Containers[0].ImagePullPolicy = corev1.PullNever
	if id := settled(t, spec).status().ImageID; !strings.HasPrefix(id, "sha256:") {
		t.Errorf("imageID is %s; want a bare sha256", id)
	}
}

func TestAnImageThatCannotBePulledTakesTheContainerDownUntilItIsPutBack(t *testing.T) {
	n := settled(t, specOf(app("a", "shop:1")))
	n.setImage("shop:2-missing")
	n.elapse(20)
	n.setImage("shop:1")
	n.elapse(100)
	n.expect(
		"1s g2 Ready a#0=ready",
		"4s g2 Running a#0=ErrImagePull",
		"5s g2 Running a#0=ImagePullBackOff",
		"15s g2 Running a#0=ErrImagePull",
		"16s g2 Running a#0=ImagePullBackOff",
		"21s g3 Running a#0=ImagePullBackOff",
		"22s g3 Ready a#1=ready",
	)
	n.expectRest()
}

func TestOnlyANativeSidecarFollowsItsImageAmongInitContainers(t *testing.T) {
	spec := specOf(app("a", "shop:1"))
	spec.InitContainers = []corev1.Container{app("i", "setup:1"), sidecar(app("s", "proxy:1"))}
	n := settled(t, spec)
	n.edit(func(spec *corev1.PodSpec) {
		spec.InitContainers[0].Image, spec.InitContainers[1].Image = "setup:2", "proxy:2"
	})
	n.elapse(100)
	n.expect("1s g2 Ready i#0=Completed s#0=ready a#0=ready", "4s g2 Ready i#0=Completed s#1=ready a#0=ready")
}

func TestAResizeRestartsOnlyWhereThePolicySaysSo(t *testing.T) {
	spec := specOf(app("a", "shop:1"))
	spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{
		{ResourceName: corev1.ResourceMemory, RestartPolicy: corev1.RestartContainer},
	}
	n := settled(t, spec)

	n.edit(func(spec *corev1.PodSpec) {
		spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}
	})
	n.elapse(1)
	if !n.status().Resources.Requests.Cpu().IsZero() ||
		condition(n.pod, corev1.PodResizeInProgress).Status != corev1.ConditionTrue {
		t.Errorf("when the resize is first observed, the status is %+v; want the old resources and a condition", n.pod.Status)
	}
	n.elapse(9)
	if n.status().Resources.Requests.Cpu().Value() != 2 || condition(n.pod, corev1.PodResizeInProgress).Type != "" {
		t.Errorf("after the resize, the status is %+v; want the new resources and no condition", n.pod.Status)
	}

	n.edit(func(spec *corev1.PodSpec) {
		spec.Containers[0].Resources.Requests[corev1.ResourceMemory] = resource.MustParse("1Gi")
	})
	n.elapse(100)
	n.expect("1s g2 Ready a#0=ready", "11s g3 Ready a#0=ready", "14s g3 Ready a#1=ready")
}

func TestReadinessGatesAreReadAndNeverWritten(t *testing.T) {
	spec := specOf(app("a", "shop:1"))
	spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "gate"}}
	n := settled(t, spec)
	if got := condition(n.pod, corev1.PodReady).Reason; got != "ReadinessGatesNotReady" {
		t.Errorf("with no condition, Ready's reason is %q", got)
	}
	others := n.pod.Status.Conditions
	for _, status := range []corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionUnknown} {
		gate := corev1.PodCondition{Type: "gate", Status: status, Reason: "Theirs"}
		n.pod.Status.Conditions = append([]corev1.PodCondition{gate}, others...)
		n.step()
		if got := n.pod.Status.Conditions[0]; got != gate {
			t.Errorf("the gate's condition became %+v", got)
		}
	}
	n.expect("0s g1 Ready a#0=ready", "0s g1 Running a#0=ready")
}

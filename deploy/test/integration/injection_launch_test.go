package integration

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/launchorder"
	"refit.dev/shared/podhealth"
)

// unscheduledPod is a pod that no node runs, so that the test can say when each container is ready.
func (a *app) unscheduledPod(name string) *corev1.Pod {
	pod := a.pod(name)
	pod.Spec.SchedulerName = "none"
	return pod
}

func (a *app) reportContainersReady(pod *corev1.Pod, names ...string) {
	a.t.Helper()
	next := pod.DeepCopy()
	for _, name := range names {
		next.Status.ContainerStatuses = append(next.Status.ContainerStatuses, corev1.ContainerStatus{Name: name, Ready: true})
	}
	a.must(a.Status().Patch(a.t.Context(), next, client.MergeFrom(pod)))
}

func (a *app) awaitBarrierKeys(pod *corev1.Pod, keys string) *corev1.ConfigMap {
	a.t.Helper()
	var barrier *corev1.ConfigMap
	eventually(a.t, func(ctx context.Context) error {
		barrier = &corev1.ConfigMap{}
		return errors.Join(a.Get(ctx, a.key(launchorder.BarrierOf(pod)), barrier),
			equal("the barrier's keys", fmt.Sprint(slices.Sorted(maps.Keys(barrier.Data))), keys),
			equal("the barrier being the pod's", metav1.IsControlledBy(barrier, pod), true))
	})
	return barrier
}

func launchesByPriority(a *app) {
	wanted := a.unscheduledPod("web-0")
	for name, priority := range map[string]string{"first": "10", "last": "-1"} {
		wanted.Spec.Containers = append(wanted.Spec.Containers,
			corev1.Container{Name: name, Image: "x:1", Env: []corev1.EnvVar{{Name: launchorder.PriorityEnv, Value: priority}}})
	}
	pod := wanted.DeepCopy()
	a.create(pod)
	a.awaitBarrierKeys(pod, "[p_10]")
	a.reportContainersReady(pod, "first")
	a.must(a.Delete(a.t.Context(), a.awaitBarrierKeys(pod, "[p_0 p_10]")))
	a.awaitBarrierKeys(pod, "[p_0 p_10]")
	a.reportContainersReady(pod, "first", shop)
	a.awaitBarrierKeys(pod, "[p_-1 p_0 p_10]")

	// Orphaning keeps the open launch barrier, so that the next pod of this name finds it.
	a.mustKubectl("delete", "pod", pod.Name, "--cascade=orphan")
	a.create(wanted)
	a.awaitBarrierKeys(wanted, "[p_10]")

	bad := a.unscheduledPod("bad")
	bad.Spec.Containers = append(bad.Spec.Containers, corev1.Container{
		Name:  "b",
		Image: "x:1",
		Env:   []corev1.EnvVar{{Name: launchorder.PriorityEnv, Value: "high"}},
	})
	a.must(refused(a.Create(a.t.Context(), bad), launchorder.PriorityEnv, "whole number"))
}

func launchesOrderedExample(a *app) {
	a.mustKubectl("apply", "-f", injectionExamples+"ordered-pod.yaml")
	var pod corev1.Pod
	awaitProxy := func(restarts int32) {
		eventually(a.t, func(ctx context.Context) error {
			a.must(a.Get(ctx, a.key("ordered"), &pod))
			status := podhealth.ContainerStatus(&pod, proxy)
			return errors.Join(
				equal("the proxy running", status != nil && status.Ready && status.RestartCount == restarts, true),
				equal("the launch being complete", pod.Annotations[launchorder.CompletedAnnotation], "true"),
			)
		})
	}
	awaitProxy(0)
	a.must(a.Delete(a.t.Context(), a.awaitBarrierKeys(&pod, "[p_-1 p_0]")))
	a.mustKubectl("set", "image", "pod/ordered", proxy+"="+image(proxy, "2"))
	awaitProxy(1)
	a.awaitBarrierKeys(&pod, "[p_-1 p_0]")
}

func launchAdoptsBarriers(a *app) {
	waiting := func(name, barrier string) *corev1.Pod {
		pod := a.unscheduledPod(name)
		pod.Spec.Containers = append(pod.Spec.Containers, container(proxy))
		for i := range pod.Spec.Containers {
			pod.Spec.Containers[i].Env = []corev1.EnvVar{launchorder.Wait{Barrier: barrier, Priority: -i}.Env()}
		}
		a.create(pod)
		return pod
	}
	own := &corev1.ConfigMap{ObjectMeta: a.meta("sound-barrier"), Data: map[string]string{"mach": "1"}}
	a.create(own)
	waiting("grabbing", own.Name)

	// OpenKruise's barrier has no label. It gets its owner once there is a pod to own it.
	a.create(&corev1.ConfigMap{ObjectMeta: a.meta("old-barrier"), Data: map[string]string{"p_0": "true"}})
	pod := waiting("old", "old-barrier")
	a.must(tryEdit(a, a.key("old-barrier"), func(barrier *corev1.ConfigMap) {
		barrier.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID, Controller: new(true)},
		}
	}))
	a.reportContainersReady(pod, shop)
	a.awaitBarrierKeys(pod, "[p_-1 p_0]")

	version := own.ResourceVersion
	a.must(
		a.Get(a.t.Context(), a.key(own.Name), own),
		equal("the version of the user's ConfigMap", own.ResourceVersion, version),
	)
}

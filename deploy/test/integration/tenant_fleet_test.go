package integration

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/deploy/test/scenarios/observe"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/sidecarset"
)

// forgeCandidate creates a pod that crashes, with the annotations of a pod that has a SidecarSet's candidate.
func (a *app) forgeCandidate(genuine *corev1.Pod) {
	a.t.Helper()
	pod := a.pod("failing")
	pod.Annotations = map[string]string{}
	for _, key := range []string{
		sidecarset.InjectedListAnnotation, sidecarset.HashAnnotation, sidecarset.HashWithoutImageAnnotation,
	} {
		pod.Annotations[key] = genuine.Annotations[key]
	}
	sidecar := *podupdate.Container(genuine, proxy)
	sidecar.Image, sidecar.VolumeMounts = image(proxy, "3-crash"), nil
	pod.Spec.Containers = append(pod.Spec.Containers, sidecar)
	a.create(pod)
}

// forgeUpdate creates a pod that claims to be in the middle of an update, which never ends.
func (a *app) forgeUpdate(set string) {
	a.t.Helper()
	pod, sidecar := a.pod("updating"), container(proxy)
	sidecar.Image, sidecar.Env = image(proxy, "1-unready"), []corev1.EnvVar{{Name: sidecarset.InjectedEnv, Value: "true"}}
	pod.Spec.Containers = append(pod.Spec.Containers, sidecar)
	pod.Annotations = map[string]string{
		sidecarset.InjectedListAnnotation: set,
		refit.UpdateStateAnnotation: fmt.Sprintf(
			`{"v": 1, "updates": {"SidecarSet/%s": {"hooked": true, "containers": {"proxy": {"image": "x"}}}}}`,
			set,
		),
	}
	a.create(pod)
}

// approvedDespite takes a run from one of a's pods to both, after a tenant has tried to interfere with it.
func (a *app) approvedDespite(tenant *app) {
	a.t.Helper()
	a.setSidecarImage("2")
	run := a.awaitSet(waiting("AwaitingApproval")).Status.Run.Name
	tenant.create(tenant.budget(0))
	tenant.forgeUpdate(a.name)
	tenant.forgeCandidate(a.getPod(podWithSidecar(a.history(), "2")))
	eventually(a.t, func(context.Context) error {
		status := podhealth.ContainerStatus(tenant.getPod("failing"), proxy)
		return equal("the forgery having crashed twice", status != nil && status.RestartCount >= 2, true)
	})

	a.steer("sidecarset", refit.ApproveAnnotation, run+"/1")
	a.until(func(h observe.History) error { return running(h, proxy, map[string]int{"2": 2}) })
	a.awaitSet(waiting("Holding"))
	a.must(
		equal("the failing candidates",
			a.awaitRun(a.gate().Namespace, run, refit.RunRunning).Status.Health.Candidate.Crashing, 0),
	)
}

func podWithSidecar(h observe.History, tag string) string {
	for _, pod := range h.Now {
		if pod.Containers[proxy].Tag == tag {
			return pod.Name
		}
	}
	return ""
}

func approvalThenTwo() []refit.GateStep {
	first := step("1", 0)
	first.Approval = true
	return []refit.GateStep{first, step("2", forever)}
}

func outsideTheSteps(a *app) {
	steps := approvalThenTwo()
	steps[1].NamespaceSelector = named(a)
	a.approvedDespite(a.startTwoNamespaces(steps...).asTenant())
}

func outsideTheSet(a *app) {
	a.create(a.gate(approvalThenTwo()...))
	a.startFleet(2, a.gatedSet)
	a.approvedDespite(a.newApp(a.t).asTenant())
}

// insideTheSteps shows that the forgery is good enough to count, where a step allows it.
func insideTheSteps(a *app) {
	a.create(a.gate(approvalThenTwo()...))
	a.startFleet(2, a.gatedSet)
	a.setSidecarImage("2")
	run := a.awaitSet(waiting("AwaitingApproval")).Status.Run.Name
	a.asTenant().forgeCandidate(a.getPod(podWithSidecar(a.history(), "2")))
	a.awaitRun(a.gate().Namespace, run, refit.RunRejected)
}

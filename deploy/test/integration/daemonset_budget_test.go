package integration

import (
	"context"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/deploy/test/scenarios/user"
	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// Only the PodDisruptionBudget limits a DaemonSet with this strategy.
const allAtOnce = "updateStrategy: {rollingUpdate: {maxUnavailable: 3}}"

// installUncountedBudget creates a PodDisruptionBudget, and waits until Kubernetes has failed to count its pods.
func (a *app) installUncountedBudget(maxUnavailable int32) {
	a.t.Helper()
	a.create(a.budget(maxUnavailable))
	a.mustKubectl("wait", "poddisruptionbudget/"+web, "--for=jsonpath={.status.conditions[0].reason}=SyncFailed",
		"--timeout=1m")
}

func daemonSetKeepsMaxUnavailable(w target) {
	w.installSet(func(set *kruise.SidecarSet) {
		set.Spec.UpdateStrategy.MaxUnavailable = new(intstr.FromInt32(three))
	})
	w.manage()
	w.submit(w.yaml("1", allAtOnce))
	w.settle(three)
	w.installUncountedBudget(1)
	w.must(says(w.plugin(0, w.yaml("2", allAtOnce), "plan", "-f", "-"), "allows 1 now"))

	// The two services share the budget.
	w.submit(w.yaml("2", allAtOnce))
	w.setSidecarImage("2")
	w.awaitTags(map[string]int{"2": three})
	w.awaitRollout(complete(three))
	w.awaitSet(complete(three))
	h := w.history()
	w.must(h.AllRun(shop, "2"), h.AllRun(proxy, "2"), h.SamePods(), equal("the fewest pods up", h.FewestUp, 2))
	w.awaitReleased()

	w.begin()
	w.submit(w.withEnv("3", allAtOnce))
	w.awaitTags(map[string]int{"3": three})
	w.awaitRollout(complete(three))
	h = w.history()
	w.must(equal("the number of pods kept", kept(h), 0), equal("the fewest pods up", h.FewestUp, 2))
}

func daemonSetBudgetRequiresEveryPod(w target) {
	w.start()
	w.installUncountedBudget(0)
	w.setImage("2")
	eventually(w.t, func(context.Context) error {
		status := w.awaitRollout(waiting("Updating")).Status
		return says(user.Message(status.RolloutStatus), w.name+"/"+web+" requires every pod")
	})
	w.must(w.history().Reached(shop, "2", 0))

	w.mustKubectl("patch", "poddisruptionbudget", web, "--patch", `{"spec": {"maxUnavailable": "10%"}}`)
	w.kubectlWait()
	w.must(w.history().AllRun(shop, "2"))
}

// A chart's hook may have the labels of its Deployment. Kubernetes then refuses every eviction of those pods.
func brokenBudgetIsNamed(w target) {
	w.start()
	hook := &batchv1.Job{ObjectMeta: w.meta("hook")}
	hook.Spec.Template = w.deployment(1).Spec.Template
	hook.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	w.create(hook)
	w.installUncountedBudget(1)
	const cause = "Kubernetes cannot count its pods"
	w.must(says(w.plugin(0, w.yaml("2"), "plan", "-f", "-"), cause, "jobs"))
	w.setImage("2")
	eventually(w.t, func(context.Context) error {
		return says(fmt.Sprint(w.awaitRollout(waiting("Updating")).Status.BlockedPods), cause, "jobs")
	})
}

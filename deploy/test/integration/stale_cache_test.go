package integration

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"refit.dev/deploy/test/stack/embedded"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// The scenarios run one at a time, because each makes a cache stale for every namespace.
func TestStaleCaches(t *testing.T) {
	t.Parallel()
	r := startCanaryRig(t, embedded.Options{})
	first := r.newApp(t)
	updater := first.lagOf(bus.InPlaceUpdater)
	upgrader := first.lagOf(bus.SidecarUpgrader)
	injector := first.lagOf(bus.Injector)
	analyzer := first.lagOf(bus.CanaryAnalyzer)
	first.startWorkload(1)
	for name, scenario := range map[string]func(*app){
		"an edit that is seen before the pods is gated": func(a *app) { editBeforeUnseen(a, updater, "pods") },
		"an edit that is seen before the ReplicaSet is gated": func(a *app) {
			editBeforeUnseen(a, updater, "replicasets")
		},
		"so is a SidecarSet's, just after it got its first pods":  func(a *app) { editBeforeUnseenFirstPods(a, upgrader) },
		"orphans that are yet to be adopted are not replaced":     func(a *app) { unseenAdoption(a, updater) },
		"a DaemonSet's extra pod that is not yet seen is counted": func(a *app) { unseenSurgePod(a, updater) },
		"a DaemonSet with no status yet keeps its pods":           func(a *app) { uncountedOrphans(a, r) },
		"a rollout that is applied again waits for its label":     func(a *app) { rolloutAfterUnseenRelease(a, updater) },
		"a pod that is seen before its rollout keeps its hooks":   func(a *app) { hooksOfAnUnseenRollout(a, updater) },
		"a pod that is seen before its hooks keeps them":          func(a *app) { unseenHooks(a, updater) },
		"a deletion that comes before its hook is held":           func(a *app) { deletionBeforeUnseenHook(a, injector) },
		"an edit that comes before its policy is refused":         func(a *app) { editBeforeUnseenPolicy(a, injector) },
		"a slot that is claimed with no answer is given back":     func(a *app) { unansweredClaim(a, injector) },
		"a pod that is patched with no answer is counted":         func(a *app) { unansweredPatch(a, upgrader) },
		"a pod that is patched with no answer is taken back":      func(a *app) { revertOfUnansweredPatch(a, upgrader) },
		"a pod that the last leader patched is counted":           func(a *app) { unseenPatchOfPredecessor(a, upgrader) },
		"a pod that loses two writes is set aside":                func(a *app) { writesThatKeepGettingLost(a, upgrader) },
		"a pod that the last leader patched is taken back":        func(a *app) { deletionAfterUnseenPatch(a, upgrader) },
		"an abort takes back a weight that is not yet seen": func(a *app) {
			abortAfterUnseenWeight(a.forCanary(), analyzer)
		},
		"an abort stops a canary that was started with no answer": func(a *app) {
			abortAfterUnansweredStart(a.forCanary(), analyzer)
		},
	} {
		t.Run(name, func(t *testing.T) { scenario(r.newApp(t)) })
	}
}

func editBeforeUnseen(a *app, updater *lag, resource string) {
	catchUp := a.holdBack(updater, resource)
	a.create(a.gate(step("1", forever)))
	// Without the rollout's readiness gate, the pods become ready whatever inplace-updater sees.
	a.create(a.deployment(2))
	a.mustKubectl("rollout", "status", "deployment/"+web, "--timeout=1m")
	a.installRollout(a.gatedRollout)
	a.mustKubectl("wait", "deployment/"+web, "--for=jsonpath={.metadata.labels.refit\\.dev/inplace-rollout}="+web,
		"--timeout=1m")
	a.begin()
	a.setAppImage("2")
	if resource == "pods" {
		// The Deployment's replicas show that there are pods to try the edit on.
		a.mustKubectl("wait", "inplacerollout/"+web, "--for=jsonpath={.status.candidateRevision}", "--timeout=1m")
	} else {
		a.awaitDoubt(updater, resource)
	}
	catchUp()
	status := a.awaitRollout(waiting("Holding")).Status
	a.must(equal("the updated pods", status.UpdatedPods, 1), a.history().SamePods())
}

func unseenAdoption(a *app, updater *lag) {
	w := target{a, "StatefulSet"}
	w.create(w.gate(step("1", forever)))
	w.start(w.gatedRollout)
	w.mustKubectl("delete", w.ref(), "--cascade=orphan")
	w.awaitRollout(stalled("TargetNotFound"))
	catchUp := w.holdBack(updater, "pods")
	w.submit(w.yaml("2"))
	w.awaitDoubt(updater, "pods")
	catchUp()
	status := w.awaitRollout(waiting("Holding")).Status
	w.must(equal("the updated pods", status.UpdatedPods, 1), w.history().SamePods())
}

func uncountedOrphans(a *app, r *rig) {
	w := target{a, "DaemonSet"}
	w.startGated(three, []string{"1"})
	policy := w.installPolicy("daemonsets/status", "false", "no status yet")
	eventually(w.t, func(context.Context) error {
		_, err := w.kubectl("patch", w.ref(), "--subresource=status", "--dry-run=server", "--patch={}")
		return refused(err, "no status yet")
	})
	w.mustKubectl("delete", w.ref(), "--cascade=orphan")
	w.awaitRollout(stalled("TargetNotFound"))
	w.submit(w.withEnv("2"))
	w.mustKubectl("wait", "pods", "--selector=app=web", "--for=jsonpath={.metadata.ownerReferences[0].name}="+web)

	// A reconcile that finds its cache stale is requeued five times a second.
	before := requeues(r.metrics(w.t.Context(), bus.InPlaceUpdater))
	eventually(w.t, func(ctx context.Context) error {
		w.must(w.history().SamePods())
		return equal("ten requeues having passed", requeues(r.metrics(ctx, bus.InPlaceUpdater)) >= before+10, true)
	})

	_, err := w.KubectlWith(w.t.Context(), policy, "delete", "-f", "-")
	w.must(err)
	w.awaitStep(1)
	w.must(equal("the fewest pods up", w.history().FewestUp, three-1))
}

func requeues(metrics string) (count int) {
	_, rest, _ := strings.Cut(metrics,
		`controller_runtime_reconcile_total{controller="inplacerollout",result="requeue_after"} `)
	_, _ = fmt.Sscan(rest, &count)
	return count
}

func unseenSurgePod(a *app, updater *lag) {
	const strategy = "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"
	w := target{a, "DaemonSet"}
	w.startGated(three, []string{"1"}, strategy)
	catchUp := w.holdBack(updater, "pods")
	w.submit(w.withEnv("2", strategy))
	eventually(w.t, func(context.Context) error { return w.history().CreatedWith(shop, "2", 1) })
	w.submit(w.withEnv("3", strategy))
	w.awaitLookup(updater)
	catchUp()
	eventually(w.t, func(context.Context) error { return w.history().CreatedWith(shop, "3", 1) })
	w.must(equal("the most pods", w.history().MostPods, three+1))
}

func rolloutAfterUnseenRelease(a *app, updater *lag) {
	a.startWorkload(2)
	catchUp := a.holdBack(updater, "deployments")
	a.deleteRollout()
	a.installRollout()
	a.awaitDoubt(updater, "deployments")
	catchUp()
	a.awaitRollout(complete(2))
	a.must(equal("the label", a.getDeployment().Labels[refit.ManagedLabel], web))
}

func bothHooks() *refit.Lifecycle {
	return &refit.Lifecycle{PreNormal: byLabel(false), PreDelete: byLabel(false)}
}

func hooksOfAnUnseenRollout(a *app, updater *lag) {
	a.holdBack(updater, "inplacerollouts")
	a.installRollout(withHooks(*bothHooks()))
	a.create(a.deployment(1))
	a.passPreNormal()
}

func unseenHooks(a *app, updater *lag) {
	a.startWorkload(0)
	a.holdBack(updater, "inplacerollouts")
	a.setHooks(bothHooks())
	a.scale(1)
	a.passPreNormal()
}

// passPreNormal checks that the one pod waits for its mark, and that the preDelete hook is still on it afterwards.
func (a *app) passPreNormal() {
	a.t.Helper()
	pod := a.awaitStandings("PreparingNormal")[0]
	a.mustKubectl("wait", "pod/"+pod, "--for=condition=ContainersReady", "--timeout=1m")
	a.awaitStandings("PreparingNormal")
	a.markPod(pod)
	a.awaitStandings("Normal")
	a.must(equal("the pod's deletion being watched", a.getPod(pod).Labels[refit.PreDeleteLabel] != "", true))
}

func deletionBeforeUnseenHook(a *app, injector *lag) {
	a.startMarked(1, refit.Lifecycle{})
	a.holdBack(injector, "inplacerollouts")
	a.setHooks(new(preDelete(false)))
	pod := a.awaitStandings("Normal")[0]
	a.mustKubectl("wait", "pod/"+pod, "--for=jsonpath={.metadata.labels.refit\\.dev/pre-delete}", "--timeout=1m")
	a.must(refused(a.deleteAs(replicaSetController, pod), "preDelete hook of InPlaceRollout web"))
}

func editBeforeUnseenPolicy(a *app, injector *lag) {
	a.startWorkload(2)
	a.holdBack(injector, "inplacerollouts")
	a.must(tryEdit(a, a.key(web), func(rollout *refit.InPlaceRollout) { rollout.Spec.Policy = refit.InPlaceOnly }))
	_, err := a.kubectl("set", "env", "deployment/"+web, "MODE=fast")
	a.must(refused(err, "has policy InPlaceOnly"))
}

func adoptUnseenRevisions(a *app) {
	upgrader := a.lagOf(bus.SidecarUpgrader)
	a.newApp(a.t).installSet()
	a.holdBack(upgrader, "controllerrevisions")
	adoptCold(a)
	// There are OpenKruise's three and the upgrade's.
	names := a.mustKubectl("-n", embedded.Namespace, "get", "controllerrevisions", "-o=name",
		"-l=kruise.io/sidecarset-name=log")
	a.must(equal("the count of "+names, len(strings.Fields(names)), 4))
}

func editBeforeUnseenFirstPods(a *app, upgrader *lag) {
	const allPods = "/api/v1/pods"
	a.create(a.gate(step("1", forever)))
	a.installSet(a.gatedSet)
	catchUp := a.holdBack(upgrader, "pods")
	a.create(a.deployment(3))
	a.mustKubectl("rollout", "status", "deployment/"+web, "--timeout=1m")
	lists := upgrader.readsOf(allPods)
	a.setSidecarImage("2")
	eventually(a.t, func(context.Context) error {
		return equal("whether the upgrader has doubted its cache", upgrader.readsOf(allPods) >= lists+2, true)
	})
	catchUp()
	a.awaitSet(waiting("Holding"))
	a.must(a.history().Reached(proxy, "2", 1))
}

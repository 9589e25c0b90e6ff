package integration

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func undoScenarios() map[string]func(*app) {
	all := forEachKind(map[string]func(target){"undo after a promotion outlasts a sync": undoneAfterPromotion})
	maps.Copy(all, map[string]func(*app){
		"undo works on a held Deployment":                  as("Deployment", undoneWhileHeld),
		"undo says why pods cannot go back in place":       as("Deployment", undoRefused),
		"deleting the rollout does not ship what it undid": as("StatefulSet", undoneThenDeleted),
		"undo takes a SidecarSet back, and retry forward":  undoneSet,
		"undo gives a Canary's primary the one before":     func(a *app) { undoneCanary(a.forCanary()) },
	})
	return all
}

func undone(pods int32) user.Want {
	return user.Want{Phase: refit.PhaseRolledBack, Reason: "Undone", Ready: pods}
}

func (w target) promoteAndUndo() {
	w.t.Helper()
	w.start()
	w.must(says(w.plugin(1, "", "undo", web), "no good revision before"))
	w.submit(w.yaml("2"))
	w.settle(three)
	w.must(says(w.plugin(0, "", "undo", web), "is going back to"))
	w.awaitRollout(undone(three))
	w.must(
		w.history().AllRun(shop, "1"),
		w.history().SamePods(),
		w.history().AtMostDown(1),
		says(w.field("{.spec.template..image}"), image(shop, "2")),
	)
}

func undoneAfterPromotion(w target) {
	w.promoteAndUndo()
	w.submit(w.yaml("2"))
	w.mustKubectl("annotate", "inplacerollout", web, refit.UndoAnnotation+"-")
	w.must(
		equal("the replacement's tag", w.replacePod(podWith(w.history(), "1")), "1"),
		says(w.plugin(2, "", "status", web, "--watch"), "Undone"),
		says(w.plugin(1, "", "undo", web), "already"),
		says(w.plugin(0, "", "history", web), "undone"),
	)

	w.begin()
	w.submit(w.yaml("1"))
	w.awaitRollout(complete(three))
	w.mustKubectl("rollout", "status", w.ref(), "--timeout=1m")
	w.must(w.history().Restarted(shop, 0), w.history().SamePods(), w.untouched())
}

func undoneWhileHeld(w target) {
	w.hold("1")
	w.plugin(0, "", "pause", web)
	w.plugin(0, "", "undo", web)
	run := w.awaitRollout(undone(three)).Status.Run
	w.must(w.history().AllRun(shop, "1"), w.history().SamePods())
	w.awaitRun(w.name, run.Name, refit.RunSuperseded)

	w.plugin(0, "", "resume", web)
	w.plugin(0, "", "retry", web)
	w.must(equal("the attempt", w.awaitRollout(waiting("Holding")).Status.Run.Attempt, run.Attempt+1))
}

func undoRefused(w target) {
	w.start()
	w.mustKubectl("set", "env", w.ref(), "MODE=fast")
	w.settle(three)
	w.must(tryEdit(w.app, w.key(web), func(rollout *refit.InPlaceRollout) { rollout.Spec.Policy = refit.InPlaceOnly }))
	w.awaitRollout(complete(three))
	w.must(says(w.plugin(1, "", "undo", web), "InPlaceOnly", "cannot go back in place", "env"),
		says(w.plugin(1, "", "undo", web, "--to-revision=9"), "keeps no revision 9"))
	_, err := w.kubectl("annotate", "--overwrite", "inplacerollout", web, refit.UndoAnnotation+"=yes")
	w.must(refused(err, "<from>/<to>"))
	w.settle(three)
	w.must(w.untouched())
	w.plugin(0, "", "status", web)
}

func undoneThenDeleted(w target) {
	w.promoteAndUndo()
	w.removeRollout()
	w.must(equal("the replacement's tag", w.replacePod(podWith(w.history(), "1")), "1"), w.history().AllRun(shop, "1"))
}

func undoneSet(a *app) {
	a.startFleet(3)
	for _, tag := range []string{"2", "3"} {
		a.setSidecarImage(tag)
		a.awaitSet(complete(3))
	}
	newPodGets := func(tag string) error {
		pod := a.pod("probe")
		a.must(a.Create(a.t.Context(), pod, client.DryRunAll))
		return equal("a new pod's sidecar", imageOf(pod, proxy), image(proxy, tag))
	}
	for tag, args := range [][]string{{}, {"--to-revision=1"}} {
		a.plugin(0, "", append([]string{"undo", a.name}, args...)...)
		set, want := a.awaitSet(undone(3)), []string{"2", "1"}[tag]
		a.must(
			a.history().AllRun(proxy, want),
			newPodGets(want),
			equal("the spec's image", set.Spec.Containers[0].Image, image(proxy, "3")),
		)
	}
	a.plugin(0, "", "retry", a.name)
	a.awaitSet(complete(3))
	a.must(a.history().AllRun(proxy, "3"), a.history().SamePods(), a.history().AtMostDown(1), newPodGets("3"))
}

func imageOf(pod *corev1.Pod, name string) string {
	for _, container := range pod.Spec.Containers {
		if container.Name == name {
			return container.Image
		}
	}
	return ""
}

func undoneCanary(c released) {
	c.start(c.deployment(2), weights(50), c.stoppingAtTheEnd)
	c.setAppImage("2")
	c.await(flagger.WaitingPromotion, 1)
	c.plugin(0, "", "undo", web)
	c.must(says(c.plugin(2, "", "status", web, "--watch"), "undone"), c.neverServed("2", primaryService))

	c.hooks.agree(flagger.ConfirmPromotion)
	c.plugin(0, "", "retry", web)
	c.await(flagger.Succeeded, 2)
	c.plugin(0, "", "undo", web)
	c.plugin(2, "", "status", web, "--watch")
	c.serves(primaryService, "1", "1")
	c.must(
		c.noGap(),
		equal("the target's image", strings.HasSuffix(c.getDeployment().Spec.Template.Spec.Containers[0].Image, ":2"), true),
	)

	c.setAppImage("3")
	c.await(flagger.Succeeded, 4)
	c.serves(primaryService, "3", "3")
}

package integration

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/stack/embedded"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/launchorder"
)

func TestRelease(t *testing.T) {
	t.Parallel()
	r := startCanaryRig(t, embedded.Options{})
	var draining, rejected []target
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		draining, rejected = append(draining, target{r.newApp(t), kind}), append(rejected, target{r.newApp(t), kind})
	}
	judged, canary, fleet := target{r.newApp(t), "Deployment"}, r.newApp(t).forCanary(), r.newApp(t)
	together(t, draining, func(w target) {
		w.start(func(rollout *refit.InPlaceRollout) { *rollout.Spec.InPlaceUpdateStrategy.GracePeriodSeconds = 3600 })
		w.submit(w.yaml("2"))
		w.awaitTags(map[string]int{"1": 2, "1 (down)": 1})
	})
	together(t, rejected, func(w target) {
		w.create(w.gate(step("1", 0)))
		w.start(w.gatedRollout)
		w.submit(w.yaml("3-crash"))
		w.awaitRollout(rolledBack(three))
	})
	judged.hold("1")
	canary.start(canary.deployment(1), weights(20), canary.stoppingAtTheEnd)
	canary.setAppImage("2")
	canary.await(flagger.WaitingPromotion, 1)
	fleet.startFleet(1)
	fleet.must(
		says(fleet.plugin(1, "", "release"), "has to be down", "refit-injector"),
		says(fleet.plugin(1, "", "release", "--refit-namespace=default"), "has to be down"),
	)

	must(t, r.stack.Service(bus.InPlaceUpdater).Stop(t.Context()))
	ordered := fleet.pod("ordered")
	ordered.Annotations = map[string]string{launchorder.Annotation: launchorder.Ordered}
	fleet.create(ordered)
	fleet.must(says(launchorder.BarrierOf(ordered), "ordered-"))
	for _, name := range bus.Services() {
		must(t, r.stack.Service(name).Stop(t.Context()))
	}
	draining[0].mustKubectl("delete", "inplacerollout", web, "--wait=false")
	fleet.must(refused(fleet.Create(t.Context(), fleet.pod("blocked")), "webhook"))

	_, left, _ := strings.Cut(fleet.plugin(0, "", "release", "--wait=1m"), "Left for you:")
	must(
		t,
		says(left, "deployment/web in "+judged.name+": It stays held, since its Gate has not passed",
			"in "+judged.name+": It runs", "still sends 20%"),
	)
	together(t, draining, func(w target) {
		w.must(w.untouched(), equal("being left", strings.Contains(left, w.name), false))
		w.awaitNewPods("2")
		// The apply conflicts if the release has come to own the field that it put back.
		w.submit(w.yaml("2", map[string]string{
			"Deployment":  "paused: true",
			"StatefulSet": "updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}",
			"DaemonSet":   "updateStrategy: {type: OnDelete}",
		}[w.kind]))
	})
	draining[0].awaitAbsent(draining[0].key(web), &refit.InPlaceRollout{})
	fleet.until(func(h observe.History) error { return running(h, shop, map[string]int{"1": 2}) })
	eventually(t, func(ctx context.Context) error { return fleet.Create(ctx, fleet.pod("free")) })
	canary.must(equal("its finalizers", canary.get("canary/web", "{.metadata.finalizers}"), ""))

	for _, w := range rejected {
		w.must(
			says(left, w.ref()+" in "+w.name+": It stays held, since its Gate rejected"),
			w.history().AllRun(shop, "1"),
			w.history().SamePods(),
		)
		w.setImage("1")
	}
	_, left, _ = strings.Cut(fleet.plugin(0, "", "release"), "Left for you:")
	together(t, rejected, func(w target) {
		w.mustKubectl("rollout", "status", w.ref(), "--timeout=1m")
		w.must(w.untouched(), w.history().SamePods(), equal("being left", strings.Contains(left, w.name), false))
	})

	// A Refit that comes back carries on with what was left held.
	for _, name := range bus.Services() {
		must(t, r.stack.Service(name).Start(t.Context()))
	}
	judged.plugin(0, "", "promote", web)
	judged.awaitRollout(complete(three))
	judged.must(judged.history().AllRun(shop, "2"), judged.history().SamePods())
	eventually(t, func(ctx context.Context) error {
		var pod corev1.Pod
		return errors.Join(
			fleet.Get(ctx, fleet.key("ordered"), &pod),
			equal("its launch being complete", pod.Annotations[launchorder.CompletedAnnotation], "true"),
		)
	})
}

// together does the same to several workloads at once.
func together(t *testing.T, targets []target, do func(target)) {
	t.Helper()
	var running sync.WaitGroup
	for _, w := range targets {
		running.Go(func() {
			t.Run(w.kind, func(t *testing.T) {
				scoped := *w.app
				scoped.t = t
				do(target{&scoped, w.kind})
			})
		})
	}
	running.Wait()
	if t.Failed() {
		t.FailNow()
	}
}

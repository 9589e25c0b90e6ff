package integration

import (
	"context"
	"strings"
	"testing"

	"refit.dev/deploy/test/stack/embedded"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestCanaryDeletion(t *testing.T) {
	t.Parallel()
	r := startCanaryRig(t, embedded.Options{})
	r.run(t, withCanary(map[string]func(released){
		"deletion hands back to a target that is ready":           deletionHandsBack,
		"deletion with revertOnDeletion false hands nothing back": deletionWithoutHandBack,
		"deletion that orphans keeps the primary serving":         deletionOrphans,
		"deletion of a Canary that cannot be served is safe":      deletionWhileUnusable,
		"deletion of a suspended one of Flagger's hands back":     deletionBeforeAdoption,
		"deletion of such a one restores the user's route":        deletionRestoresRoute,
		"deletion waits for a router that is installed":           deletionWithoutRouter,
		"deletion of the namespace is not held up":                deletionOfNamespace,
		"a waiting deletion ends with a Helm rollback":            deletionEndedByHelm,
		"a waiting deletion ends with a Secret's revert":          deletionEndedByASecret,
		"a waiting deletion ends with a promotion":                deletionEndedByPromotion,
		"a waiting deletion ends by orphaning":                    deletionEndedByOrphaning,
		"a waiting deletion ends with the app's":                  deletionEndedByUninstall,
	}))
}

func deletionHandsBack(c released) {
	target, pods := c.gatedDeployment(2)
	c.create(c.ownService())
	c.start(target)
	pods.allow(func(isPrimary bool, _ string) bool { return isPrimary })
	c.mustKubectl("delete", "canary", web, "--wait=false")
	c.must(
		equal("the phase", c.awaitSaying("AwaitingTarget").Phase, flagger.Terminating),
		equal("the selector", c.get("service/web", "{.spec.selector.app}"), primaryService),
	)

	c.edit(option(refit.DrainAnnotation, "1h"))
	pods.allow(everyPod)
	c.awaitSaying("Draining")
	c.must(
		equal("the selector", c.get("service/web", "{.spec.selector.app}"), web),
		equal("the primary's pods", c.primary().Status.AvailableReplicas, 2),
		c.noGap(),
	)
	c.edit(option(refit.DrainAnnotation, "0s"))
	eventually(c.t, func(context.Context) error {
		return equal("what is left", c.get("canaries,deployments,services", "{.items[*].metadata.name}"), "web web")
	})
	c.must(c.apexNeverEmpty(), equal("the Service's annotations", c.get("service/web", "{.metadata.annotations}"), ""))
}

func deletionWithoutHandBack(c released) {
	c.start(c.deployment(1), func(canary *flagger.Canary) { canary.Spec.RevertOnDeletion = new(false) })
	c.mustKubectl("delete", "canary", web, "--timeout=2m")
	c.awaitField("deployments,services", "{.items[*].metadata.name} {.items[*].spec.replicas}", "web 0")

	c.mustKubectl("patch", "deployment/web", `--patch={"spec": {"replicas": 1}}`)
	c.must(equal("the target's size", *c.getDeployment().Spec.Replicas, 1))
}

func deletionOrphans(c released) {
	c.start(c.deployment(1))
	c.mustKubectl("delete", "canary", web, "--cascade=orphan", "--timeout=2m")
	c.must(
		equal("the primary's owners", len(c.primary().OwnerReferences), 0),
		equal("the selector", c.get("service/web", "{.spec.selector.app}"), primaryService),
		c.apexNeverEmpty(),
	)
}

// deleteAfterRejection returns once the deletion of a Canary that has rejected its target's image is waiting.
func (c released) deleteAfterRejection() {
	c.t.Helper()
	c.hooks.refuse(flagger.PreRollout)
	c.create(c.ownService())
	c.start(c.deployment(1), c.calling(flagger.PreRollout))
	c.setAppImage("2")
	c.await(flagger.Failed, 1)
	c.must(says(c.mustKubectl("delete", "canary", web, "--wait=false"), "this deletion waits"))
	c.awaitSaying("TargetNotPromoted", "kubectl refit promote")
}

func deletionEndedByPromotion(c released) {
	c.deleteAfterRejection()
	c.serves(web, "1")
	c.steer(refit.PromoteAnnotation)
	c.awaitField("canaries,deployments,services", allNames, "web web")
	c.serves(web, "2")
	c.must(c.apexNeverEmpty())
}

func deletionEndedByOrphaning(c released) {
	c.deleteAfterRejection()
	c.mustKubectl("delete", "canary", web, "--cascade=orphan", "--timeout=2m")
	c.serves(web, "1")
	c.must(
		equal("the primary's owners", len(c.primary().OwnerReferences), 0),
		equal("the target's size", *c.getDeployment().Spec.Replicas, 0),
	)

	c.create(c.canary(c.calling(flagger.PreRollout)))
	c.await(flagger.Failed, 1)
	c.must(
		c.neverServed("2", canaryService, primaryService),
		c.apexNeverEmpty(),
		equal("the primary's owners", len(c.primary().OwnerReferences), 1),
	)
}

func deletionEndedByUninstall(c released) {
	c.deleteAfterRejection()
	c.mustKubectl("delete", "service/web", "deployment/web")
	c.awaitField("canaries,deployments,services", allNames, "")
}

// deletionEndedByHelm has a chart with no replicas, as for an autoscaler. No apply of it would give the target a pod.
func deletionEndedByHelm(c released) {
	manifests := strings.Replace(appManifests("{{ .Values.tag }}", 8080), "  replicas: 2\n", "", 1)
	upgrade := c.tools().chart(manifests)
	c.must(upgrade("1", "--wait"))
	c.hooks.refuse(flagger.PreRollout)
	c.create(c.canary(c.calling(flagger.PreRollout)))
	c.await(flagger.Initialized, 0)
	c.must(refused(upgrade("2", "--wait"), "Failed"))
	c.await(flagger.Failed, 1)
	c.begin()
	c.mustKubectl("delete", "canary", web, "--wait=false")
	c.awaitSaying("TargetNotPromoted")
	c.must(refused(upgrade("2", "--wait"), "Failed"))

	c.must(says(c.mustKubectl("scale", "deployment/web", "--replicas=2"), "stays at 0"))

	// Applying the Canary again does not bring it back, so no run can judge a fix.
	c.must(
		says(c.mustKubectl("label", "canary/web", "applied=again"), "is being deleted"),
		refused(upgrade("3", "--wait"), "Failed"),
	)
	c.awaitSaying("TargetNotPromoted", "No run can judge it")

	c.must(c.helm("rollback", web, "1", "--wait", "--namespace", c.name))
	c.awaitField("canaries,deployments,services", allNames, "web web")
	c.serves(web, "1")
	c.must(c.apexNeverEmpty(), c.noPodWith("2"), c.noPodWith("3"))
}

func deletionEndedByASecret(c released) {
	upgrade := c.tools().chart(settingsSecret, appManifests("1", 8080))
	c.must(upgrade("red", "--wait"))
	c.create(c.canary(c.stoppingAtTheEnd))
	c.await(flagger.Initialized, 0)
	result := inBackground(func() error { return upgrade("blue", "--wait") })
	c.await(flagger.WaitingPromotion, 1)
	c.mustKubectl("delete", "canary", web, "--wait=false")
	c.must(refused(<-result, "Failed"))
	c.awaitSaying("TargetNotPromoted", "deleted during its run")

	c.must(upgrade("red", "--wait"))
	c.awaitField("canaries,deployments,services", allNames, "web web")
	c.must(c.apexNeverEmpty())
}

func deletionWhileUnusable(c released) {
	c.start(c.deployment(1), c.stoppingAtTheEnd, reverting)
	c.setAppImage("2")
	c.await(flagger.WaitingPromotion, 1)
	c.must(
		refused(
			tryEdit(c.app, c.key(web), func(canary *flagger.Canary) { canary.Spec.Provider = "kubernetes" }),
			"while the canary has traffic",
		),
	)
	c.edit(func(canary *flagger.Canary) { canary.Spec.Service.GatewayRefs = nil })
	c.awaitSaying("gatewayRefs")
	c.mustKubectl("delete", "canary", web, "--wait=false")
	c.must(equal("the weight", c.awaitSaying("TargetNotPromoted").CanaryWeight, 0))
	c.setAppImage("1")
	c.awaitField("canaries,deployments", allNames, "web")
	c.must(equal("the target's label", c.getDeployment().Labels[refit.ServingLabel], ""))
}

func deletionRestoresRoute(c released) {
	c.mustApply(`
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec: {parentRefs: [{name: gateway}], rules: [{backendRefs: [{name: web, port: 80}]}]}`)
	c.start(c.deployment(1))
	backends := func() string { return c.get("httproute/web", "{..backendRefs[*].name}") }
	c.must(says(backends(), primaryService))
	c.edit(func(canary *flagger.Canary) {
		canary.Spec.Analysis.Match = []flagger.Match{{SourceLabels: map[string]string{"app": "tester"}}}
	})
	c.awaitSaying("NotSupported")
	c.mustKubectl("delete", "canary", web, "--timeout=1m")
	c.must(equal("the route's backends", backends(), web))
}

func deletionWithoutRouter(c released) {
	c.create(c.ownService())
	c.start(c.deployment(1), iterations(1), func(canary *flagger.Canary) {
		canary.Spec.Provider, canary.Spec.Service.GatewayRefs = "kubernetes", nil
	})
	c.edit(func(canary *flagger.Canary) { canary.Spec.Provider = "istio" })
	c.awaitSaying("KindNotInstalled")
	c.mustKubectl("delete", "canary", web, "--wait=false")
	c.awaitSaying("KindNotInstalled", "The deletion waits")
	c.edit(func(canary *flagger.Canary) { canary.Spec.Provider = "kubernetes" })
	c.awaitField("canaries,deployments,services", allNames, "web web")
	c.must(c.apexNeverEmpty())
}

func deletionBeforeAdoption(c released) {
	c.asFlaggerLeftIt(flagger.Succeeded, "1")
	c.edit(reverting, func(canary *flagger.Canary) { canary.Spec.Suspend = true }, takeOver)
	c.awaitSaying("Suspended")
	c.mustKubectl("delete", "canary", web, "--timeout=1m")
	c.must(equal("the selector", c.get("service/web", "{.spec.selector.app}"), web), c.apexNeverEmpty())
}

func deletionOfNamespace(c released) {
	c.start(c.deployment(1), c.stoppingAtTheEnd, reverting)
	c.setAppImage("2")
	c.await(flagger.WaitingPromotion, 1)
	c.mustKubectl("delete", "namespace", c.name, "--wait=false")
	eventually(c.t, func(context.Context) error { return equal("the Canaries", c.get("canaries", "{.items}"), "[]") })
}

package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/deploy/test/stack/embedded"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/conditions"
)

func TestCanaryAndTheUsersTools(t *testing.T) {
	t.Parallel()
	r := startCanaryRig(t, embedded.Options{})
	r.run(t, withCanary(map[string]func(released){
		"Helm, with the Canary outside the chart":      func(c released) { helmIsRightAboutACanary(c, false) },
		"Helm, with the Canary inside the chart":       func(c released) { helmIsRightAboutACanary(c, true) },
		"Helm rolls back to before the Canary":         helmRemovesTheCanary,
		"Helm uninstalls the app and not its Canary":   helmReinstalls,
		"Helm's legacy wait":                           legacyWaitIsRightAboutACanary,
		"Helm waits for a release of a Secret alone":   helmWaitsForAConfig,
		"every kind of apply changes nothing":          everyApplyIsHarmless,
		"a DaemonSet keeps its own node selector":      daemonSetIsApplied,
		"kubectl wait is not answered by the last run": waitIsForTheNewRun,
		"replicas go to the primary":                   replicasGoToThePrimary,
		"a release moves the app to another port":      releaseMovesPort,
		"the target comes back with another selector":  recreatedWithAnotherSelector,
	}))
	r.run(t, withCanary(map[string]func(released){"the app stays safe while the injector is down": withInjectorDown}))
}

// appManifests are a Deployment, a Service with two ports and a route, as a chart would spell them.
func appManifests(tag string, port int) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: %[2]d}, {name: admin, port: 9000}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: shop
        image: "%[1]s"
        ports: [{containerPort: %[2]d}]
        envFrom: [{secretRef: {name: settings, optional: true}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec: {parentRefs: [{name: gateway}], rules: [{backendRefs: [{name: web, port: 80}]}]}
`, image(shop, tag), port)
}

func (c released) tools() target { return target{c.app, "Deployment"} }

// judgedByHooks makes the rollout webhook decide each run, and keeps a run that passes until it is confirmed.
func (c released) judgedByHooks(canary *flagger.Canary) {
	c.calling(flagger.Rollout)(canary)
	c.stoppingAtTheEnd(canary)
}

// noPodWith checks that no pod with a tag has been created since the history began.
func (c released) noPodWith(tag string) error { return c.history().CreatedWith(shop, tag, 0) }

func helmIsRightAboutACanary(c released, inside bool) {
	manifests := []string{appManifests("{{ .Values.tag }}", 8080)}
	canary := c.canary(c.judgedByHooks)
	if inside {
		manifests = append(manifests, c.manifestOf(canary))
	}
	upgrade := c.tools().chart(manifests...)
	c.must(upgrade("1", "--wait"))
	if inside {
		c.must(equal("the phase", c.get("canary/web", "{.status.phase}"), "Initialized"))
	} else {
		c.create(canary)
	}
	c.await(flagger.Initialized, 0)

	result := inBackground(func() error { return upgrade("2", "--wait") })
	c.await(flagger.WaitingPromotion, 1)
	c.tools().stillWaits(result)
	c.hooks.agree(flagger.ConfirmPromotion)
	c.must(<-result, equal("the primary's image", c.get("deployment/web-primary", "{..image}"), image(shop, "2")))

	// Helm's own timeout would give another message.
	c.hooks.refuse(flagger.Rollout)
	c.must(refused(upgrade("3", "--wait", "--rollback-on-failure"), "has been rolled back", "Failed"))
	c.must(refused(upgrade("3", "--wait"), "Failed"))
	c.await(flagger.Failed, 3)
	c.begin()
	c.must(refused(upgrade("3", "--wait"), "Failed"), upgrade("2", "--wait"))
	c.must(
		c.noPodWith("3"),
		c.apexNeverEmpty(),
		c.noGap(),
		equal("the ports", c.get("services", "{.items[*].spec.ports[*].port}"), "80 9000 80 9000 80 9000"),
	)
}

func (c released) manifestOf(canary *flagger.Canary) string {
	canary.APIVersion, canary.Kind = flagger.GroupVersion().String(), "Canary"
	text, err := yaml.Marshal(canary)
	c.must(err)
	return string(text)
}

func helmRemovesTheCanary(c released) {
	app := appManifests("{{ .Values.tag }}", 8080)
	c.must(c.tools().chart(app)("1", "--wait"))
	upgrade := c.tools().chart(app, c.manifestOf(c.canary()))
	c.must(upgrade("1", "--wait"), upgrade("2", "--wait"))
	c.must(c.helm("rollback", web, "1", "--wait", "--namespace", c.name))
	c.must(equal("the target's pods", c.getDeployment().Status.AvailableReplicas, 2))
	c.serves(web, "1", "1")
	c.awaitField("canaries,deployments,services", allNames, "web web")
	c.must(c.apexNeverEmpty())
}

func helmReinstalls(c released) {
	manifests := appManifests("1", 8080)
	upgrade := c.tools().chart(manifests)
	c.must(upgrade("1", "--wait"))
	c.create(c.canary())
	c.await(flagger.Initialized, 0)
	c.must(c.helm("uninstall", web, "--wait", "--timeout=1m", "--namespace", c.name), upgrade("1", "--wait"))
	c.serves(web, "1", "1")

	service, _, _ := strings.Cut(manifests, "---")
	c.tools().submit(service, "replace", "--force")
	c.serves(web, "1", "1")
	c.must(equal("the ports", c.get("services", "{.items[*].spec.ports[*].port}"), "80 9000 80 9000 80 9000"))

	// A Service that stays away is made by the Canary, on the port that works.
	c.mustKubectl("delete", "service/web")
	c.awaitField("service/web", "{.metadata.ownerReferences[0].kind} {.spec.ports[*].targetPort}", "Canary 8080")
}

func legacyWaitIsRightAboutACanary(c released) {
	const wait = "--wait=legacy"
	upgrade := c.tools().chart(appManifests("{{ .Values.tag }}", 8080))
	c.must(upgrade("1", wait))
	c.create(c.canary(c.calling(flagger.Rollout)))
	c.await(flagger.Initialized, 0)
	c.must(upgrade("2", wait))
	c.must(equal("the primary's image", c.get("deployment/web-primary", "{..image}"), image(shop, "2")))

	c.hooks.refuse(flagger.Rollout)
	c.must(upgrade("3"))
	c.await(flagger.Failed, 2)
	_, err := c.kubectl("rollout", "status", "deployment/web", "--timeout=1m")
	c.must(
		refused(err, "exceeded its progress deadline"),
		refused(upgrade("3", wait, "--timeout=5s"), "deadline exceeded"),
	)
	c.must(upgrade("2", wait))
	c.must(equal("the marked ReplicaSets", c.get("replicasets", `{..labels.refit\.dev/rejected}`), ""))
}

// settingsSecret is the Secret that appManifests reads. The chart's one value is its content.
const settingsSecret = `
apiVersion: v1
kind: Secret
metadata: {name: settings}
stringData: {colour: "{{ .Values.tag }}"}`

func helmWaitsForAConfig(c released) {
	upgrade := c.tools().chart(settingsSecret, appManifests("1", 8080))
	c.must(upgrade("red", "--wait"))
	c.hooks.refuse(flagger.Rollout)
	c.create(c.canary(c.calling(flagger.Rollout)))
	c.await(flagger.Initialized, 0)
	c.must(refused(upgrade("blue", "--wait"), "Failed"))
	c.hooks.agree(flagger.Rollout)
	c.must(upgrade("green", "--wait"))
	copied := c.get("deployment/web-primary", "{..secretRef.name}")
	c.must(equal("the colour", c.get("secret/"+copied, "{.data.colour}"), "Z3JlZW4="), upgrade("green", "--wait"))
}

func everyApplyIsHarmless(c released) {
	applyAgain := func(tag string) {
		manifests := appManifests(tag, 8080)
		c.tools().submit(manifests)
		// Two managers of an HTTPRoute conflict without Refit too, over the defaults in its lists.
		c.tools().submit(manifests[:strings.LastIndex(manifests, "---")], "apply", "--server-side", "--field-manager=other")
		c.tools().submit(manifests, "apply")
		c.tools().submit(manifests, "replace")
	}
	c.tools().submit(appManifests("1", 8080))
	c.serves(web, "1", "1")
	c.create(c.canary(c.judgedByHooks))
	c.await(flagger.Initialized, 0)
	c.tools().submit(appManifests("1", 8080))

	c.tools().submit(appManifests("2", 8080))
	c.await(flagger.WaitingPromotion, 1)
	c.tools().submit(appManifests("2", 8080))
	c.serves(canaryService, "2", "2")
	c.steer(refit.AbortAnnotation)
	c.await(flagger.Failed, 1)

	c.begin()
	applyAgain("2")
	c.must(says(c.mustKubectl("scale", "deployment/web", "--replicas=2"), "stays at 0"))
	c.await(flagger.Failed, 1)
	c.must(
		c.noPodWith("2"),
		c.apexNeverEmpty(),
		c.noGap(),
		equal("the target's size", *c.getDeployment().Spec.Replicas, 0),
		equal("Flux being told to leave the Service", strings.Contains(c.get("service/web", "{.metadata}"), "fluxcd"), false),
	)
}

func daemonSetIsApplied(c released) {
	set := target{c.app, "DaemonSet"}
	manifest := func(tag, nodeSelector string) string { return set.yaml(tag) + "      " + nodeSelector }
	const onLinux = "nodeSelector: {kubernetes.io/os: linux}"
	set.submit(manifest("1", onLinux))
	c.create(c.canary(ofKind("DaemonSet"), c.stoppingAtTheEnd))
	c.await(flagger.Initialized, 0)
	set.submit(manifest("1", onLinux))
	c.must(says(set.field("{..nodeSelector}"), flagger.ParkingLabel))

	set.submit(manifest("2", ""))
	result := inBackground(func() error {
		_, err := c.kubectl("rollout", "status", set.ref(), "--timeout=2m")
		return err
	})
	c.await(flagger.WaitingPromotion, 1)
	set.stillWaits(result)
	c.hooks.agree(flagger.ConfirmPromotion)
	c.must(<-result)
	c.must(
		equal("the primary", c.get("daemonset/web-primary", "{..image}{..nodeSelector}"), image(shop, "2")),
		equal("the target's conditions", set.field("{.status.conditions}"), ""),
	)
}

func waitIsForTheNewRun(c released) {
	c.start(c.deployment(1), c.stoppingAtTheEnd, func(canary *flagger.Canary) { canary.Spec.SkipAnalysis = true })
	for _, tag := range []string{"2", "3", "1"} {
		c.setAppImage(tag)
		var canary flagger.Canary
		c.must(c.Get(c.t.Context(), c.key(web), &canary))
		promoted := conditions.FindOnCanary(canary.Status.Conditions, refit.ConditionPromoted)
		c.must(equal("Promoted", promoted.Status, metav1.ConditionUnknown))
		c.mustKubectl("wait", "--for=condition=promoted", "canary/web", "--timeout=2m")
		c.must(equal("the primary's image", c.get("deployment/web-primary", "{..image}"), image(shop, tag)))
	}
}

func (c released) awaitField(what, path, want string) {
	c.t.Helper()
	eventually(c.t, func(context.Context) error {
		got, err := c.kubectl("get", what, "--output=jsonpath="+path)
		return errors.Join(err, equal(path+" of "+what, got, want))
	})
}

func replicasGoToThePrimary(c released) {
	c.start(c.deployment(2))
	c.mustKubectl("patch", "deployment/web", `--patch={"spec": {"replicas": 3}}`)
	c.mustKubectl("rollout", "status", "deployment/web", "--timeout=2m")
	c.must(equal("the primary's pods", c.primary().Status.AvailableReplicas, 3))

	c.mustKubectl("scale", "deployment/web", "--replicas=1")
	c.awaitField("deployments", "{.items[*].spec.replicas}", "0 1")

	// Neither a release nor a manifest with no replicas undoes scaling by hand.
	c.mustKubectl("scale", "deployment/web-primary", "--replicas=2")
	c.setAppImage("2")
	c.await(flagger.Succeeded, 1)
	c.must(equal("the primary's size", *c.primary().Spec.Replicas, 2), c.neverServed("1", canaryService), c.noGap())
}

func releaseMovesPort(c released) {
	const ports = "{.items[*].spec.ports[0].targetPort}"
	c.tools().submit(appManifests("1", 8080))
	c.create(c.canary(c.judgedByHooks))
	c.await(flagger.Initialized, 0)

	c.tools().submit(appManifests("2", 9090))
	c.await(flagger.WaitingPromotion, 1)
	c.must(equal("the ports of web, web-canary and web-primary", c.get("services", ports), "8080 9090 8080"))
	c.hooks.agree(flagger.ConfirmPromotion)
	c.await(flagger.Succeeded, 1)
	c.must(equal("the ports", c.get("services", ports), "9090 9090 9090"), says(c.weightsSeen(), "50 100 0"))

	c.hooks.refuse(flagger.Rollout)
	c.tools().submit(appManifests("3", 7070))
	c.await(flagger.Failed, 2)
	c.tools().submit(appManifests("2", 9090))
	c.await(flagger.Succeeded, 2)
	c.awaitField("services", ports, "9090 9090 9090")
}

func recreatedWithAnotherSelector(c released) {
	c.create(c.ownService())
	c.start(c.deployment(2), c.stoppingAtTheEnd)
	c.must(c.Delete(c.t.Context(), c.getDeployment()))
	c.awaitSaying("TargetNotFound")

	renamed, own := c.deployment(2), map[string]string{"app": shop, "tier": "front"}
	renamed.Spec.Selector.MatchLabels, renamed.Spec.Template.Labels = own, own
	renamed.Spec.Template.Spec.Containers[0].Image = image(shop, "2")
	c.mustKubectl("set", "selector", "service/web", "app=shop,tier=front")
	c.create(renamed)
	c.must(equal("the size that it was created with", *renamed.Spec.Replicas, 0))
	c.await(flagger.WaitingPromotion, 1)
	c.serves(web, "1", "1")
	c.hooks.agree(flagger.ConfirmPromotion)
	c.await(flagger.Succeeded, 1)
	c.serves(web, "2", "2")

	c.mustKubectl("delete", "canary", web, "--timeout=2m")
	c.serves(web, "2", "2")
	c.must(
		c.apexNeverEmpty(),
		equal("the selector", c.get("service/web", "{.spec.selector}"), `{"app":"shop","tier":"front"}`),
	)
}

func withInjectorDown(c released) {
	deployment, pods := c.gatedDeployment(2)
	c.create(c.ownService())
	c.start(deployment, c.stoppingAtTheEnd)
	c.setAppImage("2")
	c.await(flagger.WaitingPromotion, 1)
	c.must(c.stack.Service(bus.Injector).Stop(c.t.Context()))

	_, err := c.kubectl("set", "selector", "service/web", "app=web")
	c.must(refused(err, "failed calling webhook"))
	c.mustKubectl("annotate", "service/web", "balancer=ready")

	// The target's status cannot say that its pods have failed.
	pods.allow(func(isPrimary bool, _ string) bool { return isPrimary })
	c.when(func(status flagger.CanaryStatus) error { return equal("the weight", status.CanaryWeight, 0) })
	c.must(c.apexNeverEmpty())
}

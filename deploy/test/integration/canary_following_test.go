package integration

import (
	"context"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/deploy/test/stack/embedded"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestWhatFollowsACanarysPrimary(t *testing.T) {
	t.Parallel()
	startCanaryRig(t, embedded.Options{}).run(t, withCanary(map[string]func(released){
		"what selected the app selects the primary":      selectorsFollow,
		"what cannot be kept is named before a takeover": notKeptIsNamed,
		"what Flagger's users had is left alone":         foundSelectorsAreLeftAlone,
		"an autoscaler's copy follows, and goes":         autoscalerFollows,
		"the primary's own autoscaler is left to it":     primarysOwnAutoscaler,
		"a mistyped targetPort is named, and not used":   mistypedTargetPort,
		"a former route and former Services go":          formerRouteGoes,
		"a suspended Canary copies no rotated Secret":    suspendedCopiesNothing,
	}))
}

const selectingManifests = `
{apiVersion: v1, kind: Service, metadata: {name: admin}, spec: {selector: {app: web}, ports: [{port: 9000}]}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: closed}
spec: {podSelector: {matchLabels: {app: web}}, ingress: [{from: [{podSelector: {matchLabels: {app: gateway}}}]}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: db}
spec: {podSelector: {matchLabels: {app: db}}, ingress: [{from: [{podSelector: {matchLabels: {app: web}}}]}]}
`

const allNames = "{.items[*].metadata.name}"

// neverEmpty checks that a Service has had a ready pod ever since it first had one.
func (c released) neverEmpty(service string) error {
	served := false
	for _, moment := range c.moments() {
		if served && len(moment.Tags[service]) == 0 {
			return fmt.Errorf("service %s had no pods: %+v", service, moment)
		}
		served = len(moment.Tags[service]) > 0
	}
	return equal("Service "+service+" having pods", served, true)
}

func selectorsFollow(c released) {
	c.installSet()
	c.create(c.deployment(2))
	c.tools().submit(selectingManifests)
	c.serves("admin", "1", "1")
	c.create(c.canary())
	c.await(flagger.Initialized, 0)
	c.awaitField("pdb/web-primary", "{.status.currentHealthy} {.status.disruptionsAllowed}", "2 1")
	c.awaitField("networkpolicies", allNames, "closed closed-web-primary db db-with-web-primary")
	for _, pod := range c.history().Now {
		c.must(equal("the containers of "+pod.Name, len(pod.Containers), 2))
	}

	c.tools().submit(strings.Replace(selectingManifests, "minAvailable: 1", "minAvailable: 2", 1))
	c.awaitField("pdb/web-primary", "{.spec.minAvailable}", "2")
	c.mustKubectl("delete", "networkpolicy/closed")
	c.awaitField("networkpolicies", allNames, "db db-with-web-primary")

	c.mustKubectl("delete", "canary", web, "--timeout=2m")
	c.awaitField("deployments,pdb,networkpolicies,services", allNames, "web web db admin web")
	c.must(
		c.neverEmpty("admin"),
		equal("the Service", c.get("service/admin", "{.spec.selector}{.metadata.labels}"), `{"app":"web"}`),
		equal("the target", c.get("deployment/web", `{.spec.replicas}{.metadata.labels.refit\.dev/canary}`), "2"),
	)
}

func notKeptIsNamed(c released) {
	front, worker := c.deployment(1), c.deployment(1)
	front.Spec.Template.Labels["role"] = "front"
	worker.Name, worker.Spec.Template.Labels["role"] = "worker", "worker"
	c.create(front)
	c.create(worker)
	c.mustKubectl("rollout", "status", "deployment/worker", "--timeout=1m")
	c.create(c.budget(1))
	c.mustKubectl("autoscale", "deployment/web", "--max=3")
	c.create(c.canary())
	c.awaitSaying("NotKept", "PodDisruptionBudget/web also selects the pods of Deployment worker", "spec.autoscalerRef")
	c.must(equal("the Deployments", c.get("deployments", allNames), "web worker"))

	c.edit(autoscaled("HorizontalPodAutoscaler"), option(refit.LeaveAloneAnnotation, "PodDisruptionBudget/web"))
	c.await(flagger.Initialized, 0)
	c.must(equal("the budgets", c.get("pdb", allNames), web))
}

func foundSelectorsAreLeftAlone(c released) {
	c.asFlaggerLeftIt(flagger.Succeeded, "1")
	c.mustApply(selectingManifests)
	c.edit(takeOver)
	c.awaitField("canary/web", "{.status.selecting.leftAlone[*]}", "Service/admin NetworkPolicy/closed NetworkPolicy/db")
	c.awaitField("pdb,networkpolicies", allNames, "web web-primary closed db")
	c.must(equal("the selector", c.get("service/admin", "{.spec.selector.app}"), web))

	c.edit(option(refit.LeaveAloneAnnotation, "NetworkPolicy/closed"))
	c.awaitField("service/admin", "{.spec.selector.app}", primaryService)
	c.awaitField("networkpolicies", allNames, "closed db db-with-web-primary")
}

func autoscalerFollows(c released) {
	const bounds = "{.spec.minReplicas} {.spec.maxReplicas} {.metadata.annotations.team}"
	c.create(c.deployment(2))
	c.mustKubectl("autoscale", "deployment/web", "--min=2", "--max=5")
	c.create(c.canary(autoscaled("HorizontalPodAutoscaler")))
	c.await(flagger.Initialized, 0)

	c.mustKubectl(
		"patch",
		"hpa/web",
		`--patch={"metadata": {"annotations": {"team": "shop"}}, "spec": {"maxReplicas": 6}}`,
	)
	c.awaitField("hpa/web-primary", bounds, "2 6 shop")
	c.mustKubectl("annotate", "hpa/web", "team-")
	c.edit(func(canary *flagger.Canary) {
		canary.Spec.AutoscalerRef.PrimaryScalerReplicas = &flagger.ReplicaBounds{MinReplicas: new(int32(3))}
	})
	c.awaitField("hpa/web-primary", bounds+".", "3 6 .")

	c.edit(func(canary *flagger.Canary) { canary.Spec.AutoscalerRef.Name = "wbe" })
	c.awaitSaying("HorizontalPodAutoscaler/wbe does not exist")
	c.must(equal("the autoscalers", c.get("hpa", allNames), "web web-primary"))

	c.mustKubectl("scale", "deployment/web-primary", "--replicas=4")
	c.edit(func(canary *flagger.Canary) { canary.Spec.AutoscalerRef = nil })
	c.awaitField("hpa", allNames, web)
	c.awaitSaying("HorizontalPodAutoscaler/web scales the target")
	c.must(equal("the primary's size", *c.primary().Spec.Replicas, 4))
}

func primarysOwnAutoscaler(c released) {
	c.start(c.deployment(1))
	c.mustKubectl("autoscale", "deployment/web-primary", "--name=own", "--min=1", "--max=9")
	c.mustKubectl("scale", "deployment/web-primary", "--replicas=3")
	c.editDeployment(func(target *appsv1.Deployment) {
		target.Spec.Replicas = new(int32(2))
		target.Spec.Template.Spec.Containers[0].Image = image(shop, "2")
	})
	c.await(flagger.Succeeded, 1)
	c.must(equal("the primary's size", *c.primary().Spec.Replicas, 3))
}

func formerRouteGoes(c released) {
	c.start(c.deployment(1))
	c.edit(func(canary *flagger.Canary) { canary.Spec.Service.Name = shop })
	c.awaitField("services,httproutes", allNames, "shop shop-canary shop-primary shop")
	c.edit(iterations(1), func(canary *flagger.Canary) { canary.Spec.Provider = "kubernetes" })
	c.awaitField("services,httproutes", allNames, "shop shop-canary shop-primary")
	c.serves(shop, "1")
}

func suspendedCopiesNothing(c released) {
	c.create(&corev1.Secret{ObjectMeta: c.meta("login"), StringData: map[string]string{"key": "0"}})
	reader := c.deployment(1)
	reader.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{
		{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "login"}}},
	}
	c.start(reader)
	c.edit(func(canary *flagger.Canary) { canary.Spec.Suspend = true })
	c.awaitSaying("Suspended")
	for rotation := range 5 {
		c.mustKubectl("patch", "secret/login", fmt.Sprintf(`--patch={"stringData": {"key": "rotation %d"}}`, rotation))
		eventually(c.t, func(context.Context) error {
			return says(c.get("controllerrevisions", "{.items[*].revision}"), fmt.Sprint(rotation+2))
		})
	}
	eventually(c.t, func(context.Context) error {
		return equal("the revisions", len(strings.Fields(c.get("controllerrevisions", allNames))), 3)
	})
	c.must(equal("the Secrets", len(strings.Fields(c.get("secrets", allNames))), 2))

	c.edit(func(canary *flagger.Canary) { canary.Spec.Suspend = false })
	c.await(flagger.Succeeded, 1)
	copied := c.get("deployment/web-primary", "{..secretRef.name}")
	c.must(equal("the primary's key", c.get("secret/"+copied, "{.data.key}"), "cm90YXRpb24gNA=="))
}

func mistypedTargetPort(c released) {
	const ports = "{.items[*].spec.ports[0].targetPort}"
	targetPort := func(port string) canaryEdit {
		return func(canary *flagger.Canary) { canary.Spec.Service.TargetPort = new(intstr.Parse(port)) }
	}
	c.tools().submit(appManifests("1", 8080))
	c.create(c.canary(targetPort("htpp")))
	c.awaitSaying("NotKept", "TargetPort/htpp")
	c.edit(targetPort("8080"))
	c.await(flagger.Initialized, 0)

	c.edit(targetPort("8081"))
	c.awaitSaying("TargetPort/8081")
	c.must(equal("the ports", c.get("services", ports), "8080 8080 8080"))
	c.edit(option(refit.LeaveAloneAnnotation, "TargetPort/8081"))
	c.awaitField("services", ports, "8080 8081 8081")
}

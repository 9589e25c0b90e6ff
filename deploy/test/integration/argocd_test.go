package integration

import (
	"context"
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"refit.dev/deploy/test/scenarios/argocd"
	"refit.dev/deploy/test/scenarios/user"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/workload"
)

// synced is an app as Argo CD sees it.
type synced struct {
	*app
	settings argocd.Settings
}

func seenByArgoCD(t *testing.T, r *rig) {
	settings, err := argocd.Load()
	must(t, err)
	scenarios := map[string]func(*app){}
	for name, scenario := range map[string]func(synced){
		"an InPlaceRollout's health": synced.rolloutHealth,
		"a SidecarSet":               synced.set,
		"a Canary":                   synced.canary,
		"a held Deployment":          func(s synced) { s.held("Deployment", "replicas: 1") },
		"a held StatefulSet": func(s synced) {
			s.held("StatefulSet", "updateStrategy: {rollingUpdate: {partition: 0}}")
		},
		"a held DaemonSet": func(s synced) { s.held("DaemonSet", "updateStrategy: {type: RollingUpdate}") },
	} {
		scenarios[name] = func(a *app) { scenario(synced{a, settings}) }
	}
	r.run(t, scenarios)
}

func (s synced) parse(manifest string) *unstructured.Unstructured {
	s.t.Helper()
	object := &unstructured.Unstructured{}
	s.must(yaml.Unmarshal([]byte(manifest), object))
	return object
}

func (s synced) live(name string) *unstructured.Unstructured {
	s.t.Helper()
	return s.parse(s.mustKubectl("get", name, "--output=json"))
}

func (s synced) apply(manifest string) {
	s.t.Helper()
	_, err := s.KubectlWith(s.t.Context(), manifest, "apply", "--filename=-", "--namespace", s.name)
	s.must(err)
}

func (s synced) is(object *unstructured.Unstructured, status string, parts ...string) {
	s.t.Helper()
	health, err := s.settings.Health(s.t.Context(), object)
	s.must(err, equal("the health ("+health.Message+")", health.Status, status), says(health.Message, parts...))
}

// inSync checks that an object is in sync, and that it would not be without Refit's settings for Argo CD.
func (s synced) inSync(manifest, name string) {
	s.t.Helper()
	eventually(s.t, func(ctx context.Context) error {
		live := s.live(name)
		with, withErr := s.settings.Difference(ctx, s.parse(manifest), live)
		without, withoutErr := argocd.Settings{}.Difference(ctx, s.parse(manifest), live)
		s.must(withErr, withoutErr)
		return errors.Join(
			equal("the difference", with, ""),
			equal(name+" differing without the settings", without != "", true),
		)
	})
}

func (s synced) rolloutHealth() {
	const name = "inplacerollout/" + web
	gate := s.gate(step("1", 0))
	gate.Spec.Steps[0].Approval = true
	s.create(gate)
	s.startWorkload(2, s.gatedRollout)
	s.is(s.live(name), "Healthy")
	s.is(
		s.parse(s.mustKubectl("patch", name, "--type=merge", `--patch={"spec": {"maxUnavailable": 2}}`, "--output=json")),
		"Progressing",
		"latest change",
	)
	s.awaitRollout(complete(2))

	// A sync must not look finished between the write to the workload and the rollout's first step.
	s.steer("inplacerollout", refit.PausedAnnotation, "true")
	s.setAppImage("2")
	if health, err := s.settings.Health(s.t.Context(), s.live(name)); err != nil || health.Status == "Healthy" {
		s.t.Errorf("right after the change: got %v and %v", health, err)
	}
	s.steer("inplacerollout", refit.PausedAnnotation, "false")
	run := s.awaitRollout(waiting("AwaitingApproval")).Status.Run.Name
	s.is(s.live(name), "Suspended", refit.ApproveAnnotation)
	s.is(s.live("gaterun/"+run), "Progressing")

	s.steer("inplacerollout", refit.AbortAnnotation, run)
	s.awaitRollout(rolledBack(2))
	s.awaitRun(s.name, run, refit.RunRejected)
	s.is(s.live(name), "Degraded", "aborted")
	s.is(s.live("gaterun/"+run), "Degraded", "aborted")
}

func (s synced) set() {
	name, manifest := "sidecarset/"+s.name, `
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: `+s.name+`}
spec:
  selector: {matchLabels: {app: web}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: `+s.name+`}}
  containers:
  - {name: proxy, image: `+image(proxy, "1")+`, ports: [{containerPort: 8081}], livenessProbe: {grpc: {port: 8081}}}`
	s.apply(manifest)
	s.awaitSet(complete(0))
	s.awaitInjection()
	s.create(s.deployment(1))
	s.awaitSet(complete(1))
	s.is(s.live(name), "Healthy")
	s.inSync(manifest, name)

	s.steer("sidecarset", refit.PausedAnnotation, "true")
	s.setSidecarImage("2")
	s.awaitSet(user.Want{Phase: refit.PhaseProgressing, Reason: "Paused"})
	s.is(s.live(name), "Suspended", "paused")
	difference, err := s.settings.Difference(s.t.Context(), s.parse(manifest), s.live(name))
	s.must(err, equal("a changed image being a difference", difference != "", true))
}

func (s synced) workload(kind, spec, tag string) string {
	return `
apiVersion: apps/v1
kind: ` + kind + `
metadata: {name: web}
spec:
  ` + spec + `
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: shop, image: ` + image(shop, tag) + `}]}`
}

// held checks the health of a held workload, which needs none of Refit's settings for Argo CD. The step reaches every
// pod, so without Refit's admission webhook the workload would look rolled out.
func (s synced) held(kind, strategy string) {
	w := target{s.app, kind}
	health := func(want string) {
		s.t.Helper()
		eventually(s.t, func(ctx context.Context) error {
			live := workload.New(kind)
			return errors.Join(s.Get(ctx, s.key(web), live), equal("the health", argocd.WorkloadHealth(live), want))
		})
	}
	s.create(s.gate(awaitsApproval("100%")))
	w.manage(s.gatedRollout, func(r *refit.InPlaceRollout) { r.Spec.MaxUnavailable = new(intstr.FromInt32(1)) })
	s.apply(s.workload(kind, strategy, "1"))
	w.settle(0)

	s.apply(s.workload(kind, strategy, "2"))
	w.awaitStep(1)
	difference, err := argocd.Settings{}.Difference(s.t.Context(), s.parse(s.workload(kind, strategy, "2")),
		s.live(w.ref()))
	s.must(err, equal("the difference", difference, ""))
	health("Progressing")
	w.approveStep(1)
	health("Healthy")

	s.apply(s.workload(kind, strategy, "3-crash"))
	w.awaitRollout(rolledBack(0))
	w.awaitReportedFailed()
	health(map[bool]string{true: "Degraded", false: "Progressing"}[kind == "Deployment"])
}

func (s synced) canary() {
	const name, service = "canary/" + web, `{apiVersion: v1, kind: Service, metadata: {name: web}, ` +
		`spec: {selector: {app: web}, ports: [{name: http, port: 80}]}}`
	c := released{app: s.app}
	s.apply(s.workload("Deployment", "replicas: 1", "1") + "\n---\n" + service)
	canary := c.blueGreen()
	canary.Spec.Analysis.Interval = "1h"
	s.create(canary)
	c.await(flagger.Initialized, 0)
	s.is(s.live(name), "Healthy")
	s.inSync(s.workload("Deployment", "replicas: 1", "1"), "deployment/"+web)
	s.inSync(service, "service/"+web)

	s.setAppImage("2")
	c.await(flagger.Progressing, 1)
	s.is(s.live(name), "Progressing")
	c.steer(refit.AbortAnnotation)
	c.await(flagger.Failed, 1)
	s.is(s.live(name), "Degraded")
}

package integration

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/gatelabel"
)

func TestGateLabel(t *testing.T) {
	t.Parallel()
	scenarios := forEachKind(map[string]func(target){
		"one label judges its changes, and removing it hands all back": labelledThenUnlabelled,
		"the rollout outlives an orphaning delete, and no other":       labelledThenDeleted,
	})
	scenarios["the nearest label and the nearest Gate win"] = as("Deployment", nearestWins)
	scenarios["the user's own rollout wins, but ships no rejected change"] = as("Deployment", ownRolloutWins)
	scenarios["a Canary's target and primary get no rollout"] = as("Deployment", canaryWins)
	scenarios["a generated rollout can be made the user's own"] = as("Deployment", generatedThenOwned)
	scenarios["a taken name is reported"] = as("Deployment", generatedNameTaken)
	scenarios["Refit's own namespace is not covered"] = ownNamespaceNotCovered
	scenarios["usage: the default Gate takes back a release whose memory grows"] = as("Deployment", hungryRelease)
	scenarios["usage: the default Gate promotes a healthy release"] = as("Deployment", frugalRelease)
	scenarios["usage: a dry run records a failure and rejects nothing"] = hungryDryRun
	r := startRig(t, embedded.Options{
		Env:             []string{"REFIT_MIN_INTERVAL=1s", "REFIT_DRAIN_DELAY=1s"},
		UsageResolution: 2 * time.Second,
	})
	r.run(t, scenarios)
	t.Run("usage: the default Gate's checks go with the API", func(t *testing.T) {
		usageAPIRemoved(r.appIn(t, embedded.Namespace))
	})
}

func (a *app) labelNamespace(gate string) {
	a.t.Helper()
	a.mustKubectl("label", "--overwrite", "namespace", a.name, gatelabel.Label+"="+gate)
}

func (w target) generatedName() string { return gatelabel.RolloutName(w.kind, web) }

func (w target) awaitGenerated(want user.Want) *refit.InPlaceRollout {
	w.t.Helper()
	rollout, err := w.AwaitRollout(w.t.Context(), w.key(w.generatedName()), want)
	w.must(err)
	return rollout
}

// awaitRollouts waits until the namespace has just these InPlaceRollouts, each given as "name gate".
func (a *app) awaitRollouts(want ...string) {
	a.t.Helper()
	eventually(a.t, func(ctx context.Context) error {
		var rollouts refit.InPlaceRolloutList
		err := a.List(ctx, &rollouts, client.InNamespace(a.name))
		var got []string
		for _, rollout := range rollouts.Items {
			gate := ptr.Deref(rollout.Spec.GateRef, refit.GateReference{})
			got = append(got, rollout.Name+" "+gate.Namespace+"/"+gate.Name)
		}
		return errors.Join(err, equal("the list of InPlaceRollouts", fmt.Sprint(got), fmt.Sprint(want)))
	})
}

// startLabelled creates the workload in a namespace that is already labelled.
func (w target) startLabelled() {
	w.t.Helper()
	w.create(w.gate(step("1", forever)))
	w.labelNamespace(w.name)
	w.submit(w.yaml("1"))
	w.awaitGenerated(complete(three))
	w.mustKubectl("rollout", "status", w.ref(), "--timeout=1m")
	w.begin()
}

func (w target) rejectUnderLabel() *refit.InPlaceRollout {
	w.t.Helper()
	w.submit(w.yaml("2-crash"))
	return w.awaitGenerated(rolledBack(three))
}

func labelledThenUnlabelled(w target) {
	w.submit(w.yaml("1"))
	w.mustKubectl("rollout", "status", w.ref(), "--timeout=1m")
	spec := w.field("{.spec}")
	w.begin()

	w.labelNamespace("default")
	w.awaitGenerated(complete(three))
	w.must(w.history().SamePods(), w.history().Restarted(shop, 0), equal("the spec", w.field("{.spec}"), spec))

	rejected := w.rejectUnderLabel()
	w.must(
		equal("the Gate", rejected.Status.Run.Gate, refit.GateReference{Namespace: embedded.Namespace, Name: "default"}),
	)
	w.submit(w.yaml("1"))
	w.awaitGenerated(complete(three))
	w.begin()

	w.mustKubectl("label", "namespace", w.name, gatelabel.Label+"-")
	w.awaitRollouts()
	w.must(w.history().SamePods(), w.history().Restarted(shop, 0), equal("the spec", w.field("{.spec}"), spec))
	w.submit(w.yaml("3"))
	w.awaitNewPods("3")
}

// awaitGarbageCollector waits until the garbage collector watches InPlaceRollouts. It looks for new kinds
// every 30 seconds, and cannot orphan an object of a kind that it has not found.
func (a *app) awaitGarbageCollector() {
	a.t.Helper()
	a.create(a.rollout(func(rollout *refit.InPlaceRollout) {
		rollout.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: "gone"}}
	}))
	a.awaitRollouts()
}

func labelledThenDeleted(w target) {
	w.awaitGarbageCollector()
	w.startLabelled()
	rejected := w.rejectUnderLabel()

	w.mustKubectl("delete", w.ref(), "--cascade=orphan")
	w.awaitGenerated(stalled("TargetNotFound"))
	w.submit(w.yaml("1"))
	again := w.awaitGenerated(complete(three))
	w.must(equal("the rollout's UID", again.UID, rejected.UID))
	eventually(w.t, func(context.Context) error {
		owner := w.mustKubectl("get", "inplacerollout", again.Name, "--output=jsonpath={.metadata.ownerReferences[*].uid}")
		return equal("the rollout's owner", owner, w.field("{.metadata.uid}"))
	})

	w.mustKubectl("delete", w.ref())
	w.awaitRollouts()
	w.until(func(h observe.History) error { return equal("the number of pods", len(h.Now), 0) })

	w.submit(w.yaml("1"))
	w.awaitGenerated(complete(three))
	w.mustKubectl("delete", w.ref(), "--cascade=orphan")
	w.awaitGenerated(stalled("TargetNotFound"))
	w.mustKubectl("delete", "replicasets,pods", "--all", "--wait=false")
	w.awaitRollouts()
}

func nearestWins(w target) {
	label := func(gate string) { w.mustKubectl("label", "--overwrite", w.ref(), gatelabel.Label+"="+gate) }
	w.submit(w.yaml("1"))
	label("careful")
	w.awaitRollouts("auto-deployment-web refit-system/careful")

	own := w.gate(step("1", 0))
	own.ObjectMeta = w.meta("careful")
	w.create(own)
	w.awaitRollouts("auto-deployment-web /careful")
	w.labelNamespace("default")
	w.must(w.Delete(w.t.Context(), own))
	w.awaitRollouts("auto-deployment-web refit-system/careful")

	label(gatelabel.OptOut)
	w.awaitRollouts()
	w.mustKubectl("label", w.ref(), gatelabel.Label+"-")
	w.awaitRollouts("auto-deployment-web refit-system/default")
}

func ownRolloutWins(w target) {
	w.startLabelled()
	w.rejectUnderLabel()
	w.create(w.rollout())
	w.awaitRollout(waiting("TakingOver"))
	// The generated rollout follows its label, which shows that its controller has reconciled since.
	w.labelNamespace("default")
	w.awaitRollouts("auto-deployment-web refit-system/default", "web /")

	w.submit(w.yaml("1"))
	w.awaitRollouts("web /")
	w.awaitRollout(complete(three))
	w.must(w.history().AllRun(shop, "1"))

	w.removeRollout()
	w.awaitRollouts("auto-deployment-web refit-system/default")
}

func canaryWins(w target) {
	w.startLabelled()
	c := released{app: w.app}
	w.create(c.blueGreen())
	c.await(flagger.Initialized, 0)
	w.awaitRollouts()
	w.setImage("2")
	c.await(flagger.Succeeded, 1)
	w.awaitRollouts()
}

func generatedThenOwned(w target) {
	w.startLabelled()
	rollout := "inplacerollout/" + w.generatedName()
	editGate := []string{"patch", rollout, "--type=merge", `--patch={"spec": {"gateRef": {"name": "default"}}}`}
	_, err := w.kubectl(editGate...)
	w.must(refused(err, "spec.gateRef", gatelabel.GeneratedLabel))
	w.mustKubectl("annotate", rollout, refit.PausedAnnotation+"=true")

	w.mustKubectl("label", rollout, gatelabel.GeneratedLabel+"-")
	w.mustKubectl(editGate...)
	other := target{w.app, "StatefulSet"}
	other.submit(other.yaml("1", "replicas: 0"))
	w.labelNamespace("careful")
	w.awaitRollouts("auto-deployment-web refit-system/default", "auto-statefulset-web refit-system/careful")
}

func generatedNameTaken(w target) {
	squatter := w.rollout(func(rollout *refit.InPlaceRollout) {
		rollout.Name, rollout.Spec.TargetRef.Name = w.generatedName(), "other"
	})
	w.create(squatter)
	w.labelNamespace("default")
	w.submit(w.yaml("1"))
	eventually(w.t, func(context.Context) error {
		return says(w.mustKubectl("get", "events", "--field-selector=reason=RolloutNotGenerated"), "is for another workload")
	})
	w.must(w.Delete(w.t.Context(), squatter))
	w.awaitRollouts("auto-deployment-web refit-system/default")
}

func ownNamespaceNotCovered(a *app) {
	own := a.appIn(a.t, embedded.Namespace)
	for _, in := range []*app{own, a} {
		deployment := in.deployment(0)
		deployment.Labels[gatelabel.Label] = "default"
		in.create(deployment)
	}
	// Workloads are handled in the order of their creation.
	target{a, "Deployment"}.awaitGenerated(complete(0))
	own.awaitRollouts()
}

// TestDefaultGate takes the Gate through the chart's values.
func TestDefaultGate(t *testing.T) {
	t.Parallel()
	r := startRig(t, embedded.Options{Chart: &embedded.Chart{}})
	a := r.appIn(t, embedded.Namespace)
	upgrade := func(values string) {
		t.Helper()
		r.checkLogs(t)
		must(t, r.stack.Upgrade(t.Context(), embedded.Chart{Values: values}))
	}
	awaitGate := func(want string) {
		t.Helper()
		eventually(t, func(context.Context) error {
			got := a.mustKubectl("get", "gate/default", "--ignore-not-found",
				"--output=jsonpath={.spec.steps[*].pods} {.spec.readyTimeout}")
			return equal("the Gate's steps and timeout", got, want)
		})
	}
	editSteps := []string{"patch", "gate/default", "--type=merge", `--patch={"spec": {"steps": [{"pods": 7}]}}`}

	awaitGate("1 50% 10m0s")
	_, err := a.kubectl(editSteps...)
	must(t, refused(err, "defaultGate.spec"))
	a.mustKubectl("delete", "gate/default", "--wait=false")
	awaitGate("1 50% 10m0s")

	upgrade("defaultGate: {spec: {steps: [{pods: 2, hold: 1m}]}}")
	awaitGate("2 10m0s")
	upgrade("defaultGate: {enabled: false}")
	awaitGate("")

	own := a.gate(step("7", 0))
	own.Name = "default"
	a.create(own)
	upgrade("defaultGate: {enabled: true}")
	labelled := target{r.newApp(t), "Deployment"}
	labelled.labelNamespace("default")
	labelled.submit(labelled.yaml("1"))
	labelled.awaitGenerated(complete(three))
	labelled.submit(labelled.yaml("2"))
	labelled.awaitTags(map[string]int{"2": three})
	labelled.awaitGenerated(complete(three))
	awaitGate("7")
	r.awaitSilence(t, bus.InPlaceUpdater)
}

package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestSteeringARun(t *testing.T) {
	t.Parallel()
	r := startRig(t, embedded.Options{Env: []string{"REFIT_KEEP_RUNS=2"}})
	r.run(t, map[string]func(*app){
		"an approval is for one step of one run":             approvals,
		"abort, retry and promote are tied to their run":     abortRetryPromote,
		"steps are confined to their namespaces":             confinedSteps,
		"new pods take a candidate only in those":            confinedSlots,
		"a workload skips the steps for other namespaces":    stepsForOthers,
		"an OOM kill fails a run":                            oomKilled,
		"restarts fail a run, and the update's own does not": restartsCount,
	})
	t.Run("an abort needs no NATS", func(t *testing.T) { abortWithoutBus(r.newApp(t)) })
}

func (a *app) steer(kind, key, value string) string {
	a.t.Helper()
	name := map[string]string{"sidecarset": a.name, "inplacerollout": web}[kind]
	return a.mustKubectl("annotate", "--overwrite", kind+"/"+name, key+"="+value)
}

func approvals(a *app) {
	gate := a.gate(step("1", 0), step("2", 0))
	gate.Spec.Steps[0].Approval, gate.Spec.Steps[1].Approval = true, true
	a.create(gate)
	a.startWorkload(3, a.gatedRollout)
	a.setAppImage("2")
	status := a.awaitRollout(waiting("AwaitingApproval")).Status
	_, err := a.kubectl("annotate", "inplacerollout/"+web, refit.ApproveAnnotation+"="+status.Run.Name)
	a.must(
		refused(err, "<run>/<step>"),
		says(a.steer("inplacerollout", refit.ApproveAnnotation, "other/2"), "does nothing"),
	)

	for step := 1; step <= 2; step++ {
		var command string
		eventually(a.t, func(context.Context) error {
			_, command, _ = strings.Cut(
				user.Message(a.awaitRollout(waiting("AwaitingApproval")).Status.RolloutStatus),
				"kubectl ",
			)
			return says(command, fmt.Sprint(status.Run.Name, "/", step))
		})
		a.must(a.history().Reached(shop, "2", step))
		a.mustKubectl(strings.Fields(command)...)
	}
	a.awaitWorkload(3)

	a.setAppImage("3")
	a.awaitRollout(waiting("AwaitingApproval"))
	a.must(a.history().Reached(shop, "3", 1))
}

func (a *app) awaitAttempt(attempt int64, want user.Want) (name string) {
	a.t.Helper()
	eventually(a.t, func(context.Context) error {
		run := a.awaitSet(want).Status.Run
		name = run.Name
		return equal("the attempt", run.Attempt, attempt)
	})
	return name
}

func abortRetryPromote(a *app) {
	run := a.holdSidecars(3, "1")
	for attempt := int64(2); attempt <= 3; attempt++ {
		a.steer("sidecarset", refit.AbortAnnotation, run)
		a.must(
			says(user.Message(a.awaitSet(rolledBack(3)).Status.RolloutStatus), "aborted", refit.RetryAnnotation+"="+run),
			a.history().AllRun(proxy, "1"),
			equal("the reason", a.awaitRun(embedded.Namespace, run, refit.RunRejected).Status.Verdict.Reason, "Aborted"),
		)
		a.steer("sidecarset", refit.RetryAnnotation, run)
		a.steer("sidecarset", refit.RetryAnnotation, run)
		run = a.awaitAttempt(attempt, waiting("Holding"))
	}

	a.steer("sidecarset", refit.PromoteAnnotation, run)
	a.awaitAttempt(3, complete(3))
	a.awaitRun(embedded.Namespace, run, refit.RunPromoted)
	eventually(a.t, func(ctx context.Context) error {
		var runs refit.GateRunList
		owner := client.MatchingLabels{refit.OwnerLabel: string(a.awaitSet(complete(3)).UID)}
		return errors.Join(a.List(ctx, &runs, owner), equal("the number of runs kept", len(runs.Items), 2))
	})

	a.setSidecarImage("3")
	a.awaitAttempt(4, waiting("Holding"))
	a.must(running(a.history(), proxy, map[string]int{"2": 2, "3": 1}))
}

func abortWithoutBus(a *app) {
	run := a.holdSidecars(3, "1")
	a.stack.NATS().Stop()
	defer a.restore()
	a.steer("sidecarset", refit.AbortAnnotation, run)
	a.awaitSet(rolledBack(3))
	a.must(a.history().AllRun(proxy, "1"), a.stack.NATS().Start(a.t.Context()))
	a.awaitRun(embedded.Namespace, run, refit.RunRejected)
}

func named(a *app) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: a.name}}
}

// startTwoNamespaces runs a gated SidecarSet's pods in two namespaces: a's, and that of the returned app, which the
// Gate's first step leaves out.
func (a *app) startTwoNamespaces(steps ...refit.GateStep) *app {
	a.t.Helper()
	prod := a.newApp(a.t)
	steps[0].NamespaceSelector = named(a)
	a.create(a.gate(steps...))
	a.startFleet(2, a.gatedSet, func(set *kruise.SidecarSet) {
		set.Spec.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: []string{a.name, prod.name}},
		}}
	})
	prod.create(prod.deployment(4))
	a.awaitSet(complete(6))
	prod.begin()
	return prod
}

func confinedSteps(a *app) {
	first := step("100%", 0)
	first.Approval = true
	prod := a.startTwoNamespaces(first, step("50%", forever))
	a.setSidecarImage("2")
	run := a.awaitSet(waiting("AwaitingApproval")).Status.Run.Name
	a.must(a.history().AllRun(proxy, "2"), prod.history().Reached(proxy, "2", 0))

	a.steer("sidecarset", refit.ApproveAnnotation, run+"/1")
	a.awaitSet(waiting("Holding"))
	a.must(running(prod.history(), proxy, map[string]int{"1": 3, "2": 1}))
}

func confinedSlots(a *app) {
	prod := a.startTwoNamespaces(step("1", forever))
	a.editSet(reconfigured("2"))
	a.awaitSlots(1)
	prod.scale(5)
	prod.until(func(h observe.History) error { return running(h, proxy, map[string]int{"1": 5}) })
	a.scale(3)
	a.until(func(h observe.History) error { return running(h, proxy, map[string]int{"1": 2, "2": 1}) })
}

func stepsForOthers(a *app) {
	elsewhere := step("100%", forever)
	elsewhere.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "none"}}
	a.create(a.gate(elsewhere, step("1", forever)))
	a.installSet(a.gatedSet)
	a.startWorkload(3, a.gatedRollout)
	a.setAppImage("2")
	a.must(
		says(user.Message(a.awaitRollout(waiting("Holding")).Status.RolloutStatus), "Step 2 of 2"),
		a.history().Reached(shop, "2", 1),
	)

	a.setSidecarImage("2")
	a.awaitSetSaying(waiting("NoPodsInNamespaces"), "tier=none")
	a.must(a.history().Reached(proxy, "2", 0))
}

func oomKilled(a *app) {
	a.create(a.gate(step("1", forever)))
	a.startWorkload(3, a.gatedRollout)
	a.setAppImage("3-oom")
	status := a.awaitRollout(user.Want{Phase: refit.PhaseRolledBack, Reason: "PodsOOMKilled", Ready: 3}).Status
	a.must(
		says(user.Message(status.RolloutStatus), "1 of 1 candidate pods ran out of memory, against 0 of 2", "container shop"),
	)
}

func restartsCount(a *app) {
	run := a.holdSidecars(4, "2")
	a.must(
		equal("the restarts", a.awaitRun(embedded.Namespace, run, refit.RunRunning).Status.Health.Candidate.Restarted, 0),
	)
	a.setSidecarImage("3-restart")
	a.awaitSet(user.Want{Phase: refit.PhaseRolledBack, Reason: "PodsRestarting", Ready: 4})
}

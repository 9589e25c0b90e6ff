package integration

import (
	"context"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/steering"
)

const memoryCheck = `name: memory, compare: {resource: memory}`

// releaseUnderDefaultGate returns the run of a release, once the rollout is as wanted.
func (w target) releaseUnderDefaultGate(tag string, want user.Want, phase refit.RunPhase) *refit.GateRun {
	w.t.Helper()
	w.labelNamespace("default")
	w.submit(w.yaml("1"))
	w.awaitGenerated(complete(three))
	w.begin()
	w.submit(w.yaml(tag))
	// The rollout would otherwise be found complete on the old revision.
	w.until(func(h observe.History) error { return equal("whether a pod has it", len(h.Given(shop, tag)) > 0, true) })
	return w.awaitRun(w.name, w.awaitGenerated(want).Status.Run.Name, phase)
}

func hungryRelease(w target) {
	want := user.Want{Phase: refit.PhaseRolledBack, Reason: "CheckFailed", Ready: three}
	memory := w.releaseUnderDefaultGate("2-hungry", want, refit.RunRejected).Status.Checks[0]
	w.must(
		equal("the check", memory.Name, "memory"),
		equal("its outcome", memory.Outcome, refit.OutcomeFail),
		w.history().AllRun(shop, "1"),
	)
}

func frugalRelease(w target) {
	checks := w.releaseUnderDefaultGate("2", complete(three), refit.RunPromoted).Status.Checks
	w.must(equal("the number of checks", len(checks), 2), w.history().AllRun(shop, "2"))
	for _, check := range checks {
		w.must(equal("whether "+check.Name+" was measured", check.Windows > 0, true))
	}
}

func hungryDryRun(a *app) {
	a.startChecked("{pods: 1, approval: true}", "{dryRun: true, "+memoryCheck+"}")
	a.setAppImage("2-hungry")
	name := a.awaitSaying(waiting("AwaitingApproval"))
	eventually(a.t, func(context.Context) error {
		return equal("the outcome", a.awaitRun(a.name, name, refit.RunRunning).Status.Checks[0].Outcome, refit.OutcomeFail)
	})
	a.mustKubectl("annotate", "inplacerollout/"+web, refit.ApproveAnnotation+"="+steering.Approval(name, 1))
	a.awaitRollout(complete(4))
	a.must(
		equal("the outcome", a.awaitRun(a.name, name, refit.RunPromoted).Status.Checks[0].Outcome, refit.OutcomeFail),
		a.history().AllRun(shop, "2-hungry"),
	)
}

func usageNotServed(a *app) {
	a.startChecked("{pods: 1}", "{"+memoryCheck+"}")
	a.setAppImage("2")
	a.awaitSaying(stalled("CheckInvalid"), "metrics.k8s.io")
	a.must(a.history().Reached(shop, "2", 0))
}

func usageAPIRemoved(a *app) {
	checks := func() string { return a.mustKubectl("get", "gate/default", "--output=jsonpath={.spec.checks[*].name}") }
	eventually(a.t, func(context.Context) error { return equal("the checks", checks(), "memory cpu") })
	a.mustKubectl("delete", "apiservice/v1beta1.metrics.k8s.io")
	eventually(a.t, func(context.Context) error { return equal("the checks", checks(), "") })
}

package gaterun

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/gate/judge"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/conditions"
	"refit.dev/shared/gatelabel"
	"refit.dev/shared/validate"
	"refit.dev/shared/workload"
)

// retestAfter is how often a Gate that failed its test is tested again.
const retestAfter = 3 * time.Second

// gateTest is the result of trying a Gate's queries and alert providers.
type gateTest struct {
	// past has what the comparisons measured on the stable pods.
	past []judge.Measurement
	err  error
	at   time.Time
}

// loadGate finds and tests the Gate of a run that has not started. It reports false while the test is under way.
// A run that has started keeps a copy of its Gate in its status, so an edit of the Gate does not change it.
func (c *controller) loadGate(
	ctx context.Context,
	run *refit.GateRun,
	progress bus.Progress,
) (loaded judge.LoadedGate, done bool, err error) {
	started := run.Status.Gate != nil
	ended := run.Status.Phase.Ended() || progress.Run.Withdrawn || progress.Run.Overruled
	if started || ended {
		return judge.LoadedGate{}, true, nil
	}

	var past []judge.Measurement
	found, err := c.getValidGate(ctx, run)
	if awaited := judge.OutsideWindows(&found.Spec, progress); err == nil && awaited != "" {
		// What a test measures of the stable pods would be old by the time the window opens.
		c.gateTests.Forget(client.ObjectKeyFromObject(run))
		message := "No pod changes before " + awaited
		return judge.LoadedGate{Waiting: &found.Spec, Reason: refit.ReasonOutsideWindow, Message: message}, true, nil
	}
	if err == nil && len(found.Spec.Checks)+len(found.Spec.Alerts) > 0 {
		test, finished := c.awaitGateTest(ctx, run, found, progress)
		if !finished {
			return judge.LoadedGate{}, false, nil
		}
		past, err = test.past, test.err
	}
	if stalled, isStalled := conditions.AsStalled(err); isStalled {
		message := describeUnusable(stalled, run.Spec, progress.Target)
		return judge.LoadedGate{Waiting: &found.Spec, Reason: stalled.Reason, Message: message}, true, nil
	}
	return judge.LoadedGate{Spec: copyForRun(run, &found.Spec), Past: past}, true, err
}

func (c *controller) getValidGate(ctx context.Context, run *refit.GateRun) (*refit.Gate, error) {
	found := &refit.Gate{}
	if err := c.resolver.Get(ctx, run.Namespace, "Gate", refit.Reference(run.Spec.GateRef), found); err != nil {
		return found, err
	}
	if errs := validate.Gate(&found.Spec); len(errs) > 0 {
		return found, conditions.StalledError{Reason: "GateInvalid", Message: errs[0].Error()}
	}
	return found, nil
}

// awaitGateTest tries the Gate's alert providers and queries in the background, before any pod changes. A Gate that can
// never judge would otherwise leave its first candidates running until the deadline.
func (c *controller) awaitGateTest(
	ctx context.Context,
	run *refit.GateRun,
	tested *refit.Gate,
	progress bus.Progress,
) (test gateTest, finished bool) {
	key, now, scope := client.ObjectKeyFromObject(run), c.clock.Now(), measureScope(run, progress)
	version := fmt.Sprint(tested.UID, tested.Generation)
	test, finished = c.gateTests.Await(ctx, key, version, func(ctx context.Context) gateTest {
		for _, alert := range tested.Spec.Alerts {
			if _, err := c.alerts.Sender.Channel(ctx, scope.GateNamespace, alert.ProviderRef); err != nil {
				return gateTest{err: err, at: now}
			}
		}
		if err := c.testRunner.CheckTests(ctx, scope.GateNamespace, &tested.Spec); err != nil {
			return gateTest{err: err, at: now}
		}
		if err := c.measurer.TestChecks(ctx, scope, &tested.Spec, progress.Stable, progress.SentAt); err != nil {
			return gateTest{err: err, at: now}
		}
		return gateTest{past: c.measurer.All(ctx, scope, judge.DuePast(&tested.Spec, progress)), at: now}
	})
	if finished && test.err != nil && now.Sub(test.at) >= retestAfter {
		c.gateTests.Forget(key)
	}
	return test, finished
}

// describeUnusable says why a run cannot start. A rollout that is generated from the Gate label refers to Refit's
// namespace when its own has no Gate of that name, so a Gate in either namespace would let it start.
func describeUnusable(cause conditions.StalledError, run refit.GateRunSpec, targetName string) string {
	message := "No pod changes, since " + cause.Message + "."
	generated := slices.ContainsFunc(workload.Kinds(), func(kind string) bool {
		return run.Rollout.Name == gatelabel.RolloutName(kind, targetName)
	})
	if generated && cause.Reason == "GateNotFound" && run.GateRef.Namespace != run.Rollout.Namespace {
		const format = " For the label %s, Gate %s/%s would also do."
		message += fmt.Sprintf(format, gatelabel.Label, run.Rollout.Namespace, run.GateRef.Name)
	}
	return message
}

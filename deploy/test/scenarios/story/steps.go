package story

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

func complete(pods int32) user.Want { return user.Want{Phase: refit.PhaseComplete, Ready: pods} }

func rolledBack(pods int32) user.Want { return user.Want{Phase: refit.PhaseRolledBack, Ready: pods} }

// settleSet waits for the set to be as wanted, and returns what the pods went through on the way.
func (s *story) settleSet(ctx context.Context, want user.Want) (*kruise.SidecarSet, observe.History, error) {
	set, err := s.user.AwaitSidecarSet(ctx, sidecar, want)
	if err != nil {
		return nil, observe.History{}, err
	}
	history, err := s.historyOnceUp(ctx)
	return set, history, err
}

// historyOnceUp returns the pods' history once none of them is down. On a busy machine, a pod that has just become
// ready can be reported as not ready again for a moment. One read after the rollout's end could fall in that moment.
func (s *story) historyOnceUp(ctx context.Context) (history observe.History, err error) {
	err = user.Await(ctx, func(ctx context.Context) (err error) {
		history, err = s.pods.History(ctx)
		for _, pod := range history.Now {
			if pod.Down() {
				return fmt.Errorf("pod %s is down", pod.Name)
			}
		}
		return err
	})
	return history, err
}

func (s *story) changeSet(
	ctx context.Context,
	example string,
	want user.Want,
) (*kruise.SidecarSet, observe.History, error) {
	if err := s.apply(ctx, example); err != nil {
		return nil, observe.History{}, err
	}
	return s.settleSet(ctx, want)
}

// installSet returns once new pods get the sidecar of the example's set.
func (s *story) installSet(ctx context.Context, example, name string) error {
	if err := s.apply(ctx, example); err != nil {
		return err
	}
	set, err := s.user.AwaitSidecarSet(ctx, name, complete(0))
	if err != nil {
		return err
	}
	return s.user.AwaitSidecars(ctx, metav1.NamespaceDefault, set.Spec.Selector.MatchLabels)
}

func (s *story) inject(ctx context.Context) error {
	if err := s.installSet(ctx, "1-sidecarset.yaml", sidecar); err != nil {
		return err
	}
	err := s.kubectl(ctx, "apply", "-f", "deploy/examples/shop.yaml", "-l", "example.refit.dev/apply=first")
	if err != nil {
		return err
	}
	if err := s.user.AwaitReadinessGate(ctx, namespace,
		refit.TargetReference{Kind: "Deployment", Name: workload}); err != nil {
		return err
	}
	_, history, err := s.changeSet(ctx, "shop.yaml", complete(replicas))
	if err != nil {
		return err
	}
	return s.check(ctx, outcome{
		"every pod runs proxy:1 beside the app",
		errors.Join(history.AllRun(sidecar, "1"), history.AllRun(app, "1")),
	})
}

func (s *story) upgrade(ctx context.Context) error {
	_, history, err := s.changeSet(ctx, "2-upgrade.yaml", complete(replicas))
	if err != nil {
		return err
	}
	return s.check(ctx, inPlace(history, sidecar, "2", app)...)
}

func inPlace(history observe.History, changed, tag, other string) []outcome {
	return []outcome{
		{
			fmt.Sprintf("every pod runs %s:%s, after one restart of it", changed, tag),
			errors.Join(history.AllRun(changed, tag), history.Restarted(changed, 1)),
		},
		{
			"no pod was replaced, and no " + other + " container restarted",
			errors.Join(history.SamePods(), history.Restarted(other, 0)),
		},
		{fmt.Sprintf("at most %d pods were down at once", maxUnavailable), history.AtMostDown(maxUnavailable)},
	}
}

func (s *story) paced(ctx context.Context, run *refit.Run, changes []observe.ImageChange, steps ...int32) error {
	if run == nil {
		return errors.New("there was no GateRun")
	}
	return s.verdicts.Paced(ctx, run.Name, changes, steps...)
}

func (s *story) gate(ctx context.Context) error {
	set, history, err := s.changeSet(ctx, "3-gate.yaml", complete(replicas))
	if err != nil {
		return err
	}
	return s.check(ctx, append(
		inPlace(history, sidecar, "3", app),
		outcome{
			"it reached 1 pod, then 3, then all, each time after a verdict",
			s.paced(ctx, set.Status.Run, history.Given(sidecar, "3"), 1, replicas/2, observe.All),
		},
		outcome{
			"progress and verdicts went over NATS",
			s.bus.Carried(ctx, "refit.progress.sidecarset.", "refit.verdict.sidecarset."),
		},
	)...)
}

func (s *story) rollBack(ctx context.Context) error {
	set, history, err := s.changeSet(ctx, "4-broken.yaml", rolledBack(replicas))
	if err != nil {
		return err
	}
	message := user.Message(set.Status.RolloutStatus)
	s.view.status("SidecarSet "+sidecar, message)
	err = s.check(
		ctx,
		outcome{
			"proxy:3-crash reached 1 pod, and all run proxy:3 again",
			errors.Join(history.Reached(sidecar, "3-crash", 1), history.AllRun(sidecar, "3")),
		},
		outcome{
			"no pod was replaced, and no shop container restarted",
			errors.Join(history.SamePods(), history.Restarted(app, 0)),
		},
		outcome{"status says why", contains(message, "kept crashing", "container proxy exited with code 1")},
		outcome{"the SidecarSet is still as it was written", contains(set.Spec.Containers[0].Image, ":3-crash")},
	)
	if err != nil {
		return err
	}

	if err := s.kubectl(ctx, "-n", namespace, "scale", "deployment/"+workload,
		"--replicas="+strconv.Itoa(replicas+1)); err != nil {
		return err
	}
	if _, history, err = s.settleSet(ctx, rolledBack(replicas+1)); err != nil {
		return err
	}
	return s.check(
		ctx,
		outcome{
			"a new pod got the stable proxy:3",
			errors.Join(history.AllRun(sidecar, "3"), history.Reached(sidecar, "3", 1)),
		},
	)
}

func (s *story) setImage(ctx context.Context) error {
	const pods = replicas + 1
	if _, err := s.user.AwaitRollout(ctx, rolloutKey(), complete(pods)); err != nil {
		return err
	}
	err := s.kubectl(ctx, "-n", namespace, "set", "image", "deployment/"+workload, app+"=refit.local/examples/shop:2")
	if err != nil {
		return err
	}
	rollout, err := s.user.AwaitRollout(ctx, rolloutKey(), complete(pods))
	if err != nil {
		return err
	}
	_, nativeErr := s.user.Kubectl(ctx, "-n", namespace, "rollout", "status", "deployment/"+workload, "--timeout=30s")
	history, err := s.historyOnceUp(ctx)
	if err != nil {
		return err
	}
	var events []string
	for _, service := range bus.Services() {
		events = append(events, "refit.event."+string(service)+".")
	}
	return s.check(ctx, append(
		inPlace(history, app, "2", sidecar),
		outcome{"each pod left its Service before its restart", history.Drained(app)},
		outcome{
			"it reached 1 pod, then 4, then all, each time after a verdict",
			s.paced(ctx, rollout.Status.Run, history.Given(app, "2"), 1, (pods+1)/2, observe.All),
		},
		outcome{"kubectl rollout status finds the Deployment rolled out", nativeErr},
		outcome{"all four services published events on the bus", s.bus.Carried(ctx, events...)},
	)...)
}

func contains(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q does not say %q", text, part)
		}
	}
	return nil
}

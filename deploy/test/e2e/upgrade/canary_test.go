package upgrade

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"refit.dev/deploy/test/scenarios/user"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// The Canary's steps, as in testdata/canary.yaml.
const (
	firstWeight = 25
	lastWeight  = 50
)

// canaryState is where a Canary stands. attempt counts its runs, from 0 for the initialization.
type canaryState struct {
	phase   flagger.Phase
	attempt int64
	weight  int32
	reason  string
}

func canaryScenarios(t *testing.T) []scenario {
	return []scenario{canaryAtRest(), canaryHalfWay(t), canaryAwaitingApproval(t), canaryRejected(t)}
}

func canaryAtRest() scenario {
	return scenario{
		name:    "canary-at-rest",
		prepare: installCanary,
		stands:  func(a *app) { awaitCanary(a, canaryState{phase: flagger.Initialized}) },
		finish: func(a *app) {
			releaseToCanary(a, "2")
			checkCanaryPromoted(a)
		},
	}
}

// canaryHalfWay is a Canary between its two steps, where a webhook keeps it until after the upgrade.
func canaryHalfWay(t *testing.T) scenario {
	hook := startHook(t)
	return scenario{
		name: "canary-half-way",
		prepare: func(a *app) {
			installCanaryWithHook(a, flagger.ConfirmTrafficIncrease, hook)
			releaseToCanary(a, "2")
			approveCanary(a, canaryState{flagger.Progressing, 1, 0, "AwaitingConfirmation"}, 1)
		},
		stands: func(a *app) { awaitCanary(a, canaryState{flagger.Progressing, 1, firstWeight, "AwaitingConfirmation"}) },
		finish: func(a *app) {
			hook.agrees.Store(true)
			checkCanaryPromoted(a)
		},
	}
}

func canaryAwaitingApproval(t *testing.T) scenario {
	hook := startHook(t)
	waiting := canaryState{flagger.WaitingPromotion, 1, lastWeight, "AwaitingConfirmation"}
	return scenario{
		name: "canary-awaiting-approval",
		prepare: func(a *app) {
			installCanaryWithHook(a, flagger.ConfirmPromotion, hook)
			releaseToCanary(a, "2")
		},
		stands: func(a *app) { awaitCanary(a, waiting) },
		finish: func(a *app) {
			approveCanary(a, waiting, 3)
			checkCanaryPromoted(a)
		},
	}
}

func canaryRejected(t *testing.T) scenario {
	waiting := canaryAwaitingApproval(t)
	stands := func(a *app) {
		awaitCanary(a, canaryState{phase: flagger.Failed, attempt: 1})
		a.awaitPods(shop, map[string]int{"1": replicas})
	}
	return scenario{
		name: "canary-rejected",
		prepare: func(a *app) {
			waiting.prepare(a)
			run := awaitCanary(a, canaryState{flagger.WaitingPromotion, 1, lastWeight, "AwaitingConfirmation"})
			a.kubectl("annotate", "canary", web, refit.AbortAnnotation+"="+run)
		},
		stands: stands,
		finish: func(a *app) {
			a.checkNewPodIsStable(shop)
			stands(a)
			releaseToCanary(a, "1")
			awaitCanary(a, canaryState{phase: flagger.Succeeded, attempt: 1})
			a.checkUndisturbed()
		},
	}
}

// hook is a Canary's webhook. It refuses until it is told to agree.
type hook struct {
	url    string
	agrees atomic.Bool
}

func startHook(t *testing.T) *hook {
	h := &hook{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !h.agrees.Load() {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

func installCanaryWithHook(a *app, kind flagger.HookType, h *hook) {
	a.t.Helper()
	a.values.Hook, a.values.HookURL = string(kind), h.url
	installCanary(a)
}

func installCanary(a *app) {
	a.t.Helper()
	a.apply("workload")
	a.apply("canary")
	awaitCanary(a, canaryState{phase: flagger.Initialized})
	a.awaitPods(shop, map[string]int{"1": replicas})
}

// releaseToCanary changes only the image, since the Canary has taken over the target's replicas.
func releaseToCanary(a *app, tag string) {
	a.t.Helper()
	a.kubectl("set", "image", "deployment/"+web, shop+"=refit.local/examples/shop:"+tag)
}

// awaitCanary returns the name of the run. A state with no reason is one in which the run has ended.
func awaitCanary(a *app, want canaryState) string {
	a.t.Helper()
	var canary flagger.Canary
	a.must(user.Await(a.t.Context(), func(ctx context.Context) error {
		canary = flagger.Canary{}
		if err := a.Get(ctx, a.key(), &canary); err != nil {
			return err
		}
		if got := stateOf(canary.Status); got != want {
			return fmt.Errorf("the Canary is at %+v, not %+v: %+v", got, want, canary.Status.Conditions)
		}
		return nil
	}))
	return canary.Status.Run.Name
}

func stateOf(status flagger.CanaryStatus) canaryState {
	if status.Run == nil {
		return canaryState{}
	}
	state := canaryState{phase: status.Phase, attempt: status.Run.Attempt, weight: status.CanaryWeight}
	for _, condition := range status.Conditions {
		if condition.Type == refit.ConditionReady && status.Run.Stage != flagger.StageEnded {
			state.reason = condition.Reason
		}
	}
	return state
}

func approveCanary(a *app, waiting canaryState, step int) {
	a.t.Helper()
	a.kubectl("annotate", "canary", web, fmt.Sprintf("%s=%s/%d", refit.ApproveAnnotation, awaitCanary(a, waiting), step))
}

// checkCanaryPromoted checks that the first run ends with only the primary's pods, on tag 2.
func checkCanaryPromoted(a *app) {
	a.t.Helper()
	awaitCanary(a, canaryState{phase: flagger.Succeeded, attempt: 1})
	a.awaitPods(shop, map[string]int{"2": replicas})
}

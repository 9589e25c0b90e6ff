package controller

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

func TestTheCanaryThatStartedFirstKeepsATarget(t *testing.T) {
	canary := func(name, target string, created int64, phase flagger.Phase) *flagger.Canary {
		return &flagger.Canary{
			ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), CreationTimestamp: metav1.Unix(created, 0)},
			Spec:       flagger.CanarySpec{TargetRef: flagger.ObjectReference{Kind: "Deployment", Name: target}},
			Status:     flagger.CanaryStatus{Phase: phase},
		}
	}
	for name, c := range map[string]struct{ winner, loser *flagger.Canary }{
		"the older":            {canary("b", "web", 1, ""), canary("a", "web", 2, "")},
		"the one that started": {canary("b", "web", 2, flagger.Initialized), canary("a", "web", 1, "")},
		"the first by name":    {canary("a", "web", 1, ""), canary("b", "web", 1, "")},
	} {
		all := []*flagger.Canary{canary("unrelated", "api", 0, flagger.Initialized), c.loser, c.winner}
		if conflictingCanary(c.loser, all) != c.winner || conflictingCanary(c.winner, all) != nil {
			t.Errorf("%s does not keep the target", name)
		}
	}
}

func TestOnlyARollbackMayEndAStageOnAStaleCache(t *testing.T) {
	analysing := &flagger.Run{Name: "run-1", Stage: flagger.StageAnalysing}
	for after, want := range map[*flagger.Run]bool{
		{Name: "run-1", Stage: flagger.StageAnalysing}: false,
		{Name: "run-1", Stage: flagger.StageReturning}: false,
		{Name: "run-1", Stage: flagger.StageUpdating}:  true,
		{Name: "run-2", Stage: flagger.StageAnalysing}: true,
	} {
		if got := needsFreshWorkloads(analysing, after); got != want {
			t.Errorf("going to %s of %s: got %v", after.Stage, after.Name, got)
		}
	}
}

func TestCookiesNeverKeepAClientWithPodsThatMayBeGone(t *testing.T) {
	for name, c := range map[string]struct {
		run  flagger.Run
		want [2]string
	}{
		"during a step":  {flagger.Run{Route: flagger.Route{Weight: 20}}, [2]string{"primary", ""}},
		"after the last": {flagger.Run{}, [2]string{"primary", "previous"}},
		"covering for a primary": {
			flagger.Run{Route: flagger.Route{Weight: 100}, Outcome: flagger.OutcomePromoted}, [2]string{},
		},
	} {
		status := flagger.CanaryStatus{
			Run:                           &c.run,
			PrimarySessionAffinityCookie:  "primary",
			PreviousSessionAffinityCookie: "previous",
		}
		split := splitOf(status, stages.Settings{})
		if got := [2]string{split.PrimaryCookie, split.ExpiredCookie}; got != c.want {
			t.Errorf("%s: the primary's and the expired cookie are %q, want %q", name, got, c.want)
		}
	}
}

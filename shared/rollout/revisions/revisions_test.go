package revisions

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/rollout/snapshot"
)

// life takes one rollout through edits and verdicts.
type life struct {
	input     snapshot.Input
	gateWaits bool
}

func newLife() *life {
	l := &life{
		input: snapshot.Input{
			Ref:  refit.RolloutReference{Name: "set", UID: "uid"},
			Gate: &refit.GateReference{Name: "gate"},
			Pods: []snapshot.PodInfo{{Pod: &corev1.Pod{}}},
		},
	}
	return l.want("a")
}

func (l *life) want(revision string) *life {
	l.input.Desired = revision
	l.input.Status = Next(l.input, snapshot.Cluster{GateWaits: l.gateWaits}).Status
	return l
}

func (l *life) gate(gate *refit.GateReference) *life {
	l.input.Gate = gate
	return l.want(l.input.Desired)
}

func (l *life) noPods() *life {
	l.input.Pods = nil
	return l
}

func (l *life) needingApproval() *life {
	l.gateWaits = true
	return l
}

func (l *life) hear(attempt, sequence int64, action refit.Action, pods int32) *life {
	verdict := bus.Verdict{
		Run:     RunName(l.input.Ref, attempt),
		Verdict: refit.Verdict{Sequence: sequence, Action: action, Pods: pods},
	}
	l.input.Status = Next(l.input, snapshot.Cluster{Verdict: &verdict}).Status
	return l
}

func (l *life) String() string {
	goal, quota := goalOf(l.input.Status), "none"
	if goal.Quota != nil {
		quota = fmt.Sprint(*goal.Quota)
	}
	return fmt.Sprintf("stable=%s candidate=%s quota=%s withdrawn=%v", goal.Stable, goal.Candidate, quota, goal.Withdrawn)
}

func TestNext(t *testing.T) {
	const allow, promote, rollBack = refit.ActionAllow, refit.ActionPromote, refit.ActionRollBack
	crossed := newLife().want("b")
	crossed.input.Desired = "a"
	for name, c := range map[string]struct {
		life *life
		want string
	}{
		"the first revision is stable":     {newLife(), "stable=a candidate= quota=none withdrawn=[]"},
		"a gated edit waits for a verdict": {newLife().want("b"), "stable=a candidate=b quota=0 withdrawn=[]"},
		"an edit with no pods waits if it needs an approval": {
			newLife().noPods().needingApproval().want("b"),
			"stable=a candidate=b quota=0 withdrawn=[]",
		},
		"an edit with no pods is stable": {
			newLife().noPods().want("b"),
			"stable=b candidate= quota=none withdrawn=[]",
		},
		"a verdict out of order is ignored": {
			newLife().want("b").hear(1, 2, allow, 1).hear(1, 1, allow, 9),
			"stable=a candidate=b quota=1 withdrawn=[]",
		},
		"a promotion": {
			newLife().want("b").hear(1, 1, promote, 0),
			"stable=b candidate= quota=none withdrawn=[]",
		},
		"a rejection": {
			newLife().want("b").hear(1, 1, rollBack, 0),
			"stable=a candidate= quota=none withdrawn=[b]",
		},
		"a rejection is final": {
			newLife().want("b").hear(1, 1, rollBack, 0).hear(1, 2, promote, 0),
			"stable=a candidate= quota=none withdrawn=[b]",
		},
		"a rejection outlives the Gate": {
			newLife().want("b").hear(1, 1, rollBack, 0).gate(nil),
			"stable=a candidate= quota=none withdrawn=[b]",
		},
		"a rejection outlives the pods": {
			newLife().want("b").hear(1, 1, rollBack, 0).noPods().want("b2"),
			"stable=a candidate=b2 quota=0 withdrawn=[b]",
		},
		"a late verdict misses the retry": {
			newLife().want("b").want("a").want("b").hear(1, 5, promote, 0),
			"stable=a candidate=b quota=0 withdrawn=[]",
		},
		"the retry has a verdict of its own": {
			newLife().want("b").hear(1, 3, rollBack, 0).want("a").want("b").hear(2, 1, allow, 2),
			"stable=a candidate=b quota=2 withdrawn=[]",
		},
		"a promotion crosses with a revert": {
			crossed.hear(1, 1, promote, 0),
			"stable=a candidate= quota=none withdrawn=[b]",
		},
		"a newer edit withdraws the candidate": {
			newLife().want("b").hear(1, 1, allow, 3).want("c"),
			"stable=a candidate=c quota=0 withdrawn=[b]",
		},
		"removing the Gate frees an open run": {
			newLife().want("b").gate(nil),
			"stable=a candidate=b quota=none withdrawn=[]",
		},
		"another Gate starts over": {
			newLife().want("b").hear(1, 1, allow, 3).gate(&refit.GateReference{Name: "other"}),
			"stable=a candidate=b quota=0 withdrawn=[]",
		},
		"an ungated candidate is not withdrawn": {
			newLife().gate(nil).want("b").want("c"),
			"stable=a candidate=c quota=none withdrawn=[]",
		},
	} {
		if got := c.life.String(); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

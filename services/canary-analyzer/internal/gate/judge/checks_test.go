package judge

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/canary-analyzer/internal/gate/stats"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// checked is a run of one pod with one check, no holds and no warm-up.
type checked struct {
	refit.GateRunStatus
	policy LoadedGate
	second int64
}

func newChecked(check refit.Check, onInconclusive refit.InconclusivePolicy, steps ...string) *checked {
	policy := gate(steps...)
	for i := range policy.Spec.Steps {
		policy.Spec.Steps[i].Hold = nil
	}
	check.Name = "c"
	policy.Spec.Checks, policy.Spec.Warmup, policy.Spec.OnInconclusive = []refit.Check{
		check,
	}, &metav1.Duration{}, onInconclusive
	r := &checked{policy: policy, second: 10}
	r.GateRunStatus = Next(r.GateRunStatus, policy, r.progress())
	return r
}

func (r *checked) progress() bus.Progress {
	progress := report(r.second, 1, 1)
	progress.Candidates = []bus.PodSample{{Name: "web-1", ReadySince: time.Unix(0, 0)}}
	return progress
}

// pass lets windows go by, each measured as fill says.
func (r *checked) pass(windows int, fill func(*Measurement)) (last Measurement) {
	for range windows {
		r.second += 30
		var measurements []Measurement
		for _, request := range Due(r.GateRunStatus, r.progress()) {
			last = Measurement{Check: "c", From: request.From, To: request.To, Cursor: request.To}
			fill(&last)
			measurements = append(measurements, last)
		}
		r.GateRunStatus = Next(r.GateRunStatus, r.policy, r.progress(), measurements...)
	}
	return last
}

func (r *checked) expect(t *testing.T, action refit.Action, reason string, parts ...string) {
	t.Helper()
	for _, part := range append(parts, "") {
		verdict := r.Verdict
		if verdict.Action != action || verdict.Reason != reason || !strings.Contains(verdict.Message, part) {
			t.Fatalf("got %+v, want %s for %s saying %q", verdict, action, reason, part)
		}
	}
}

func requests(bad, total float64) func(*Measurement) {
	return func(m *Measurement) {
		m.Windows = []stats.Window{{Start: m.From, End: m.To, Workloads: []stats.Workload{{
			Candidate: stats.Side{{Bad: bad, Total: total}}, Stable: stats.Side{{Bad: math.Floor(total / 200), Total: total}},
		}}}}
	}
}

func outage(m *Measurement) { m.Problem = "Prometheus is down" }

func compare() refit.Check { return refit.Check{Compare: &refit.Comparison{Bad: "a", Total: "b"}} }

func TestAnEarlyStepNeedsDataAndTheLastAPass(t *testing.T) {
	r := newChecked(compare(), "", "1", "1")
	r.pass(5, outage)
	r.expect(t, refit.ActionAllow, "AwaitingEvidence", "Step 1", "Prometheus is down")
	r.pass(2, requests(5, 1000))
	r.expect(t, refit.ActionAllow, "AwaitingEvidence", "Step 2")
	r.pass(2, requests(5, 1000))
	r.expect(t, refit.ActionAllow, "AwaitingEvidence", "20 of 4000 (0.5%)")
	r.pass(10, requests(5, 1000))
	r.expect(
		t,
		refit.ActionPromote,
		"Passed",
		"to stable ones. That passes: the candidate is shown to be less than 3 times as bad.",
	)
}

func TestAStepDoesNotEndWhileTheCountsAreClearlyWorse(t *testing.T) {
	for name, sides := range map[string]stats.Workload{
		"long windows":  {Candidate: stats.Side{{Bad: 1500, Total: 30000}}, Stable: stats.Side{{Bad: 240, Total: 120000}}},
		"short windows": {Candidate: stats.Side{{Bad: 100, Total: 2000}}, Stable: stats.Side{{Bad: 16, Total: 8000}}},
	} {
		t.Run(name, func(t *testing.T) {
			worse := func(m *Measurement) {
				m.Windows = []stats.Window{{Start: m.From, End: m.To, Workloads: []stats.Workload{sides}}}
			}
			r := newChecked(compare(), "", "1", "50%")
			r.pass(windowsPerStep, worse)
			r.expect(t, refit.ActionAllow, "AwaitingEvidence", "Step 1", "about 25 times as many", "That looks worse")
			r.pass(10, worse)
			r.expect(t, refit.ActionRollBack, "CheckFailed", "Step 1")
		})
	}
}

func TestAWindowIsCountedOnce(t *testing.T) {
	r := newChecked(compare(), "", "1")
	measurement := r.pass(1, requests(50, 1000))
	diff := cmp.Diff(r.GateRunStatus, Next(r.GateRunStatus, r.policy, r.progress(), measurement))
	if diff != "" || len(Due(r.GateRunStatus, r.progress())) > 0 {
		t.Errorf("the window is due again, or counts again:\n%s", diff)
	}
	r.pass(15, requests(50, 1000))
	r.expect(t, refit.ActionRollBack, "CheckFailed", "check c", "about 10 times as many", "tolerates 1.5")
}

func TestTheDeadlineLeavesItToTheGate(t *testing.T) {
	for policy, want := range map[refit.InconclusivePolicy]refit.Verdict{
		"":                         {Action: refit.ActionAllow, Reason: refit.ReasonInconclusive},
		refit.InconclusiveProceed:  {Action: refit.ActionPromote, Reason: ReasonPromotedWithoutEvidence},
		refit.InconclusiveRollBack: {Action: refit.ActionRollBack, Reason: refit.ReasonInconclusive},
	} {
		r := newChecked(compare(), policy, "1")
		r.pass(59, requests(0, 2))
		r.expect(t, refit.ActionAllow, "AwaitingEvidence")
		r.pass(1, requests(0, 2))
		r.expect(t, want.Action, want.Reason, "inconclusive after 30m", "more requests to candidate pods")
	}
}

func TestAFixedLimitFailsOnTwoBreachesInARow(t *testing.T) {
	value := func(v float64) func(*Measurement) { return func(m *Measurement) { m.Value = v } }
	r := newChecked(refit.Check{ThresholdRange: &refit.ThresholdRange{Max: new(100.0)}}, "", "1", "1")
	r.pass(1, value(101))
	r.pass(1, value(100))
	r.pass(1, value(101))
	r.pass(3, outage)
	r.expect(t, refit.ActionAllow, "AwaitingEvidence", "Step 2")
	r.pass(1, value(150))
	r.expect(t, refit.ActionRollBack, "CheckFailed", "is 150, but must be at most 100")
}

func TestHealthIsJudgedAgainstTheStablePods(t *testing.T) {
	type side = refit.SideHealth
	for name, c := range map[string]struct {
		candidate, stable side
		want              string
	}{
		"one OOM kill where there are none": {
			side{Pods: 1, Ready: 1, OOMKilled: 1, Restarted: 1}, side{Pods: 9, Ready: 9}, "PodsOOMKilled",
		},
		"one in a fleet that always has some": {
			side{Pods: 100, Ready: 100, OOMKilled: 1, Restarted: 1}, side{Pods: 900, Ready: 900, OOMKilled: 2}, "",
		},
		"one restart": {side{Pods: 3, Ready: 3, Restarted: 1}, side{Pods: 7, Ready: 7}, ""},
		"two pods restart": {
			side{Pods: 3, Ready: 3, Restarted: 2}, side{Pods: 7, Ready: 7}, "PodsRestarting",
		},
		"all pods restart": {
			side{Pods: 3, Ready: 3, Restarted: 3}, side{Pods: 7, Ready: 7, Restarted: 6}, "",
		},
		"unready, and so are the stable pods":   {side{Pods: 1}, side{Pods: 9, Ready: 1}, "inconclusive"},
		"unready, beside one sick stable pod":   {side{Pods: 1}, side{Pods: 9, Ready: 8}, "ReadyTimeout"},
		"one unready of many, as among stables": {side{Pods: 100, Ready: 99}, side{Pods: 900, Ready: 890}, ""},
	} {
		progress := bus.Progress{
			SentAt: time.Unix(1000, 0),
			Health: refit.HealthEvidence{Candidate: c.candidate, Stable: c.stable},
		}
		if c.candidate.Ready < c.candidate.Pods {
			progress.Candidates = []bus.PodSample{{UnreadySince: time.Unix(1, 0)}}
		}
		found := judgeHealth(SettingsOf(&refit.GateSpec{}), progress)
		if found.outcome == refit.OutcomeInconclusive {
			found.reason = "inconclusive"
		}
		if found.reason != c.want {
			t.Errorf("%s: got %+v, want %q", name, found, c.want)
		}
	}
}

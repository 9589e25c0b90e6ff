package judge

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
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
	policy.Spec.OnInconclusive = onInconclusive
	return started(policy, check)
}

// newSoaking has one step, which lasts an hour.
func newSoaking(check refit.Check) *checked {
	policy := gate("1")
	policy.Spec.Steps[0].Hold.Duration = time.Hour
	return started(policy, check)
}

func started(policy LoadedGate, check refit.Check) *checked {
	check.Name = "c"
	policy.Spec.Checks = []refit.Check{check}
	policy.Spec.Warmup = &metav1.Duration{}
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
			last = Measurement{Check: "c", From: request.From, To: request.To}
			last.Cursor = request.To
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

func onePod(name string, bad, total float64) []stats.Pod {
	return []stats.Pod{
		{Name: "/" + name, ID: name, Amount: refit.Amount{Sum: bad, Count: total}, Seconds: 30, Settled: true},
	}
}

// requests measures a candidate against a stable pod that fails 0.5% of as many requests.
func requests(bad, total float64) func(*Measurement) {
	return sides(onePod("web-1", bad, total), onePod("web-2", math.Floor(total/200), total))
}

func sides(candidate, stable []stats.Pod) func(*Measurement) {
	return func(m *Measurement) {
		workload := stats.Workload{Name: "web", Candidate: candidate, Stable: stable}
		m.Windows = []stats.Window{{Start: m.From, End: m.To, CandidateLoad: 1, Workloads: []stats.Workload{workload}}}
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
	r.pass(20, requests(5, 1000))
	r.expect(t, refit.ActionPromote, "Passed", "That passes: the Gate tolerates 1.5 times.")
}

func TestAStepDoesNotEndWhileTheCountsAreClearlyWorse(t *testing.T) {
	r := newChecked(compare(), "", "1", "50%")
	r.pass(windowsPerStep, requests(25, 1000))
	r.expect(t, refit.ActionAllow, "AwaitingEvidence", "Step 1", "about 5 times", "That looks worse")
}

func TestOneNewPodThatIsWorseGetsASecondAndNotTheWholeNextStep(t *testing.T) {
	stable := slices.Concat(onePod("web-7", 5, 1000), onePod("web-8", 5, 1000), onePod("web-9", 5, 1000))
	for name, c := range map[string]struct {
		first, second float64
		want          string
	}{
		"the second is as bad":  {25, 25, "RollBack 0"},
		"the second is healthy": {25, 5, "Allow 4"},
		"the first recovers":    {5, 5, "Allow 5"},
	} {
		r := newChecked(compare(), "", "1", "50%")
		r.pass(6, sides(onePod("web-1", 25, 1000), stable))
		r.expect(
			t,
			refit.ActionAllow,
			"AwaitingEvidence",
			"Step 2 of 2: limited to 2 pods",
			"could also be a pod or its node",
		)

		second := onePod("web-2", c.second, 1000)
		second[0].SecondHalf = true
		r.pass(12, sides(append(onePod("web-1", c.first, 1000), second...), stable))
		if got := fmt.Sprint(r.Verdict.Action, " ", r.Verdict.Pods); got != c.want {
			t.Errorf("%s: got %+v, want %s", name, r.Verdict, c.want)
		}
	}
}

func TestACandidateThatServesNothingIsRolledBack(t *testing.T) {
	r := newChecked(compare(), "", "1", "50%")
	r.pass(4, sides(onePod("web-1", 0, 0), onePod("web-2", 5, 1000)))
	r.expect(t, refit.ActionRollBack, "CheckFailed", "served 0 requests in the last 4 windows, where about 4000")
}

func TestHowLongAPodTakesToSettle(t *testing.T) {
	for _, c := range []struct {
		resource     refit.Resource
		warmup, want time.Duration
	}{
		{"", time.Second, 5 * time.Second},
		{"", 2 * time.Minute, 5 * time.Minute},
		{"", time.Hour, time.Hour},
		{refit.ResourceMemory, time.Minute, time.Minute},
		{refit.ResourceCPU, 15 * time.Second, 5 * time.Minute},
	} {
		check := refit.Check{Compare: &refit.Comparison{Resource: c.resource}}
		if got := settleOf(Settings{Warmup: c.warmup}, check); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestOtherPodsDoNotPassACheckForOneWithNoData(t *testing.T) {
	r := newChecked(compare(), "", "1")
	r.pass(30, func(m *Measurement) {
		requests(5, 1000)(m)
		m.Unmeasured = []string{"shop/web-3"}
	})
	r.expect(t, refit.ActionAllow, "AwaitingEvidence", "have no usable samples, such as shop/web-3")
}

func TestAFailOnlyCheckRejectsButNeverWaits(t *testing.T) {
	check := compare()
	check.FailOnly = true
	newChecked(check, "", "1").expect(t, refit.ActionPromote, "Passed")

	r := newSoaking(check)
	r.pass(2, requests(500, 1000))
	r.expect(t, refit.ActionRollBack, "CheckFailed")
}

func TestADryRunRecordsItsFailureAndDecidesNothing(t *testing.T) {
	check := compare()
	check.DryRun = true
	r := newSoaking(check)
	r.pass(2, requests(500, 1000))
	r.expect(t, refit.ActionAllow, "Holding")
	r.pass(200, requests(5, 1000))
	r.expect(t, refit.ActionPromote, "Passed", "Check c (dry run): 1000 of 2000")
	if got := r.Checks[0].Outcome; got != refit.OutcomeFail {
		t.Errorf("the GateRun records %s", got)
	}
}

func TestTheSeriesKeepsTheLatestWindowsOfBothSides(t *testing.T) {
	r := newSoaking(compare())
	r.pass(maxPoints+5, requests(5, 1000))
	last := r.pass(1, requests(6, 1000))
	series := r.Checks[0].Series
	want := refit.Point{At: metav1.NewTime(last.To), Candidate: 0.006, Stable: new(0.005)}
	if diff := cmp.Diff(want, series[len(series)-1]); diff != "" || len(series) != maxPoints {
		t.Errorf("got %d points, and the last differs by:\n%s", len(series), diff)
	}
}

// The status has the scores that format version 1 stored for a comparison that had passed.
func TestARunFromFormatVersion1KeepsItsPassAndItsCounts(t *testing.T) {
	const stored = `{"phase": "Running", "step": 1, "holdStartedAt": "1970-01-01T00:00:00.000000Z",
		"gate": {"steps": [{"pods": 1}], "checks": [{"name": "c", "compare": {"bad": "a", "total": "b"}}]},
		"checks": [{"name": "c", "outcome": "Pass", "message": "", "windows": 14, "stepWindows": 14, "comparison": {
			"candidate": {"bad": 70, "total": 14000}, "stable": {"bad": 70, "total": 14000}, "ratio": "1",
			"scores": {"bets": 14, "noWorse": [31.5, 20.1], "negligible": -101.4, "cleared": true,
				"ratio": {"candidate": 35, "stable": 35},
				"worse": [{"wealth": [0.2, 0.1], "candidate": {"bad": 70, "total": 14000},
					"stable": {"bad": 70, "total": 14000}}]}}}]}`
	r := &checked{second: 500}
	if err := json.Unmarshal([]byte(stored), &r.GateRunStatus); err != nil || !ValidStatus(r.GateRunStatus) {
		t.Fatalf("it does not open: %v", err)
	}
	r.GateRunStatus = Next(r.GateRunStatus, LoadedGate{}, r.progress())
	r.expect(t, refit.ActionPromote, "Passed", "70 of 14000")
}

func TestAWindowIsCountedOnce(t *testing.T) {
	r := newChecked(compare(), "", "1")
	measurement := r.pass(1, requests(50, 1000))
	diff := cmp.Diff(r.GateRunStatus, Next(r.GateRunStatus, r.policy, r.progress(), measurement))
	if diff != "" || len(Due(r.GateRunStatus, r.progress())) > 0 {
		t.Errorf("the window is due again, or counts again:\n%s", diff)
	}
	r.pass(15, requests(50, 1000))
	r.expect(t, refit.ActionRollBack, "CheckFailed", "check c", "about 10 times", "tolerates 1.5")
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

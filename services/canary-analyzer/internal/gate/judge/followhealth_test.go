package judge

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// followedRun judges reports as the controller does, and counts the writes that only pod health causes.
type followedRun struct {
	gate        LoadedGate
	stored      refit.GateRunStatus
	pace        HealthPace
	extraWrites int
}

func (r *followedRun) judge(progress bus.Progress) {
	status := Next(WithoutUnwatchedTime(r.stored, progress.SentAt), r.gate, progress)
	MarkWatched(&status, progress.SentAt)
	writtenAnyway := !equality.Semantic.DeepEqual(r.stored, status)
	r.pace = FollowHealth(&status, r.stored, progress, r.pace)
	if !writtenAnyway && !equality.Semantic.DeepEqual(r.stored, status) {
		r.extraWrites++
	}
	r.stored = status
}

func TestTheStoredHealthShowsAPodThatIsStuck(t *testing.T) {
	run := followedRun{gate: gate("1")}
	run.judge(report(0, 0, 0))
	stuck := func(second int64) bus.Progress {
		progress := report(second, 1, 0)
		progress.Candidates = []bus.PodSample{{Name: "web-1", UnreadySince: time.Unix(1, 0), Problem: "ImagePullBackOff"}}
		return progress
	}
	for second := int64(1); second < 300; second++ {
		run.judge(stuck(second))
		shown := *run.stored.Health == stuck(second).Health && strings.Contains(run.stored.PodProblem, "ImagePullBackOff")
		if second > 5 && !shown {
			t.Fatalf("at %d: got %+v and %q", second, *run.stored.Health, run.stored.PodProblem)
		}
	}
	if got := brief(run.stored); got != "#1 Allow 1 WaitingForPods" || run.extraWrites != 1 {
		t.Errorf("got %s after %d extra writes", got, run.extraWrites)
	}
	recovered := run
	recovered.judge(report(300, 1, 1))
	run.judge(stuck(301))
	if recovered.stored.PodProblem != "" || run.stored.PodProblem != "" || !run.stored.Phase.Ended() {
		t.Errorf("once ready: %q; once %s: %q", recovered.stored.PodProblem, run.stored.Phase, run.stored.PodProblem)
	}
}

func TestFollowingAHealthyRunCostsFewWrites(t *testing.T) {
	for name, c := range map[string]struct {
		pods, secondsForEach int32
		maxWrites            int
	}{
		"pods that start at once":         {pods: 4, secondsForEach: 1},
		"pods that start slowly":          {pods: 4, secondsForEach: 25, maxWrites: 2},
		"a fleet that takes half an hour": {pods: 1800, secondsForEach: 1, maxWrites: 31},
	} {
		run := followedRun{gate: gate("1", "50%", "100%")}
		var worked int32
		for second := int64(0); !run.stored.Phase.Ended(); second++ {
			ready := worked / c.secondsForEach
			started := (worked + c.secondsForEach - 1) / c.secondsForEach
			progress := report(second, started, ready)
			progress.Total, progress.Eligible = c.pods, c.pods
			progress.Health.Stable = refit.SideHealth{Pods: c.pods - started, Ready: c.pods - started}
			run.judge(progress)
			if behind := ready - run.stored.Health.Candidate.Ready; behind*c.secondsForEach > 61+c.secondsForEach {
				t.Fatalf("%s: at %d the stored health is %d pods behind", name, second, behind)
			}
			if ready < run.stored.Verdict.Pods {
				worked++
			}
		}
		if run.stored.Phase != refit.RunPromoted || run.extraWrites > c.maxWrites {
			t.Errorf("%s: %s after %d extra writes", name, run.stored.Phase, run.extraWrites)
		}
	}
}

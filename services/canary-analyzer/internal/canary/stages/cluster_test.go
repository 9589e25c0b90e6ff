package stages

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// cluster stands for a cluster that carries out each plan, and starts one pod a second.
type cluster struct {
	t *testing.T
	Snapshot
	// broken says which revisions never get ready, as the primary or as the canary.
	broken func(primary bool, revision string) bool
	answer func(Call) Answer
	// trial is the revision of the target's pods.
	trial  string
	route  flagger.Route
	routes []flagger.Route
	calls  []Call
	events []Event
	last   Decision
}

func newCluster(t *testing.T, analysis flagger.Analysis, annotations map[string]string) *cluster {
	t.Helper()
	analysis.Interval = "10s"
	canary := &flagger.Canary{
		ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "uid", Annotations: annotations},
		Spec: flagger.CanarySpec{
			TargetRef: flagger.ObjectReference{Kind: "Deployment", Name: "web"},
			Analysis:  analysis,
		},
	}
	w := &cluster{
		t:      t,
		trial:  "v1",
		broken: func(bool, string) bool { return false },
		answer: func(Call) Answer { return Answer{} },
		Snapshot: Snapshot{
			Canary:         canary,
			Settings:       SettingsOf(canary, true, Defaults{Drain: 4 * time.Second}),
			Now:            time.Unix(1e9, 0),
			TargetRevision: "v1",
			Target: Pods{
				Exists:    true,
				Scales:    true,
				Observed:  true,
				Wanted:    4,
				Total:     4,
				Updated:   4,
				Available: 4,
			},
			Primary: Pods{Scales: true},
		},
	}
	w.until(flagger.Initialized)
	return w
}

func (w *cluster) run() *flagger.Run { return w.Canary.Status.Run }

func (w *cluster) tick() {
	w.t.Helper()
	w.Now, w.Answer = w.Now.Add(time.Second), nil
	decision := Decide(w.Snapshot)
	if call := decision.Plan.Call; call != nil && w.run().Stage == decision.Status.Run.Stage {
		w.calls, w.Answer = append(w.calls, *call), new(w.answer(*call))
		w.Answer.Token = call.Token
		decision = Decide(w.Snapshot)
	}
	if plan := decision.Plan; plan.Action == Apply {
		w.carryOut(&decision)
	}
	w.last = decision
	w.events = append(w.events, decision.Events...)
	w.Canary.Status = decision.StatusWithConditions(w.Snapshot)
}

func (w *cluster) carryOut(decision *Decision) {
	w.t.Helper()
	plan, route := decision.Plan, decision.Status.Run.Route
	if plan.Apex != Untouched {
		if route != w.route {
			w.routes = append(w.routes, route)
		}
		if route.Weight > w.route.Weight && w.Target.Available == 0 {
			w.t.Fatalf("a canary with no pods got %+v in stage %s", route, decision.Status.Run.Stage)
		}
		w.route = route
		decision.RecordRouted("", w.Settings, w.Now)
	}
	if w.PrimaryRevision != plan.PrimaryRevision {
		w.PrimaryRevision = plan.PrimaryRevision
		w.Primary.Exists, w.Primary.Observed = true, true
		w.Primary.Wanted, w.Primary.Updated = cmp.Or(w.Primary.Wanted, 4), 0
	}
	if plan.PrimaryReplicas > 0 {
		w.Primary.Wanted, w.Primary.AskedReplicas = plan.PrimaryReplicas, plan.PrimaryReplicas
	}
	if plan.Apex != Untouched {
		w.TargetMarked, w.TargetRelease, w.Target.AskedReplicas = true, plan.Release, plan.AskedReplicas
	}
	switch w.TargetHeld = plan.HoldTarget; plan.Target {
	case Running:
		w.Target.Wanted, w.Target.Stopped = max(w.Target.Wanted, plan.TargetReplicas), false
	case Stopped:
		if w.route.Weight > 0 {
			w.t.Fatalf("a canary with %+v lost its pods", w.route)
		}
		w.Target.Wanted, w.Target.Stopped = 0, true
	case AsIs:
	}
	if w.trial != w.TargetRevision && !w.TargetHeld {
		w.trial, w.Target.Updated = w.TargetRevision, 0
	}
	// The canary is recreated, and the primary keeps its old pods until the new ones are ready.
	w.Target.Updated = min(w.Target.Wanted, w.Target.Updated+1)
	if w.Target.Total, w.Target.Available = w.Target.Updated, w.Target.Updated; w.broken(false, w.trial) {
		w.Target.Available = 0
	}
	if !w.broken(true, w.PrimaryRevision) {
		w.Primary.Updated = min(w.Primary.Wanted, w.Primary.Updated+1)
		w.Primary.Available = max(w.Primary.Available, w.Primary.Updated)
	}
	w.Primary.Total = w.Primary.Wanted
}

// until lets time pass until a phase, and the run's end if that is a last one. It returns how long that took.
func (w *cluster) until(phase flagger.Phase) time.Duration {
	w.t.Helper()
	began, final := w.Now, phase == flagger.Initialized || phase == flagger.Succeeded || phase == flagger.Failed
	for range 5000 {
		w.tick()
		if w.Canary.Status.Phase == phase && final == (w.run().Stage == flagger.StageEnded) {
			return w.Now.Sub(began)
		}
	}
	w.t.Fatalf("never got to %s: %+v", phase, w.Canary.Status.Conditions)
	return 0
}

func (w *cluster) weights() string {
	var weights []string
	for _, route := range w.routes {
		weights = append(weights, fmt.Sprint(route.Weight)+map[bool]string{true: "m"}[route.Mirror])
	}
	return fmt.Sprint(weights)
}

func (w *cluster) checks() (count int) {
	for _, call := range w.calls {
		if call.Metrics {
			count++
		}
	}
	return count
}

func (w *cluster) annotate(key string) {
	metav1.SetMetaDataAnnotation(&w.Canary.ObjectMeta, key, w.run().Name)
}

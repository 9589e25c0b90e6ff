// Package rollouts reads SidecarSets, InPlaceRollouts and Canaries as one kind of thing.
package rollouts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout"
)

// The kinds of rollout.
const (
	SidecarSet     = "SidecarSet"
	InPlaceRollout = "InPlaceRollout"
	Canary         = "Canary"
)

// State is what a job that waits for a rollout needs to know.
type State string

// The states. A Stopped rollout was rolled back, or waits for someone to put something right.
const (
	Done    State = "Done"
	Working State = "Working"
	Stopped State = "Stopped"
)

// Rollout is a view of one. Its JSON form is that of -o json.
type Rollout struct {
	Kind      string      `json:"kind"`
	Namespace string      `json:"namespace,omitempty"`
	Name      string      `json:"name"`
	CreatedAt metav1.Time `json:"createdAt"`
	State     State       `json:"state"`
	Phase     string      `json:"phase"`
	Reason    string      `json:"reason,omitempty"`
	Message   string      `json:"message,omitempty"`
	Paused    bool        `json:"paused,omitempty"`
	Stable    string      `json:"stable,omitempty"`
	Candidate string      `json:"candidate,omitempty"`
	// Previous was stable before, and Undone is what the spec asks for if that has been undone.
	Previous string     `json:"previous,omitempty"`
	Undone   string     `json:"undone,omitempty"`
	Progress Progress   `json:"progress"`
	Run      *Run       `json:"run,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty"`
	TraceID  string     `json:"traceID,omitempty"`

	BlockedPods []refit.BlockedPod `json:"blockedPods,omitempty"`

	// Object is what the view was made from.
	Object client.Object `json:"-"`
	// lastUndo is the answer to the latest request to undo.
	lastUndo refit.UndoAnswer
}

// Progress is so many pods that are updated and ready, or a Canary's share of the traffic.
type Progress struct {
	Done  int32  `json:"done"`
	Total int32  `json:"total"`
	Unit  string `json:"unit"`
}

// Run is the attempt at the candidate.
type Run struct {
	Name string `json:"name"`
	// Open is set until it has an outcome that stands, and Rejected if that was a rollback.
	Open     bool `json:"open"`
	Rejected bool `json:"rejected"`
	// Steps is zero where their number is not known.
	Step  int32 `json:"step,omitempty"`
	Steps int32 `json:"steps,omitempty"`
	// gateRun is the namespace of its GateRun, if it has one.
	gateRun string
}

// Evidence is what one check has found.
type Evidence struct {
	Name    string        `json:"name"`
	Outcome refit.Outcome `json:"outcome,omitempty"`
	Message string        `json:"message"`
}

// String names it as the commands take it.
func (r Rollout) String() string { return strings.ToLower(r.Kind) + "/" + r.Name }

func of(object client.Object) Rollout {
	r := Rollout{
		Namespace: object.GetNamespace(), Name: object.GetName(), CreatedAt: object.GetCreationTimestamp(), Object: object,
		Paused: object.GetAnnotations()[refit.PausedAnnotation] == "true",
	}
	var observed int64
	switch o := object.(type) {
	case *kruise.SidecarSet:
		r.Kind, r.Progress, observed = SidecarSet, Progress{
			o.Status.UpdatedReadyPods,
			o.Status.MatchedPods,
			"pods",
		}, o.Status.ObservedGeneration
		r.readPods(o.Status.RolloutStatus)
	case *refit.InPlaceRollout:
		r.Kind, r.Progress, observed = InPlaceRollout, Progress{
			o.Status.UpdatedReadyPods,
			o.Status.Pods,
			"pods",
		}, o.Status.ObservedGeneration
		r.readPods(o.Status.RolloutStatus)
	case *flagger.Canary:
		r.Kind, r.Progress, observed = Canary, Progress{o.Status.CanaryWeight, 100, "percent"}, o.Status.ObservedGeneration
		r.readCanary(o)
	}
	if observed != object.GetGeneration() {
		r.pending()
	} else if r.revived() {
		r.State, r.Message = Working, "Waiting for Refit to act on a retry or a promotion. "+r.Message
	}
	return r
}

// revived reports whether a retry, or a promotion of what was rejected, has yet to show in status. An annotation
// moves no generation on, so a job that gives one and asks at once would otherwise be told of the failure before.
func (r Rollout) revived() bool {
	// A Canary that could not start another run says why, in place of how to retry.
	if r.State != Stopped ||
		(r.Phase != string(refit.PhaseRolledBack) && (r.Kind != Canary || !strings.Contains(r.Message, refit.RetryAnnotation))) {
		return false
	}
	return slices.ContainsFunc(
		[]func(Rollout) (Order, error){Retry, Promote},
		func(verb func(Rollout) (Order, error)) bool {
			order, err := verb(r)
			return err == nil && order.Value != "" && r.Object.GetAnnotations()[order.Key] == order.Value
		},
	)
}

const pendingPhase = "Pending"

// pending keeps the outcome of an earlier change from passing for that of the latest.
func (r *Rollout) pending() {
	r.State, r.Phase, r.Reason, r.Message = Working, pendingPhase, "Pending", "Waiting for Refit to see the latest change."
}

func (r *Rollout) readPods(status refit.RolloutStatus) {
	summary := rollout.SummaryOf(status)
	r.Phase, r.Reason, r.Message, r.BlockedPods = string(
		summary.Phase,
	), summary.Reason, summary.Message, status.BlockedPods
	r.Stable, r.Candidate, r.TraceID = status.StableRevision, status.CandidateRevision, traceID(status.TraceParent)
	r.Previous, r.Undone, r.lastUndo = status.PreviousRevision, status.UndoneRevision, ptr.Deref(
		status.Undo,
		refit.UndoAnswer{},
	)
	r.State = cmp.Or(
		map[refit.RolloutPhase]State{refit.PhaseComplete: Done, refit.PhaseRolledBack: Stopped, refit.PhaseStalled: Stopped}[status.Phase],
		Working,
	)
	if rollout.Unproven(status) {
		r.Run = &Run{
			Name:     status.Run.Name,
			Open:     !status.Run.Ended(),
			Rejected: status.Run.Ended(),
			gateRun:  cmp.Or(r.Namespace, status.Run.Gate.Namespace),
		}
	}
}

func (r *Rollout) readCanary(canary *flagger.Canary) {
	status, run := canary.Status, ptr.Deref(canary.Status.Run, flagger.Run{})
	r.State, r.Phase, r.Stable, r.TraceID = Working, cmp.Or(
		string(status.Phase),
		"Pending",
	), status.LastPromotedSpec, traceID(
		run.TraceParent,
	)
	r.Previous, r.lastUndo = status.PreviousPromotedSpec, ptr.Deref(status.Undo, refit.UndoAnswer{})
	for _, condition := range status.Conditions {
		if condition.Type == refit.ConditionReady {
			r.Reason, r.Message = condition.Reason, condition.Message
		}
		state := map[string]State{refit.ConditionReady: Done, refit.ConditionStalled: Stopped}[condition.Type]
		if state != "" && condition.Status == metav1.ConditionTrue {
			r.State = state
		}
	}
	if status.LastAppliedSpec == status.LastPromotedSpec {
		return
	}
	if r.Candidate = status.LastAppliedSpec; run.Reason == flagger.ReasonUndone {
		r.Undone = r.Candidate
	}
	r.Run = &Run{
		Name:     run.Name,
		Open:     run.Outcome == "" || run.Outcome == flagger.OutcomePromoted,
		Rejected: run.Outcome == flagger.OutcomeRejected,
		Steps:    int32(len(canary.Spec.Analysis.StepWeights)),
	}
	if canary.Spec.Analysis.Mirror {
		r.Run.Steps = 0
	}
	if len(run.Steps) > 0 {
		r.Run.Step = run.Steps[len(run.Steps)-1].Number
	}
	if run.Gate != "" {
		r.Run.gateRun = r.Namespace
	}
	for _, reading := range run.Readings {
		r.Evidence = append(r.Evidence, Evidence{Name: reading.Name, Message: cmp.Or(reading.Problem, reading.Value)})
	}
}

func (r *Rollout) readGateRun(status refit.GateRunStatus) {
	if status.Gate != nil && r.Kind != Canary {
		r.Run.Step, r.Run.Steps = status.Step, int32(len(status.Gate.Steps))
	}
	var found []Evidence
	if health := status.Health; health != nil {
		found = append(
			found,
			Evidence{
				Name: "pod health",
				Message: fmt.Sprintf("%d of %d candidate pods are ready and %d are crashing; %d of %d stable ones are ready.",
					health.Candidate.Ready, health.Candidate.Pods, health.Candidate.Crashing, health.Stable.Ready, health.Stable.Pods),
			},
		)
	}
	for _, check := range status.Checks {
		found = append(found, Evidence{check.Name, check.Outcome, check.Message})
	}
	r.Evidence = slices.Concat(found, r.Evidence)
}

func traceID(traceParent string) string {
	if fields := strings.Split(traceParent, "-"); len(fields) > 1 {
		return fields[1]
	}
	return ""
}

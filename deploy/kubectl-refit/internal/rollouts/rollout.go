// Package rollouts reads SidecarSets, InPlaceRollouts and Canaries into one type, Rollout, so that each command of the
// plugin is written once for all three. view.go makes a Rollout, find.go looks one up, and steer.go and undo.go work
// out the annotations that give it commands. The dashboard shows the same Rollout, as a Summary or a Detail.
package rollouts

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// The kinds of rollout.
const (
	SidecarSet     = "SidecarSet"
	InPlaceRollout = "InPlaceRollout"
	Canary         = "Canary"
)

// State is what a CI job that waits for a rollout needs to know.
type State string

const (
	// Done means that the pods run what the spec asks for.
	Done State = "Done"
	// Working means that the rollout goes on by itself.
	Working State = "Working"
	// Stopped means that it was rolled back, or waits for a person to fix something.
	Stopped State = "Stopped"
)

// Rollout is a view of a rollout of any kind. Its JSON form is what -o json prints.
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
	// Previous is the revision that was stable before. Undone is the one in the spec, if that has been undone.
	Previous string     `json:"previous,omitempty"`
	Undone   string     `json:"undone,omitempty"`
	Progress Progress   `json:"progress"`
	Run      *Run       `json:"run,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty"`
	TraceID  string     `json:"traceID,omitempty"`

	BlockedPods []refit.BlockedPod `json:"blockedPods,omitempty"`
	// Activity says who changed and steered the rollout, oldest first.
	Activity []Activity `json:"activity,omitempty"`

	// Object is what the view was made from.
	Object client.Object `json:"-"`

	// revisionByHash has the revision of each pod template, by the hash in its pods' labels. See WithPodTemplates.
	revisionByHash map[string]string
	// lastUndo is the answer to the latest undo request.
	lastUndo refit.UndoAnswer
	// stoppedByRejection is set if a rejection or an undo is all that stops the rollout, so that a retry would start it.
	stoppedByRejection bool
}

// UnitRemainingPods is the Unit of a SidecarSet that is being retired. Its Total is the pods that still have it.
const UnitRemainingPods = "remainingPods"

// Progress is how many pods are updated and ready or, for a Canary, its share of the traffic.
type Progress struct {
	Done  int32  `json:"done"`
	Total int32  `json:"total"`
	Unit  string `json:"unit"`
}

// String puts the progress in words.
func (p Progress) String() string {
	switch p.Unit {
	case "percent":
		return fmt.Sprintf("%d%% of traffic", p.Done)
	case UnitRemainingPods:
		return fmt.Sprintf("retiring, %d left", p.Total)
	default:
		return fmt.Sprintf("%d/%d pods updated", p.Done, p.Total)
	}
}

// Run is the run of the candidate.
type Run struct {
	Name string `json:"name"`
	// Open is set while the run can still be aborted. Rejected is set if it ended in a rollback.
	Open     bool `json:"open"`
	Rejected bool `json:"rejected"`
	// Step is the present step. Steps is how many there are, or zero if that is not known.
	Step  int32 `json:"step,omitempty"`
	Steps int32 `json:"steps,omitempty"`

	// gateRunNamespace is where the run's GateRun is. It is empty if the run has no Gate.
	gateRunNamespace string
	// windows are the only times at which its Gate lets it advance, if there are any.
	windows []refit.Window
	// promotionCancelled is set if the run was rejected while a promotion waited.
	promotionCancelled bool
	// passed is set once a Canary's steps are over. restricted is set if its Gate has approvers.
	passed, restricted bool
}

// Evidence is what one check has found.
type Evidence struct {
	Name    string        `json:"name"`
	Outcome refit.Outcome `json:"outcome,omitempty"`
	Message string        `json:"message"`
}

// String names the rollout as the commands take it, such as canary/web.
func (r Rollout) String() string { return strings.ToLower(r.Kind) + "/" + r.Name }

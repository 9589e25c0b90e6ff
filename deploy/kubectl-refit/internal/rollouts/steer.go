package rollouts

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/workload"
)

// Order is a change of one annotation. An empty value removes it.
type Order struct{ Key, Value string }

// Approve lets a run past the step at which it waits.
func Approve(r Rollout) (Order, error) {
	if r.Run == nil || (r.Reason != "AwaitingApproval" && r.Reason != "AwaitingConfirmation") {
		return Order{}, fmt.Errorf("%s is not waiting for approval. %s", r, r.Message)
	}
	step := r.Run.Step
	// A Gate's step is approved at its end, and a Canary's before it is taken.
	if r.Kind == Canary {
		step++
	} else if step == 0 {
		return Order{}, fmt.Errorf("cannot read GateRun %s, and so cannot tell the step. %s", r.Run.Name, r.Message)
	}
	return Order{refit.ApproveAnnotation, fmt.Sprint(r.Run.Name, "/", step)}, nil
}

// Abort rejects the candidate.
func Abort(r Rollout) (Order, error) {
	if r.Run != nil && r.Run.Rejected {
		return Order{}, fmt.Errorf("%s has rejected %s already", r, r.Candidate)
	}
	return r.order(refit.AbortAnnotation)
}

// Retry starts another run of it, or rolls out again what was undone.
func Retry(r Rollout) (Order, error) {
	// A Canary's undo is a run of its own.
	if r.Undone != "" && r.Kind != Canary {
		return Order{refit.RetryAnnotation, r.lastUndo.Request}, nil
	}
	return r.order(refit.RetryAnnotation)
}

// Promote makes it stable with no more evidence.
func Promote(r Rollout) (Order, error) {
	if r.Undone != "" {
		return Order{}, fmt.Errorf("%s was undone, which wins over a promotion: retry it first", r.Undone)
	}
	if r.Run != nil && r.Object.GetAnnotations()[refit.AbortAnnotation] == r.Run.Name {
		return Order{}, fmt.Errorf("run %s was aborted, which wins over a promotion: retry it first", r.Run.Name)
	}
	return r.order(refit.PromoteAnnotation)
}

func (r Rollout) order(key string) (Order, error) {
	switch {
	case r.Run != nil && (r.Run.Open || r.Run.Rejected):
		return Order{key, r.Run.Name}, nil
	case r.Candidate != "" && r.Kind != Canary:
		return Order{}, fmt.Errorf("%s has no Gate, and so no run: pause it or undo it", r)
	default:
		return Order{}, fmt.Errorf("%s has no run under way. %s", r, r.Message)
	}
}

// Pause stops it from advancing.
func Pause(Rollout) (Order, error) { return Order{refit.PausedAnnotation, "true"}, nil }

// Resume undoes Pause.
func Resume(r Rollout) (Order, error) {
	if !r.Paused {
		return Order{}, fmt.Errorf("%s is not paused by %s. %s\nThese can also pause it:\n  %s",
			r, refit.PausedAnnotation, r.Message, strings.Join(otherPauses(r), "\n  "))
	}
	return Order{Key: refit.PausedAnnotation}, nil
}

// otherPauses lists what can pause a rollout besides Pause, each with the command that lifts it.
func otherPauses(r Rollout) (pauses []string) {
	kubectl := "kubectl"
	if r.Namespace != "" {
		kubectl += " -n " + r.Namespace
	}
	ownField := func(path, patch string) string {
		return fmt.Sprintf("its %s: %s patch %s --type=merge -p '%s'", path, kubectl, r, patch)
	}
	switch r.Kind {
	case InPlaceRollout:
		if r.target().kind == workload.Deployment {
			pauses = append(pauses, fmt.Sprintf("the Deployment's spec.paused: %s rollout resume %s", kubectl, r.target()))
		}
		pauses = append(pauses, ownField("spec.paused", `{"spec":{"paused":false}}`))
	case SidecarSet:
		pauses = append(pauses, ownField("spec.updateStrategy.paused", `{"spec":{"updateStrategy":{"paused":false}}}`))
	case Canary:
		pauses = append(pauses, ownField("spec.suspend", `{"spec":{"suspend":false}}`))
	}
	return append(pauses, "a freeze of every rollout: kubectl refit thaw")
}

// Give writes an order on an object, and nothing else of it.
func (c Cluster) Give(ctx context.Context, object client.Object, order Order) error {
	value := &order.Value
	if order.Value == "" {
		value = nil
	}
	var patch struct {
		Metadata struct {
			Annotations map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.Annotations = map[string]*string{order.Key: value}
	data, err := json.Marshal(patch)
	if err != nil {
		return fmt.Errorf("encoding the patch: %w", err)
	}
	return c.Patch(ctx, object, client.RawPatch(types.MergePatchType, data))
}

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"refit.dev/deploy/test/faults/harness"
)

// Edit is one thing that the user does to an app during its Canary's run.
type Edit struct {
	Kind harness.EditKind
	// Pods is the new size, for the kinds that set one.
	Pods int32
	// After is how many more writes to the pods or the Canary to wait for, unless the run ends first.
	After int
	// Delay follows that wait. There are few writes during an outage, so without it few edits would fall in one.
	Delay time.Duration
}

// addEdits chooses how the user manages the app, and what they do to it.
func (p *Plan) addEdits(random *rand.Rand) {
	p.Applied, p.Autoscaled = pick(random, harness.ServerSide, harness.ClientSide), random.IntN(2) == 0
	kinds := []harness.EditKind{harness.ReapplyTarget, harness.ReapplyService, harness.AddPort}
	if p.HasReplicas() {
		kinds = append(kinds, harness.SetReplicas)
	}
	if p.Autoscaled {
		kinds = append(kinds, harness.SetBounds, harness.AnnotateAutoscaler)
	}
	for range 4 + random.IntN(4) {
		p.Edits = append(p.Edits, Edit{
			Kind:  pick(random, kinds...),
			Pods:  1 + random.Int32N(4),
			After: random.IntN(p.writes() / 4),
			Delay: time.Duration(random.IntN(15)) * 100 * time.Millisecond,
		})
	}
}

// edit makes the plan's edits, while the faults go on beside it.
func (r *run) edit(ctx context.Context) error {
	if len(r.Edits) == 0 {
		return nil
	}
	for _, edit := range r.Edits {
		if _, err := r.scenario.AwaitWrites(ctx, edit.After); err != nil {
			return err
		}
		if err := pause(ctx, edit.Delay); err != nil {
			return err
		}
		if err := r.scenario.EditApp(ctx, edit.Kind, edit.Pods); err != nil {
			return fmt.Errorf("%s: %w", edit, err)
		}
	}
	// A GitOps tool goes on applying the manifest after the run, even if that has rejected it.
	if err := r.scenario.AwaitEnd(ctx); err != nil {
		return err
	}
	return r.scenario.EditApp(ctx, harness.ReapplyTarget, 0)
}

func (e Edit) String() string {
	if e.Kind == harness.SetReplicas || e.Kind == harness.SetBounds {
		return fmt.Sprint(e.Kind, " to ", e.Pods)
	}
	return string(e.Kind)
}

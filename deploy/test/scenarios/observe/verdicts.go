package observe

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// All is the number of pods that a promotion allows.
const All = math.MaxInt32

// Verdicts follows what GateRuns allow.
type Verdicts struct {
	mu         sync.Mutex
	allowances map[string][]allowance
}

type allowance struct {
	pods    int32
	version int64
}

// WatchVerdicts follows every GateRun until ctx ends.
func WatchVerdicts(ctx context.Context, api client.WithWatch) (*Verdicts, error) {
	v := &Verdicts{allowances: map[string][]allowance{}}
	return v, follow(ctx, api, &refit.GateRunList{}, "", v.record)
}

func (v *Verdicts) record(run *refit.GateRun, _ bool) {
	verdict := run.Status.Verdict
	if verdict == nil {
		return
	}
	pods := verdict.Pods
	if verdict.Action == refit.ActionPromote {
		pods = All
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if known := v.allowances[run.Name]; pods > 0 && (len(known) == 0 || known[len(known)-1].pods != pods) {
		v.allowances[run.Name] = append(known, allowance{pods: pods, version: Version(run)})
	}
}

// Paced checks that a run allowed these numbers of pods in turn, and that no pod was changed before
// a verdict that covered it had been stored.
func (v *Verdicts) Paced(ctx context.Context, run string, changes []ImageChange, steps ...int32) error {
	var allowances []allowance
	err := user.Await(ctx, func(context.Context) error {
		v.mu.Lock()
		defer v.mu.Unlock()
		allowances = slices.Clone(v.allowances[run])
		if !slices.EqualFunc(allowances, steps, func(a allowance, pods int32) bool { return a.pods == pods }) {
			return fmt.Errorf("GateRun %s allowed %+v, not %v", run, allowances, steps)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, change := range changes {
		if !slices.ContainsFunc(allowances, func(a allowance) bool { return int(a.pods) > i && a.version < change.Version }) {
			return fmt.Errorf("pod %s was number %d to change, before GateRun %s allowed so many", change.Pod, i+1, run)
		}
	}
	return nil
}

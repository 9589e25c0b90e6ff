package rollout

import (
	"context"
	"maps"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/shared/bus"
)

// judgedFor is how long a report of a run is taken to mean that it is still open.
const judgedFor = 15 * time.Second

// judgedWorkloads holds when each workload was last heard to be in a run of its own.
type judgedWorkloads struct {
	mu    sync.Mutex
	heard map[string]time.Time
}

// Neighbours makes the driver leave for last the pods of workloads that are being judged. Restarting a
// sidecar there would disturb the evidence.
func (d *Driver) Neighbours() source.Source {
	return source.Func(func(ctx context.Context, _ queue) error {
		return d.bus.OnWorkloadProgress(ctx, func(_ context.Context, progress bus.Progress) {
			d.judged.mu.Lock()
			defer d.judged.mu.Unlock()
			if d.judged.heard == nil {
				d.judged.heard = map[string]time.Time{}
			}
			for _, samples := range [][]bus.PodSample{progress.Candidates, progress.Stable} {
				if len(samples) > 0 {
					d.judged.heard[samples[0].Workload] = d.clock.Now()
				}
			}
		})
	})
}

func (j *judgedWorkloads) at(now time.Time) map[string]bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	maps.DeleteFunc(j.heard, func(_ string, at time.Time) bool { return now.Sub(at) > judgedFor })
	workloads := make(map[string]bool, len(j.heard))
	for name := range j.heard {
		workloads[name] = true
	}
	return workloads
}

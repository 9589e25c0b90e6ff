package rollout

import (
	"context"
	"maps"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/shared/bus"
)

// runReportLifetime is how long after its last progress report a run is assumed to be open.
const runReportLifetime = 15 * time.Second

// workloadsInRun has the time of the last progress report of each workload that a Gate is judging.
type workloadsInRun struct {
	mu         sync.Mutex
	reportedAt map[string]time.Time
}

// WorkloadRuns subscribes to the progress of InPlaceRollouts, so that the driver updates the pods of a workload that
// is being judged last. Restarting a sidecar there could fail that workload's checks.
func (d *Driver) WorkloadRuns() source.Source {
	return source.Func(func(ctx context.Context, _ queue) error {
		return d.bus.OnWorkloadProgress(ctx, func(_ context.Context, progress bus.Progress) {
			d.inRun.mu.Lock()
			defer d.inRun.mu.Unlock()
			if d.inRun.reportedAt == nil {
				d.inRun.reportedAt = map[string]time.Time{}
			}
			for _, samples := range [][]bus.PodSample{progress.Candidates, progress.Stable} {
				if len(samples) > 0 {
					d.inRun.reportedAt[samples[0].Workload] = d.clock.Now()
				}
			}
		})
	})
}

func (j *workloadsInRun) at(now time.Time) map[string]bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	maps.DeleteFunc(j.reportedAt, func(_ string, at time.Time) bool { return now.Sub(at) > runReportLifetime })
	workloads := make(map[string]bool, len(j.reportedAt))
	for name := range j.reportedAt {
		workloads[name] = true
	}
	return workloads
}

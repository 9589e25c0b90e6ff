package rollout

import (
	"context"
	"maps"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/shared/bus"
)

// runReportLifetime is how long a report of a run is taken to mean that it is still open.
const runReportLifetime = 15 * time.Second

// workloadsInRun holds when each workload was last heard to be in a run of its own.
type workloadsInRun struct {
	mu         sync.Mutex
	reportedAt map[string]time.Time
}

// WorkloadRuns makes the driver leave for last the pods of workloads that are being judged. Restarting a
// sidecar there would disturb the evidence.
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

package statefuldaemon

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"refit.dev/services/inplace-updater/internal/target"
	"refit.dev/shared/workload"
)

func TestADaemonSetsSizeIsUnknownUntilItsStatusCountsItsPods(t *testing.T) {
	for name, c := range map[string]struct {
		status  appsv1.DaemonSetStatus
		pods    int
		unknown bool
	}{
		"it has just adopted its orphans":   {pods: 3, unknown: true},
		"its status counts them":            {pods: 3, status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 4}},
		"its template selects none of them": {pods: 3, status: appsv1.DaemonSetStatus{NumberMisscheduled: 3}},
		"it has no pods and no nodes":       {},
	} {
		state := target.State{Workload: workload.Of(&appsv1.DaemonSet{Status: c.status}), Pods: make([]target.Pod, c.pods)}
		if got := SizeIsUnknown(state); got != c.unknown {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

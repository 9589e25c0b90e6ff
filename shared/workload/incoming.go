package workload

import (
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// IncomingLifetime is how long status.incoming is believed. By then the write that admission announced has either been
// stored or failed.
const IncomingLifetime = 30 * time.Second

// StillIncoming returns a change that admission has announced in status.incoming, if the cached workload does not show
// it yet. resourceVersion is that of the cached workload.
func StillIncoming(change *refit.IncomingChange, resourceVersion string, now time.Time) *refit.IncomingChange {
	if change == nil || now.Sub(change.At.Time) >= IncomingLifetime {
		return nil
	}
	order, err := resourceversion.CompareResourceVersion(resourceVersion, change.After)
	if err != nil || order > 0 {
		return nil
	}
	return change
}

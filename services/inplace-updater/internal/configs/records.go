// Package configs keeps a record, and a copy, of the ConfigMaps that a rollout's stable revision reads.
// Package podconfig says what the copies are for.
package configs

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
)

// Tools write a ConfigMap before the template that goes with it, so a change to a ConfigMap alone may be the first
// half of a release. The record follows such a change only once there is evidence that the stable revision works with it.
const (
	// readyFor is how long a pod that was created after the change has to have been ready.
	readyFor = time.Minute
	// mountedFor is how long running pods must have had the change in a volume.
	mountedFor = 10 * time.Minute
)

// Observed is what a pass knows about one ConfigMap.
type Observed struct {
	Digest string
	// Live is set if running pods see its changes.
	Live bool
}

// Reader is a ready pod of the stable revision that reads the ConfigMaps themselves, and not copies.
type Reader struct {
	CreatedAt, ReadySince time.Time
}

// Follow returns the record of a ConfigMap whose workload is at rest. If it returns a new Digest, the caller makes the
// copy. wakeAt is when to ask again even if nothing has changed, or zero.
func Follow(
	record refit.ConfigMapRecord,
	observed Observed,
	readers []Reader,
	now time.Time,
) (next refit.ConfigMapRecord, wakeAt time.Time) {
	if observed.Digest == record.Digest || observed.Digest == record.WithdrawnDigest {
		record.ChangedAt, record.ChangedDigest = nil, ""
		return record, time.Time{}
	}
	if record.ChangedAt == nil || record.ChangedDigest != observed.Digest {
		record.ChangedAt, record.ChangedDigest = new(metav1.NewTime(now.Truncate(time.Second))), observed.Digest
	}
	var due []time.Time
	// With no copy there is nothing to go back to, as when the ConfigMap was created after its workload.
	if record.Copy == "" {
		due = append(due, now)
	}
	if observed.Live && observed.Digest != podconfig.Missing {
		due = append(due, record.ChangedAt.Add(mountedFor))
	}
	for _, reader := range readers {
		if reader.CreatedAt.After(record.ChangedAt.Time) {
			due = append(due, reader.ReadySince.Add(readyFor))
		}
	}
	if len(due) == 0 {
		return record, time.Time{}
	}
	if first := slices.MinFunc(due, time.Time.Compare); first.After(now) {
		return record, first
	}
	return refit.ConfigMapRecord{Name: record.Name, Digest: observed.Digest}, time.Time{}
}

// MarkUnpromoted notes the data that a change which its Gate did not pass has left in the ConfigMaps.
func MarkUnpromoted(configs *refit.Configs, digests map[string]string) *refit.Configs {
	next := configs.DeepCopy()
	for i := range ptr.Deref(next, refit.Configs{}).ConfigMaps {
		record := &next.ConfigMaps[i]
		if digest, known := digests[record.Name]; known && digest != record.Digest {
			record.WithdrawnDigest = digest
		}
	}
	return next
}

// Changed names the ConfigMaps that no longer have the data in their records.
func Changed(configs *refit.Configs, digests map[string]string) (names []string) {
	for _, record := range ptr.Deref(configs, refit.Configs{}).ConfigMaps {
		if digest, known := digests[record.Name]; known && digest != record.Digest {
			names = append(names, record.Name)
		}
	}
	return names
}

// Copies maps the name of each ConfigMap whose copy a new stable pod reads to that copy's name.
func Copies(configs *refit.Configs, digests map[string]string, changing bool) map[string]string {
	copies := map[string]string{}
	for _, record := range ptr.Deref(configs, refit.Configs{}).ConfigMaps {
		if digest, known := digests[record.Name]; known && podconfig.ReadsCopy(record, digest, changing) {
			copies[record.Name] = record.Copy
		}
	}
	return copies
}

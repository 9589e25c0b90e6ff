// Package configs keeps a digest and a copy of each ConfigMap that a rollout's stable revision reads. Package podconfig
// says what the copies are for.
//
// Start with Keeper.Update.
package configs

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
)

// Tools such as Helm write a ConfigMap before the template that goes with it, so a change to a ConfigMap alone may be
// the first half of a release. The stable revision's record accepts such a change only once its pods have run with the
// new data for one of these times.
const (
	// readyFor is how long a pod that was created after the change must have been ready.
	readyFor = time.Minute
	// mountedFor is how long running pods must have had the change in a volume.
	mountedFor = 10 * time.Minute
)

// Observed is the present state of one ConfigMap.
type Observed struct {
	Digest string
	// Live is set if the ConfigMap is mounted so that running pods see its changes.
	Live bool
}

// Reader is a ready pod of the stable revision that reads the ConfigMaps themselves, and not copies.
type Reader struct {
	CreatedAt, ReadySince time.Time
}

// Follow decides whether the stable revision accepts a change to a ConfigMap that came with no new template. It returns
// the record to store. If that has a new Digest, the change is accepted, and the caller makes a new copy. wakeAt is
// when to ask again even if nothing has changed, or zero.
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
		record.ChangedAt = new(metav1.NewTime(now.Truncate(time.Second)))
		record.ChangedDigest = observed.Digest
	}
	var due []time.Time
	// With no copy there is no older data to protect, as when the ConfigMap was created after its workload.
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

// MarkUnpromoted records the digests that a rejected or reverted change has left in the ConfigMaps, so that stable pods
// go on avoiding that data.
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

// Copies returns the copies that a new pod of the stable revision reads, by the name of the original ConfigMap.
func Copies(configs *refit.Configs, digests map[string]string, changing bool) map[string]string {
	copies := map[string]string{}
	for _, record := range ptr.Deref(configs, refit.Configs{}).ConfigMaps {
		if digest, known := digests[record.Name]; known && podconfig.ReadsCopy(record, digest, changing) {
			copies[record.Name] = record.Copy
		}
	}
	return copies
}

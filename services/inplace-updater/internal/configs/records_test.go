package configs

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
)

func TestARecordFollowsItsConfigMapOnlyOnEvidence(t *testing.T) {
	now := time.Unix(1e9, 0)
	ago := func(d time.Duration) time.Time { return now.Add(-d) }
	copied := refit.ConfigMapRecord{Digest: "old", Copy: "copy"}
	changed := func(since time.Duration) refit.ConfigMapRecord {
		return refit.ConfigMapRecord{
			Digest:        "old",
			Copy:          "copy",
			ChangedDigest: "new",
			ChangedAt:     new(metav1.NewTime(ago(since))),
		}
	}
	withdrawn := changed(time.Hour)
	withdrawn.WithdrawnDigest = "new"
	env, volume := Observed{Digest: "new"}, Observed{Digest: "new", Live: true}
	newPod := func(ready time.Duration) []Reader {
		return []Reader{{CreatedAt: ago(ready + time.Second), ReadySince: ago(ready)}}
	}

	for name, c := range map[string]struct {
		record   refit.ConfigMapRecord
		observed Observed
		readers  []Reader
		want     string
		wakeIn   time.Duration
	}{
		"it may be the first half of a release": {copied, volume, nil, "old", mountedFor},
		"no pod has read the new env":           {changed(time.Hour), env, newPod(2 * time.Hour), "old", 0},
		"a new pod has only just got ready": {
			changed(time.Hour), env, newPod(time.Second), "old", readyFor - time.Second,
		},
		"a new pod has stayed ready":            {changed(time.Hour), env, newPod(readyFor), "new", 0},
		"running pods have long had it mounted": {changed(mountedFor), volume, nil, "new", 0},
		"it has changed again since": {
			changed(time.Hour), Observed{Digest: "newer", Live: true}, newPod(readyFor), "old", mountedFor,
		},
		"a Gate did not pass it":                  {withdrawn, volume, newPod(readyFor), "old", 0},
		"it was created after its workload":       {refit.ConfigMapRecord{Digest: podconfig.Missing}, env, nil, "new", 0},
		"it was deleted, which no volume follows": {copied, Observed{Digest: podconfig.Missing, Live: true}, nil, "old", 0},
	} {
		next, wakeAt := Follow(c.record, c.observed, c.readers, now)
		if next.Digest != c.want || wakeAt.IsZero() != (c.wakeIn == 0) || (c.wakeIn > 0 && wakeAt.Sub(now) != c.wakeIn) {
			t.Errorf("%s: got %+v, to be asked again at %v", name, next, wakeAt)
		}
	}
}

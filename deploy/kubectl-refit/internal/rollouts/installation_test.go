package rollouts

import (
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestWhichLeasesShowThatRefitRuns(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		lease, holder string
		age           time.Duration
		held          bool
	}{
		"renewed":                    {"refit-injector", "pod", time.Second, true},
		"seen by a clock that leads": {"refit-injector", "pod", 30 * time.Second, true},
		"run out":                    {"refit-injector", "pod", time.Minute, false},
		"given up":                   {"refit-injector", "", time.Second, false},
		"another program's":          {"refit-backup", "pod", time.Second, false},
	} {
		lease := coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: c.lease}, Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &c.holder, RenewTime: &metav1.MicroTime{Time: now.Add(-c.age)}, LeaseDurationSeconds: new(int32(15)),
		}}
		if got := isHeldByService(lease, now); got != c.held {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestARolloutTellsOfAFreezeOnlyIfTheNamespaceCannotBeRead(t *testing.T) {
	stopped := []Rollout{{Message: `Updating pods to web-b. Every rollout is frozen: "stocktaking".`}}
	if got := (Installation{mayBeFrozen: true}).Notices(stopped); len(got) != 1 || got[0].Reason != NoticeFrozen {
		t.Errorf("got %v; want the freeze", got)
	}
	if got := (Installation{}).Notices(stopped); len(got) != 0 {
		t.Errorf("after a thaw: got %v", got)
	}
}

func TestAServiceWhoseLeaseHasRunOutIsNamed(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	lease := func(name, holder string, age time.Duration) *coordinationv1.Lease {
		return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &holder, RenewTime: &metav1.MicroTime{Time: now.Add(-age)}, LeaseDurationSeconds: new(int32(15)),
		}}
	}
	for name, c := range map[string]struct {
		lease *coordinationv1.Lease
		want  string
	}{
		"running":                {lease("refit-canary-analyzer", "pod", time.Second), ""},
		"suspended":              {lease("refit-canary-analyzer", "pod", time.Minute), "canary-analyzer"},
		"scaled to zero":         {lease("refit-inplace-updater", "", time.Minute), "inplace-updater"},
		"changing its leader":    {lease("refit-inplace-updater", "", time.Second), ""},
		"another program's only": {lease("refit-backup", "pod", time.Minute), ""},
	} {
		leases := fake.NewClientBuilder().WithObjects(lease("refit-injector", "pod", time.Second), c.lease).Build()
		found, err := Cluster{Client: leases}.Installation(t.Context(), now)
		notices := found.Notices(nil)
		if err != nil || (len(notices) > 0) != (c.want != "") {
			t.Errorf("%s: got %v, %v", name, notices, err)
		} else if c.want != "" && (notices[0].Reason != NoticeNotRunning || !strings.Contains(notices[0].Message, c.want)) {
			t.Errorf("%s: got %v; want it to name %s", name, notices, c.want)
		}
	}
}

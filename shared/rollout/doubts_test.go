package rollout

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"refit.dev/shared/podupdate"
)

// expectDoubts checks a review: "wait" if it is too early to ask, or else the names of the pods to ask about.
func (f *fleet) expectDoubts(d *doubts, want string) []question {
	f.t.Helper()
	questions, early := d.review(f.subject, f.world)
	got := ""
	if early {
		got = "wait"
	}
	for _, q := range questions {
		got += q.pod.Name
	}
	if got != want {
		f.t.Fatalf("the review says %q, not %q", got, want)
	}
	return questions
}

func TestAnUnansweredWriteIsAskedAboutOnceItHasHadTimeToLand(t *testing.T) {
	f, d := newFleet(t, 2), &doubts{}
	f.pod(1).ResourceVersion = "9"
	d.add(f.pod(1).UID, unanswered{version: "9", landsBy: f.world.Now.Add(landingTime)})
	f.expectDoubts(d, "wait")
	f.world.Now = f.world.Now.Add(landingTime)
	// A question stays open until the API server has answered it.
	f.expectDoubts(d, "1")
	d.answered(f.expectDoubts(d, "1")[0], true)
	f.expectDoubts(d, "")
}

func TestAPodIsHopelessOnceTwoWritesInARowAreLost(t *testing.T) {
	f, d := newFleet(t, 1), &doubts{}
	for i, step := range []struct {
		version string
		want    bool
	}{{"1", false}, {"2", false}, {"2", true}, {"2", true}, {"3", false}} {
		f.pod(0).ResourceVersion = step.version
		d.add(f.pod(0).UID, unanswered{version: step.version})
		if got := d.answered(f.expectDoubts(d, "0")[0], false); got != step.want {
			t.Errorf("write %d: got %t", i, got)
		}
	}
}

func TestWhatEndsADoubtWithoutAQuestion(t *testing.T) {
	changed := func(f *fleet) { f.pod(1).ResourceVersion = "10" }
	for name, test := range map[string]struct {
		version string
		then    func(*fleet)
		want    string
	}{
		"a patch cannot land on a later version": {"9", changed, ""},
		"an eviction can":                        {"", changed, "wait"},
		"the pod is going":                       {"", func(f *fleet) { f.pod(1).DeletionTimestamp = new(metav1.NewTime(f.world.Now)) }, ""},
		"the pod has gone":                       {"9", func(f *fleet) { f.subject.Members = f.subject.Members[:1] }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f, d := newFleet(t, 2), &doubts{}
			f.pod(1).ResourceVersion = "9"
			d.add(f.pod(1).UID, unanswered{version: test.version, landsBy: f.world.Now.Add(landingTime)})
			test.then(f)
			f.expectDoubts(d, test.want)
		})
	}
}

func TestANewLeaderAsksOnceAboutAnEntryThatNoRecordExplains(t *testing.T) {
	f, d := reservedFleet(t, 1), &doubts{}
	f.expectDoubts(d, "")
	f.subject.Status.StartedAt = new(metav1.NewTime(f.world.Now))
	f.expectDoubts(&doubts{informed: true}, "")
	d.answered(f.expectDoubts(d, "1")[0], false)
	f.expectDoubts(d, "")
	f.expectDoubts(d, "")

	for _, owner := range []string{f.subject.RecordOwner(), "Other/name"} {
		for age, want := range map[time.Duration]string{0: "", time.Second: "1"} {
			clear(f.pod(1).Annotations)
			f.store(1, owner, podupdate.Record{Revision: "a", ReservedAt: new(metav1.NewTime(f.world.Now.Add(-age)))})
			f.expectDoubts(&doubts{}, want)
		}
	}
}

func TestOnlyARefusalShowsThatAWriteWasNotStored(t *testing.T) {
	for _, test := range []struct {
		err  error
		want bool
	}{
		{apierrors.NewConflict(schema.GroupResource{}, "pod", io.EOF), true},
		{apierrors.NewTooManyRequests("later", 1), true},
		{apierrors.NewInternalError(errors.New(`failed calling webhook "policy.example.com"`)), true},
		{apierrors.NewInternalError(errors.New("This pod has more than one PodDisruptionBudget")), true},
		{apierrors.NewInternalError(errors.New("etcdserver: request timed out")), false},
		{apierrors.NewTimeoutError("request did not complete", 0), false},
		{io.ErrUnexpectedEOF, false},
		{context.DeadlineExceeded, false},
	} {
		if got := turnedDown(test.err); got != test.want {
			t.Errorf("%v: got %t", test.err, got)
		}
	}
}

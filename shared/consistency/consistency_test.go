package consistency

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// reader shows one pod, or none.
type reader struct {
	client.Reader
	pod   *corev1.Pod
	err   error
	reads int
}

func (r *reader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	r.reads++
	if r.err != nil {
		return r.err
	}
	if r.pod == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	r.pod.DeepCopyInto(into.(*corev1.Pod))
	return nil
}

type fixture struct {
	*Writes
	cache, live *reader
	clock       *clocktesting.FakeClock
}

func newFixture(cached, stored *corev1.Pod) fixture {
	f := fixture{
		cache: &reader{pod: cached},
		live:  &reader{pod: stored},
		clock: clocktesting.NewFakeClock(time.Unix(1000, 0)),
	}
	f.Writes = (&Tracker{Cache: f.cache, Live: f.live, Clock: f.clock}).For(types.NamespacedName{Name: "owner"})
	return f
}

func at(version string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "pod", UID: "first", ResourceVersion: version}}
}

func terminating(version string) *corev1.Pod {
	pod := at(version)
	pod.DeletionTimestamp = new(metav1.Unix(1000, 0))
	return pod
}

func namesake(version string) *corev1.Pod {
	pod := at(version)
	pod.UID = "second"
	return pod
}

func TestCheck(t *testing.T) {
	conflict := apierrors.NewConflict(schema.GroupResource{}, "pod", io.EOF)
	create := func(err error) func(*Writes) { return func(w *Writes) { w.RecordCreate(at("10"), err) } }
	update := func(err error) func(*Writes) { return func(w *Writes) { w.RecordUpdate(at("9"), at("10"), err) } }
	remove := func(err error) func(*Writes) { return func(w *Writes) { w.RecordDelete(at("9"), err) } }
	generated := func(w *Writes) { w.RecordCreate(&corev1.Pod{}, io.EOF) }
	for name, test := range map[string]struct {
		write          func(*Writes)
		cached, stored *corev1.Pod
		// atOnce and later are what Check returns before and after SettleTime.
		atOnce, later error
		liveReads     int
	}{
		"an update that the cache lacks":     {update(nil), at("9"), at("10"), ErrUnseen, ErrUnseen, 0},
		"an update that it shows":            {update(nil), at("10"), at("10"), nil, nil, 0},
		"an update that has been overtaken":  {update(nil), at("11"), at("11"), nil, nil, 0},
		"an update of a pod that is deleted": {update(nil), nil, nil, nil, nil, 0},
		"an update that was refused":         {update(conflict), at("9"), at("10"), nil, nil, 0},

		"an unanswered update that the cache shows": {update(io.EOF), at("10"), at("10"), nil, nil, 0},
		"an unanswered update that was stored":      {update(io.EOF), at("9"), at("10"), ErrUnanswered, ErrUnseen, 1},
		"an unanswered update that was lost":        {update(io.EOF), at("9"), at("9"), ErrUnanswered, nil, 1},
		"an unanswered update, then a deletion":     {update(io.EOF), at("9"), nil, ErrUnanswered, ErrUnseen, 1},

		"a creation that the cache lacks":        {create(nil), nil, at("10"), ErrUnseen, ErrUnseen, 1},
		"a creation behind an older namesake":    {create(nil), namesake("5"), at("10"), ErrUnseen, ErrUnseen, 0},
		"a creation that it shows":               {create(nil), at("10"), at("10"), nil, nil, 0},
		"a creation that came and went":          {create(nil), nil, nil, ErrUnseen, nil, 1},
		"an unanswered creation that it shows":   {create(io.EOF), at("10"), at("10"), nil, nil, 0},
		"an unanswered creation that was stored": {create(io.EOF), nil, at("10"), ErrUnanswered, ErrUnseen, 1},
		"an unanswered creation that was lost":   {create(io.EOF), nil, nil, ErrUnanswered, nil, 1},
		"an unanswered creation with no name":    {generated, nil, nil, ErrUnanswered, nil, 0},

		"a deletion that the cache lacks":        {remove(nil), at("9"), nil, ErrUnseen, ErrUnseen, 0},
		"a deletion behind another change":       {remove(nil), at("10"), nil, ErrUnseen, ErrUnseen, 0},
		"a deletion that has begun":              {remove(nil), terminating("10"), nil, nil, nil, 0},
		"a deletion, and then a namesake":        {remove(nil), namesake("11"), nil, nil, nil, 0},
		"an unanswered deletion that it shows":   {remove(io.EOF), nil, nil, nil, nil, 0},
		"an unanswered deletion that was stored": {remove(io.EOF), at("10"), nil, ErrUnanswered, ErrUnseen, 1},
		"an unanswered deletion that was lost":   {remove(io.EOF), at("9"), at("9"), ErrUnanswered, nil, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(test.cached, test.stored)
			test.write(f.Writes)
			if err := f.Check(t.Context()); !errors.Is(err, test.atOnce) {
				t.Errorf("at once, got %v, want %v", err, test.atOnce)
			}
			f.clock.Step(SettleTime)
			if err := f.Check(t.Context()); !errors.Is(err, test.later) || f.live.reads != test.liveReads {
				t.Errorf("later, got %v after %d reads, want %v after %d", err, f.live.reads, test.later, test.liveReads)
			}
			f.cache.pod = test.stored
			if err := f.Check(t.Context()); err != nil {
				t.Errorf("with the cache up to date, got %v", err)
			}
		})
	}
}

func (f fixture) overlaid(cached *corev1.Pod) *corev1.Pod {
	pods := []*corev1.Pod{cached}
	Overlay(f.Writes, pods)
	return pods[0]
}

func TestOverlayReplacesOnlyWhatIsBehind(t *testing.T) {
	f := newFixture(nil, nil)
	written := at("10")
	f.RecordUpdate(at("9"), written, nil)
	written.ResourceVersion = "changed by the caller"
	for cached, want := range map[*corev1.Pod]string{at("9"): "10", at("11"): "11", namesake("5"): "5"} {
		if got := f.overlaid(cached).ResourceVersion; got != want {
			t.Errorf("%s at %s became %s, want %s", cached.UID, cached.ResourceVersion, got, want)
		}
	}
	f.RecordDelete(at("10"), nil)
	if f.overlaid(at("11")).DeletionTimestamp == nil {
		t.Error("a deleted pod looks alive")
	}
}

func TestOverlaidObjectsAreTransformedAsTheCacheWould(t *testing.T) {
	f := newFixture(nil, nil)
	f.tracker.Transform = func(object client.Object) client.Object {
		object.SetLabels(map[string]string{"trimmed": "true"})
		return object
	}
	f.RecordUpdate(at("9"), at("10"), nil)
	if got := f.overlaid(at("9")); got.Labels["trimmed"] == "" {
		t.Errorf("got %+v", got.ObjectMeta)
	}
}

func TestALostWriteIsReportedOnceAndLeavesTheWriteBeforeIt(t *testing.T) {
	f := newFixture(at("9"), at("10"))
	f.RecordUpdate(at("9"), at("10"), nil)
	f.RecordUpdate(at("10"), nil, io.EOF)
	f.clock.Step(SettleTime)

	f.live.err = context.DeadlineExceeded
	if lost, err := f.Sync(t.Context()); len(lost) > 0 || !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("with the API server away, got %v and %v", lost, err)
	}
	f.live.err = nil
	if lost, err := f.Sync(t.Context()); len(lost) != 1 || !errors.Is(lost[0].Err, io.EOF) || err != nil {
		t.Fatalf("got %v and %v", lost, err)
	}
	if lost, err := f.Sync(t.Context()); len(lost) > 0 || err != nil {
		t.Fatalf("the next time, got %v and %v", lost, err)
	}
	if got := f.overlaid(at("9")).ResourceVersion; got != "10" {
		t.Errorf("the pod is at %s", got)
	}
}

func TestRefreshRecordsTheWritesOfOthers(t *testing.T) {
	for name, test := range map[string]struct {
		stored *corev1.Pod
		exists bool
		want   error
	}{
		"unchanged": {at("9"), true, nil},
		"changed":   {at("10"), true, ErrUnseen},
		"deleted":   {nil, false, ErrUnseen},
		"replaced":  {namesake("10"), false, ErrUnseen},
	} {
		f := newFixture(at("9"), test.stored)
		if stored, err := f.Refresh(t.Context(), at("9")); err != nil || (stored != nil) != test.exists {
			t.Errorf("%s: got %v and %v", name, stored, err)
		}
		if err := f.Check(t.Context()); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func TestAnOwnerWaitsOnlyForItsOwnWrites(t *testing.T) {
	f := newFixture(at("9"), nil)
	owner := types.NamespacedName{Name: "owner"}
	f.RecordUpdate(at("9"), at("10"), nil)
	if err := f.tracker.For(owner).Check(t.Context()); !errors.Is(err, ErrUnseen) {
		t.Errorf("the owner got %v", err)
	}
	if err := f.tracker.For(types.NamespacedName{Name: "other"}).Check(t.Context()); err != nil {
		t.Errorf("another owner got %v", err)
	}
	f.tracker.Forget(owner)
	if err := f.tracker.For(owner).Check(t.Context()); err != nil {
		t.Errorf("a forgotten owner got %v", err)
	}
}

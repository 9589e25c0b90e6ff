package driver

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/stack/testcluster"
	"refit.dev/shared/revision"
)

// version is the content of a revision, as far as these tests need one.
type version string

func (v version) Encode() ([]byte, error) { return fmt.Appendf(nil, `{"version":%q}`, string(v)), nil }

func (v version) Matches(data []byte) bool {
	own, _ := v.Encode()
	return bytes.Equal(own, data)
}

// emptyCache is a client whose cache has not seen any revision yet.
type emptyCache struct{ client.Client }

func (emptyCache) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

// revisions is one rollout's history, in a namespace of its own.
type revisions struct {
	*testing.T
	api       client.Client
	namespace string
}

func (r revisions) load(cached client.Client, expected ...string) *revision.History {
	r.Helper()
	history, err := revision.Store{Client: cached, Live: r.api}.LoadUnowned(r.Context(), "web", r.namespace, expected...)
	testcluster.Must(r.T, err)
	return history
}

func (r revisions) record(history *revision.History, content version) string {
	r.Helper()
	name, err := history.Record(r.Context(), "web", content, nil)
	testcluster.Must(r.T, err)
	return name
}

func (r revisions) expect(oldestFirst ...string) {
	r.Helper()
	var stored []string
	for _, item := range r.load(r.api).Items() {
		stored = append(stored, item.Name)
	}
	if !slices.Equal(stored, oldestFirst) {
		r.Errorf("the history is %v, want %v", stored, oldestFirst)
	}
}

func TestRevisions(t *testing.T) {
	api := testcluster.Start(t)
	for name, test := range map[string]func(revisions){
		"the same content is the same revision":            sameContentSameRevision,
		"a stale cache records nothing twice":              staleCacheRecordsNothingTwice,
		"a name that other content has is not reused":      takenNameIsNotReused,
		"a revision that is asked for again is newest":     returningRevisionIsNewest,
		"pruning spares the revisions that are still used": pruningSparesUsedRevisions,
	} {
		t.Run(name, func(t *testing.T) { test(revisions{T: t, api: api, namespace: api.NewNamespace(t)}) })
	}
}

func sameContentSameRevision(r revisions) {
	first, second := r.record(r.load(r.api), "1"), r.record(r.load(r.api), "2")
	if again := r.record(r.load(r.api), "1"); again != first {
		r.Errorf("got %s, then %s", first, again)
	}
	r.expect(first, second)
}

func staleCacheRecordsNothingTwice(r revisions) {
	name := r.record(r.load(r.api), "1")
	if again := r.record(r.load(emptyCache{r.api}), "1"); again != name {
		r.Errorf("got %s, then %s", name, again)
	}
	r.expect(name)
	if r.load(emptyCache{r.api}, name).Data(name) == nil {
		r.Error("a revision that status names was taken for deleted")
	}
}

func takenNameIsNotReused(r revisions) {
	data, _ := version("1").Encode()
	other := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace}}
	other.Name = revision.Name("web", data, 0)
	other.Data.Raw, _ = version("someone else's").Encode()
	testcluster.Must(r.T, r.api.Create(r.Context(), other))

	history := r.load(r.api)
	name := r.record(history, "1")
	if name == other.Name || history.Collisions("web", name) != 1 {
		r.Errorf("got %s after %d collisions, beside %s", name, history.Collisions("web", name), other.Name)
	}
	r.expect(name)
}

func returningRevisionIsNewest(r revisions) {
	history := r.load(r.api)
	first, second := r.record(history, "1"), r.record(history, "2")
	testcluster.Must(r.T, history.MakeLatest(r.Context(), first, nil))
	r.expect(second, first)
}

func pruningSparesUsedRevisions(r revisions) {
	history := r.load(r.api)
	var names []string
	for _, content := range []version{"1", "2", "3", "4"} {
		names = append(names, r.record(history, content))
	}
	testcluster.Must(r.T, history.Prune(r.Context(), 2, func(name string) bool { return name == names[0] }))
	r.expect(names[0], names[3])
}

package revision

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// What needs an API server is tested in deploy/test/driver.

type text string

func (t text) Encode() ([]byte, error) { return []byte(t), nil }

func (t text) Matches(data []byte) bool { return string(data) == string(t) }

// historyOf returns a history with no client, so a test panics if it makes a request.
func historyOf(namesAndData ...string) *History {
	history := &History{key: "owner"}
	for i := 0; i < len(namesAndData); i += 2 {
		history.items = append(history.items, *history.newRevision(namesAndData[i], []byte(namesAndData[i+1]), nil))
	}
	return history
}

// Users' manifests name revisions, so these names must never change.
func TestName(t *testing.T) {
	long := strings.Repeat("x", 253)
	for _, c := range []struct {
		prefix, data string
		collisions   int32
		want         string
	}{
		{"log", `{"a":1}`, 0, "log-d55c4ff5f"},
		{"log", `{"a":1}`, 1, "log-d55c4ff5d"},
		{"log", `{"a":2}`, 0, "log-d56698784"},
		{long, `{"a":1}`, 0, long[:200] + "-d55c4ff5f"},
	} {
		if got := Name(c.prefix, []byte(c.data), c.collisions); got != c.want {
			t.Errorf("%s after %d collisions: got %s, want %s", c.data, c.collisions, got, c.want)
		}
	}
}

func TestCollisions(t *testing.T) {
	first, third := Name("log", []byte("a"), 0), Name("log", []byte("a"), 2)
	history := historyOf(first, "a", third, "a", "imported", "a")
	for name, want := range map[string]int32{first: 0, third: 2, "imported": 0, "missing": 0} {
		if got := history.Collisions("log", name); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
}

func TestRecordFindsTheNewestRevisionWithTheContent(t *testing.T) {
	history := historyOf("first", "a", "second", "b", "third", "a")
	for content, want := range map[text]string{"a": "third", "b": "second"} {
		if got, err := history.Record(t.Context(), "log", content, nil); err != nil || got != want {
			t.Errorf("%s: got %s and %v, want %s", content, got, err, want)
		}
	}
}

func TestNewRevisionsAreNumberedAndSelected(t *testing.T) {
	history := &History{key: "owner", items: []appsv1.ControllerRevision{{Revision: 7}}}
	item := history.newRevision("name", nil, map[string]string{"version": "2", refit.OwnerLabel: "forged"})
	if item.Revision != 8 || item.Labels[refit.OwnerLabel] != "owner" || item.Labels["version"] != "2" {
		t.Errorf("got number %d and labels %v", item.Revision, item.Labels)
	}
	if !Selector().Matches(labels.Set(item.Labels)) || Selector().Matches(labels.Set{"version": "2"}) {
		t.Error("the selector does not match exactly Refit's revisions")
	}
}

func TestSorted(t *testing.T) {
	for data, want := range map[string]string{
		`{"b":{"d":1,"c":2},"a":[2,1]}`: `{"a":[2,1],"b":{"c":2,"d":1}}`,
		// A float64 would round this number.
		`{"a":9007199254740993}`: `{"a":9007199254740993}`,
		`[]`:                     "",
	} {
		got, err := sorted([]byte(data))
		if string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s and %v, want %s", data, got, err, want)
		}
	}
}

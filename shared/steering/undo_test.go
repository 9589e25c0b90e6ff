package steering

import (
	"strings"
	"testing"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestPending(t *testing.T) {
	kept := func(revision string) bool { return revision == "a" || revision == "b" }
	for name, c := range map[string]struct {
		value, answered string
		pending         bool
		refusal         string
	}{
		"no annotation asks for nothing":            {},
		"nor does one that has not the form":        {value: "b/a"},
		"nor one that would not fit in status":      {value: "b/a/" + strings.Repeat("x", maxUndoLength)},
		"a request is acted on once":                {value: "b/a/1", answered: "b/a/1"},
		"another between the same revisions is new": {value: "b/a/2", answered: "b/a/1", pending: true},
		"one that crossed with an edit is refused": {
			value: "c/a/1", pending: true, refusal: "the spec no longer asks for c",
		},
		"a pruned revision cannot be gone back to": {value: "b/z/1", pending: true, refusal: "revision z is not kept"},
		"nor can the spec's own":                   {value: "b/b/1", pending: true, refusal: "b is what the spec asks for"},
	} {
		request := PendingUndo(
			map[string]string{refit.UndoAnnotation: c.value},
			&refit.UndoAnswer{Request: c.answered},
			"b",
			kept,
		)
		if (request != nil) != c.pending || (request != nil && request.Refusal != c.refusal) {
			t.Errorf("%s: got %+v", name, request)
		}
	}
}

package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheReferenceHasARowForEachValue(t *testing.T) {
	page, err := reference([]byte("a:\n  # One |\n  # two.\n  b:\n    - x: 1\n# Both.\nc:\n  d: \"\"\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := "| `a.b` | `[{x: 1}]` | One \\| two. |\n| `c` | | Both. |\n| `c.d` | `\"\"` |  |\n"
	if diff := cmp.Diff(want, strings.TrimPrefix(page, referenceHead)); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
	if _, err := reference([]byte("a:\n  b: 1\n")); err == nil || !strings.Contains(err.Error(), "a.b") {
		t.Errorf("a value with no comment: got %v", err)
	}
}

package manual_test

import (
	"slices"
	"strings"
	"testing"

	"refit.dev/deploy/test/manual"
)

// steps parses Markdown in which ~~~ stands for a fence, as CommonMark allows.
func steps(lines ...string) ([]manual.Step, error) {
	return manual.Parse([]byte(strings.Join(lines, "\n") + "\n")).Steps()
}

func TestAGuidesBlocksBecomeSteps(t *testing.T) {
	got, err := steps("~~~sh", "a", "~~~", "~~~yaml", "b: c", "~~~", "~~~sh exit=2", "d", "~~~", "~~~text", "e", "~~~")
	want := []manual.Step{{Line: 1, Script: "a\n"}, {Line: 7, Script: "d\n", ExitCode: 2, Output: "e\n"}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestABlockThatWouldGoUntestedIsAnError(t *testing.T) {
	for _, info := range []string{"bash", "sh exit=two", "text"} {
		if _, err := steps("~~~"+info, "a", "~~~"); err == nil {
			t.Errorf("%q was accepted", info)
		}
	}
}

func TestVerify(t *testing.T) {
	step := manual.Step{ExitCode: 2, Output: "web-...   Ready\n...\n3 pods\n"}
	for name, c := range map[string]struct {
		exitCode int
		printed  string
		matches  bool
	}{
		"as shown":            {2, "web-1 Ready\n3 pods\n", true},
		"with other lines":    {2, "NAME\n  web-1\tReady\ndb-1 Ready\n3 pods", true},
		"another exit code":   {0, "web-1 Ready\n3 pods\n", false},
		"in another order":    {2, "3 pods\nweb-1 Ready\n", false},
		"part of a line":      {2, "web-1 Ready\n13 pods\n", false},
		"dots across a break": {2, "web-1\n Ready\n3 pods\n", false},
	} {
		if err := step.Verify(c.exitCode, c.printed); (err == nil) != c.matches {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

package toolchaintest

import (
	"errors"
	"fmt"
	"testing"

	"refit.dev/deploy/test/toolchain"
)

type recordedTest struct{ outcome string }

func (*recordedTest) Helper()                 {}
func (r *recordedTest) Skipf(string, ...any)  { r.outcome = "skipped" }
func (r *recordedTest) Fatalf(string, ...any) { r.outcome = "failed" }

func TestAMissingProgramIsSkippedOnlyOutsideCI(t *testing.T) {
	missing := fmt.Errorf("getting traefik: %w", toolchain.ErrCondaOnly)
	for name, c := range map[string]struct {
		ci   string
		err  error
		want string
	}{
		"the program is there":     {ci: "true", want: "ran"},
		"missing on a laptop":      {err: missing, want: "skipped"},
		"missing in CI":            {ci: "true", err: missing, want: "failed"},
		"its download was cut off": {err: errors.New("connection reset"), want: "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CI", c.ci)
			test := &recordedTest{outcome: "ran"}
			Require(test, c.err)
			if test.outcome != c.want {
				t.Errorf("the test %s, want that it %s", test.outcome, c.want)
			}
		})
	}
}

// Package toolchaintest decides what a test does when a program that it needs cannot be fetched.
package toolchaintest

import (
	"errors"
	"os"

	"refit.dev/deploy/test/toolchain"
)

// Test is the part of testing.T that Require uses.
type Test interface {
	Helper()
	Skipf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Require ends the test unless err, the result of fetching a program, is nil.
//
// A program that needs micromamba skips the test on a developer's machine.
// With CI=true it fails the test, because a skip there would leave the code untested and the build green.
func Require(t Test, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if errors.Is(err, toolchain.ErrCondaOnly) && os.Getenv("CI") != "true" {
		t.Skipf("a program is missing: %v", err)
		return
	}
	t.Fatalf("%v", err)
}

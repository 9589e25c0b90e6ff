package upgrade

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"refit.dev/deploy/test/toolchain"
	"refit.dev/shared/bus"
)

// releasedCommit is the oldest version that users may upgrade from.
const releasedCommit = "8f7e09e9225fbd5629c006d41b3383b194d42a25"

// buildReleased returns a copy of the repository at releasedCommit, with its services in bin.
func buildReleased(t *testing.T) string {
	t.Helper()
	root, err := toolchain.RepoRoot()
	must(t, err)
	source := filepath.Join(root, ".cache", "released", releasedCommit)
	if _, err := os.Stat(source); err != nil {
		extract(t, root, source)
	}
	// With the flags of make build, every dependency comes from the build cache.
	build := []string{
		"build",
		"-trimpath",
		"-buildvcs=false",
		"-tags=grpcnotrace",
		"-ldflags=-s -w -X main.version=released",
		"-o",
		"bin/",
	}
	for _, service := range bus.Services() {
		build = append(build, "./services/"+string(service))
	}
	run(t, source, "go", build...)
	return source
}

// extract renames the copy into place, so that an interrupted run leaves no partial one behind.
func extract(t *testing.T, root, source string) {
	t.Helper()
	// CI may run as root in a checkout that belongs to someone else.
	trust := "safe.directory=" + root
	lookup := exec.CommandContext(t.Context(), "git", "-c", trust, "-C", root, "cat-file", "-e",
		releasedCommit+"^{commit}")
	if output, err := lookup.CombinedOutput(); err != nil {
		t.Fatalf(
			"This test builds the released commit %s, and git cannot find it. "+
				"In a shallow clone, run git fetch --unshallow. (%v: %s)",
			releasedCommit,
			err,
			output,
		)
	}
	partial, archive := source+".partial", filepath.Join(t.TempDir(), "released.tar")
	must(t, os.RemoveAll(partial), os.MkdirAll(partial, 0o755))
	run(t, root, "git", "-c", trust, "archive", "--output", archive, releasedCommit)
	run(t, partial, "tar", "-xf", archive)
	must(t, os.Rename(partial, source))
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
}

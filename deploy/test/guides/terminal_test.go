package guides

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"refit.dev/deploy/test/manual"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/toolchain"
)

// stepTimeout ends a step whose own timeout is as long as a real release needs.
const stepTimeout = 5 * time.Minute

// terminal is a reader's shell. Each script gets a new bash, so only files carry over from one step to the next.
type terminal struct {
	t   *testing.T
	dir string
	env []string
}

// openTerminal gives an empty directory with the repository's charts, and kubectl, helm and kubectl-refit on PATH.
func openTerminal(t *testing.T, stack *embedded.Stack) terminal {
	t.Helper()
	tools, err := toolchain.Open(t.Output())
	must(t, err)
	helm, err := tools.Path(t.Context(), toolchain.Helm)
	must(t, err)
	dir := t.TempDir()
	must(t, os.Symlink(repoPath(t, "charts"), filepath.Join(dir, "charts")))
	path := []string{repoPath(t, "bin"), filepath.Dir(stack.Access().Kubectl), filepath.Dir(helm), os.Getenv("PATH")}
	return terminal{t: t, dir: dir, env: []string{
		"PATH=" + strings.Join(path, string(os.PathListSeparator)),
		"KUBECONFIG=" + stack.Access().Kubeconfig,
		"HOME=" + t.TempDir(),
		"FIXTURES=" + repoPath(t, "deploy", "test", "integration", "testdata"),
	}}
}

func readSteps(t *testing.T, guide string) []manual.Step {
	t.Helper()
	page, err := manual.Read(repoPath(t, "docs", "guides", guide))
	must(t, err)
	steps, err := page.Steps()
	must(t, err)
	if len(steps) == 0 {
		t.Fatalf("%s has no commands", guide)
	}
	return steps
}

// run stops a script at its first command that fails.
func (term terminal) run(script string) (exitCode int, printed string) {
	term.t.Helper()
	ctx, cancel := context.WithTimeout(term.t.Context(), stepTimeout)
	defer cancel()
	bash := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
	bash.Dir = term.dir
	bash.Env = term.env
	// A command that outlives a killed bash would otherwise keep the output open.
	bash.WaitDelay = time.Second
	output, err := bash.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(term.t, err)
	}
	return bash.ProcessState.ExitCode(), string(output)
}

func (term terminal) succeeds(script string) bool {
	term.t.Helper()
	exitCode, _ := term.run(script)
	return exitCode == 0
}

// play ends the test if a step does not do what the guide says.
func (term terminal) play(step manual.Step) {
	term.t.Helper()
	began := time.Now()
	exitCode, printed := term.run(step.Script)
	term.t.Logf("line %d took %s:\n%s\n%s", step.Line, time.Since(began).Round(time.Second), step.Script, printed)
	if err := step.Verify(exitCode, printed); err != nil {
		_, state := term.run("kubectl get inplacerollouts,sidecarsets,canaries,gateruns,pods -A -o wide")
		term.t.Fatalf("line %d: %v\nThe cluster has:\n%s", step.Line, err, state)
	}
}

// source plays a script of the test's own.
func (term terminal) source(file string) {
	term.t.Helper()
	script, err := os.ReadFile(file)
	must(term.t, err)
	term.play(manual.Step{Script: string(script)})
}

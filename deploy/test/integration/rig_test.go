package integration

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/shared/bus"
)

// rig is one running stack. Tests that stop nothing share one, each in a namespace of its own.
// Rigs share nothing, so tests run in parallel unless they have short leases or load the machine.
type rig struct {
	*user.User
	stack    *embedded.Stack
	verdicts *observe.Verdicts
}

func startRig(t *testing.T, options embedded.Options) *rig {
	t.Helper()
	stack, err := embedded.Start(t.Context(), options)
	must(t, err)
	r := &rig{stack: stack}
	t.Cleanup(func() {
		r.checkLogs(t)
		must(t, stack.Stop())
	})
	r.User, err = user.New(stack.Access())
	must(t, err)
	r.verdicts, err = observe.WatchVerdicts(t.Context(), r.User)
	must(t, err)
	return r
}

// checkLogs catches a missing RBAC rule or a panic, which a retry could otherwise hide.
func (r *rig) checkLogs(t *testing.T) {
	t.Helper()
	for _, name := range bus.Services() {
		if r.stack.Service(name) == nil {
			continue
		}
		text, err := os.ReadFile(r.stack.Service(name).LogPath)
		must(t, err)
		for line := range strings.Lines(string(text)) {
			if strings.Contains(line, `is forbidden: User`) || strings.Contains(line, "panic") ||
				strings.Contains(line, "Permissions Violation") {
				t.Errorf("%s logged: %s", name, line)
			} else if t.Failed() &&
				strings.Contains(line, `"level":"error"`) {
				t.Logf("%s logged: %s", name, line)
			}
		}
	}
}

// run runs scenarios side by side, each with an app of its own.
func (r *rig) run(t *testing.T, scenarios map[string]func(*app)) {
	t.Helper()
	var running sync.WaitGroup
	// They mostly wait, so more can run at once than t.Parallel would allow on a small machine.
	slots := make(chan struct{}, 6)
	for name, scenario := range scenarios {
		running.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(name, func(t *testing.T) { scenario(r.newApp(t)) })
		})
	}
	running.Wait()
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func(context.Context) error) {
	t.Helper()
	must(t, user.Await(t.Context(), check))
}

func says(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q does not say %q", text, part)
		}
	}
	return nil
}

func refused(err error, parts ...string) error {
	if err == nil {
		return fmt.Errorf("accepted, where a refusal should have said %q", parts)
	}
	return says(err.Error(), parts...)
}

func equal[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %v, not %v", what, got, want)
	}
	return nil
}

//go:build unix

package command

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/utils/clock"

	"refit.dev/deploy/kubectl-refit/internal/display"
	"refit.dev/deploy/kubectl-refit/internal/rollouts"
)

func TestATerminalGetsColourUnlessNoColorIsSet(t *testing.T) {
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "1")
	for _, coloured := range []bool{false, true} {
		screen, terminal, err := pty.Open()
		if err != nil {
			t.Fatal(err)
		}
		s := &session{IOStreams: genericiooptions.IOStreams{Out: terminal}, clock: clock.RealClock{}}
		err = show(s, rollouts.Rollout{Kind: rollouts.Canary, Name: "web", State: rollouts.Done}, display.Screen.Status)
		if err != nil {
			t.Fatal(err)
		}
		line, err := bufio.NewReader(screen).ReadString('\n')
		if err != nil || strings.Contains(line, "\x1b[32m") != coloured {
			t.Errorf("with NO_COLOR=%q: got %q, %v", os.Getenv("NO_COLOR"), line, err)
		}
		_, _, _ = screen.Close(), terminal.Close(), os.Unsetenv("NO_COLOR")
	}
}

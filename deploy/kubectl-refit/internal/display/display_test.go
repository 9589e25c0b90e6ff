package display

import (
	"strings"
	"testing"

	"refit.dev/deploy/kubectl-refit/internal/preview"
	"refit.dev/deploy/kubectl-refit/internal/rollouts"
)

func TestAMessageCannotSendCommandsToTheTerminal(t *testing.T) {
	var out strings.Builder
	Screen{Out: &out}.Status(rollouts.Rollout{Message: "failed\x1b[2J\nPromoted"})
	if got := out.String(); strings.Contains(got, "\x1b") || !strings.Contains(got, "failed^[[2J Promoted") {
		t.Errorf("got %q", got)
	}
}

func TestTheProgressBarIsNeverMoreThanFull(t *testing.T) {
	for progress, want := range map[rollouts.Progress]string{
		{Done: 0, Total: 0}: "[------------------------]",
		{Done: 1, Total: 4}: "[######------------------]",
		{Done: 5, Total: 4}: "[########################]",
	} {
		if got := (Screen{}).headline(rollouts.Rollout{Progress: progress}); !strings.Contains(got, want) {
			t.Errorf("%+v: got %q", progress, got)
		}
	}
}

func TestAPlanCountsThePodsThatItDoesNotName(t *testing.T) {
	var out strings.Builder
	group := preview.Group{Effect: preview.InPlace, Pods: strings.Fields("a b c d e f g")}
	Screen{Out: &out}.Plans([]preview.Plan{{Object: "Deployment web", Groups: []preview.Group{group}}})
	if want := "Deployment web\n  7 in place\n    a, b, c, d, e and 2 more\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

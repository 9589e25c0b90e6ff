package rollouts

import (
	"strings"
	"testing"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/audit"
)

func TestAnUndoReadsAsDoneOnlyIfItWasCarriedOut(t *testing.T) {
	const request = "web-b/web-a/7"
	for name, c := range map[string]struct {
		answer *refit.UndoAnswer
		want   string
	}{
		"carried out":         {&refit.UndoAnswer{Request: request}, "Undone"},
		"refused":             {&refit.UndoAnswer{Request: request, Refusal: "it is not kept"}, "it is not kept"},
		"unanswered":          {nil, "requested"},
		"followed by another": {&refit.UndoAnswer{Request: "web-b/web-a/8"}, "requested"},
	} {
		entries := []refit.AuditEntry{{Verb: refit.VerbUndo, Value: request, User: "admin"}}
		object := inPlace("shop", "web", "Deployment", "web")
		object.Annotations = map[string]string{refit.AuditAnnotation: audit.Encode(entries)}
		object.Status.Undo = c.answer
		r := viewOf(object)
		run := refit.GateRun{Spec: refit.GateRunSpec{Revision: "web-b"}, Status: refit.GateRunStatus{Audit: entries}}
		for _, activity := range [][]Activity{r.Activity, r.activityOf("web-b", nil, []refit.GateRun{run})} {
			text := activity[0].Text
			if !strings.Contains(text, c.want) || strings.Contains(text, "Undone") != (c.want == "Undone") {
				t.Errorf("%s: got %q; want %q", name, text, c.want)
			}
		}
	}
}

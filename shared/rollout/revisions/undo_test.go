package revisions

import (
	"testing"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/steering"
)

// undo shows a request to one reconcile, as a controller does until status has its answer.
func (l *life) undo(to, refusal string) *life {
	request := steering.NewUndo(l.input.Desired, to, "1")
	request.Refusal = refusal
	l.input.Undo = &request
	l.want(l.input.Desired).input.Undo = nil
	return l
}

func (l *life) retry(value string) *life {
	l.input.Commands.Retry = value
	return l.want(l.input.Desired)
}

func TestUndo(t *testing.T) {
	const promote = refit.ActionPromote
	promoted := func() *life { return newLife().want("b").hear(1, 1, promote, 0) }
	undone := func() *life { return promoted().undo("a", "") }
	for name, c := range map[string]struct {
		life         *life
		want, undone string
	}{
		"after a promotion":          {undone(), "stable=a candidate= quota=none withdrawn=[b]", "b"},
		"it outlasts its annotation": {undone().want("b"), "stable=a candidate= quota=none withdrawn=[b]", "b"},
		"and the Gate":               {undone().gate(nil), "stable=a candidate= quota=none withdrawn=[b]", "b"},
		"a promotion that crosses with it": {
			newLife().want("b").undo("a", "").hear(1, 1, promote, 0),
			"stable=a candidate= quota=none withdrawn=[b]",
			"b",
		},
		"one that is refused changes nothing": {
			promoted().undo("z", "it is not kept"),
			"stable=b candidate= quota=none withdrawn=[]",
			"",
		},
		"a second goes further": {
			promoted().want("c").undo("b", "").undo("a", ""),
			"stable=a candidate= quota=none withdrawn=[c b]",
			"c",
		},
		"a retry is judged again":           {undone().retry("b/a/1"), "stable=a candidate=b quota=0 withdrawn=[]", ""},
		"a retry of another request is not": {undone().retry("b/a/0"), "stable=a candidate= quota=none withdrawn=[b]", "b"},
		"a revert ends it":                  {undone().want("a"), "stable=a candidate= quota=none withdrawn=[b]", ""},
		"a later edit is judged":            {undone().want("b2"), "stable=a candidate=b2 quota=0 withdrawn=[b]", ""},
		"even if it has to wait for pods": {
			undone().noPods().want("b2"),
			"stable=a candidate=b2 quota=0 withdrawn=[b]",
			"",
		},
	} {
		if got, undone := c.life.String(), c.life.input.Status.UndoneRevision; got != c.want || undone != c.undone {
			t.Errorf("%s:\n got %s, %q undone\nwant %s, %q undone", name, got, undone, c.want, c.undone)
		}
	}
}

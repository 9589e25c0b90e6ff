package rollouts

import (
	"slices"
	"strings"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/audit"
	"refit.dev/shared/steering"
)

// Activity is an entry of the audit record, with the words for it.
type Activity struct {
	refit.AuditEntry

	Text string `json:"text"`
}

// withEntries adds audit entries to a list, and returns it oldest first. A command is recorded both on the rollout and
// in its GateRun, and is listed once.
func (r Rollout) withEntries(known []Activity, entries []refit.AuditEntry) []Activity {
	all := slices.Clone(known)
	for _, entry := range entries {
		isSame := func(other Activity) bool {
			sameCommand := other.Verb == entry.Verb && other.Value == entry.Value
			return sameCommand && other.User == entry.User && other.At.Equal(&entry.At)
		}
		if !slices.ContainsFunc(all, isSame) {
			all = append(all, Activity{AuditEntry: entry, Text: r.describeEntry(entry)})
		}
	}
	slices.SortStableFunc(all, func(a, b Activity) int { return a.At.Compare(b.At.Time) })
	return all
}

// describeEntry names the run that a command was for. An old approval would otherwise read as a new one.
func (r Rollout) describeEntry(entry refit.AuditEntry) string {
	if entry.Verb == refit.VerbUndo && entry.Value == r.lastUndo.Request {
		return describeAnsweredUndo(entry, r.lastUndo)
	}
	run, _, _ := strings.Cut(entry.Value, "/")
	if _, isUndo := steering.ParseUndo(entry.Value); run == "" || (isUndo && entry.Verb != refit.VerbExpedite) {
		return audit.Describe(entry)
	}
	return audit.Describe(entry) + " (run " + run + ")"
}

// describeAnsweredUndo says what came of an undo. The status has that only for the latest one.
func describeAnsweredUndo(entry refit.AuditEntry, answer refit.UndoAnswer) string {
	if answer.Refusal != "" {
		return "Undo by " + entry.User + " refused (" + strings.TrimSuffix(answer.Refusal, ".") + ")"
	}
	return audit.PastTense(entry.Verb) + " by " + entry.User
}

// activityOf returns who made a revision, and who steered its runs.
func (r Rollout) activityOf(revision string, annotations map[string]string, runs []refit.GateRun) []Activity {
	activity := r.withEntries(nil, audit.Read(annotations))
	for _, run := range runs {
		if run.Spec.Revision == revision {
			activity = r.withEntries(activity, run.Status.Audit)
		}
	}
	return activity
}

// Package display writes the commands' results for people to read.
package display

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/printers"

	"refit.dev/deploy/kubectl-refit/internal/explain"
	"refit.dev/deploy/kubectl-refit/internal/handback"
	"refit.dev/deploy/kubectl-refit/internal/migrate"
	"refit.dev/deploy/kubectl-refit/internal/preview"
	"refit.dev/deploy/kubectl-refit/internal/rollouts"
)

const (
	barWidth = 24
	// maxPods is how many of a group are named. -o json has them all.
	maxPods = 5
	// maxLines is how many changes or audit entries are listed. -o json has them all.
	maxLines = 10
)

// Screen is where results go.
type Screen struct {
	Out    io.Writer
	Colour bool
	Now    time.Time
}

// line writes one line of text, escaped as table does.
func (s Screen) line(text string) { s.table([]string{text}) }

// table writes aligned columns. It escapes control characters, because messages quote text from pods and webhooks,
// which could otherwise send commands to the terminal.
func (s Screen) table(rows ...[]string) {
	w := printers.GetNewTabWriter(s.Out)
	for _, row := range rows {
		for i := range row {
			row[i] = strings.ReplaceAll(printers.EscapeTerminal(row[i]), "\n", " ")
		}
		fmt.Fprintln(w, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = w.Flush()
}

func (s Screen) age(since time.Time) string { return duration.HumanDuration(s.Now.Sub(since)) }

// List writes a line for each rollout.
func (s Screen) List(all []rollouts.Rollout) {
	rows := [][]string{{"NAMESPACE", "NAME", "PHASE", "PROGRESS", "REASON", "AGE"}}
	for _, r := range all {
		namespace, age := cmp.Or(r.Namespace, "-"), s.age(r.CreatedAt.Time)
		rows = append(rows, []string{namespace, r.String(), phase(r), r.Progress.String(), r.Reason, age})
	}
	s.table(rows...)
}

func phase(r rollouts.Rollout) string {
	if r.Paused {
		return r.Phase + ",Paused"
	}
	return r.Phase
}

// headline has a rollout's phase and a progress bar, in the colour of its state.
func (s Screen) headline(r rollouts.Rollout) string {
	filled := int(min(barWidth, max(0, barWidth*r.Progress.Done/max(1, r.Progress.Total))))
	bar := strings.Repeat("#", filled) + strings.Repeat("-", barWidth-filled)
	text := fmt.Sprintf("%s  [%s] %s", phase(r), bar, r.Progress.String())
	// How many pods a retirement began with is not known.
	if r.Progress.Unit == rollouts.UnitRemainingPods {
		text = phase(r) + "  " + r.Progress.String()
	}
	if !s.Colour {
		return text
	}
	const green, yellow, red, reset = "\x1b[32m", "\x1b[33m", "\x1b[31m", "\x1b[0m"
	colours := map[rollouts.State]string{rollouts.Done: green, rollouts.Working: yellow, rollouts.Stopped: red}
	return colours[r.State] + text + reset
}

// Status writes one rollout in detail.
func (s Screen) Status(r rollouts.Rollout) {
	fmt.Fprintln(s.Out, r.String()+"  "+s.headline(r))
	var rows [][]string
	add := func(name, value string) {
		if value != "" {
			rows = append(rows, []string{"  " + name, value})
		}
	}
	add("Stable", r.Stable)
	add("Candidate", r.Candidate)
	add("Undone", r.Undone)
	if run := r.Run; run != nil && run.Steps > 0 {
		add("Run", fmt.Sprintf("%s, step %d of %d", run.Name, run.Step, run.Steps))
	} else if run != nil && run.Step > 0 {
		add("Run", fmt.Sprintf("%s, step %d", run.Name, run.Step))
	} else if run != nil {
		add("Run", run.Name)
	}
	for _, evidence := range r.Evidence {
		add("Evidence", strings.TrimSpace(evidence.Name+" "+string(evidence.Outcome))+": "+evidence.Message)
	}
	for _, pod := range r.BlockedPods {
		add("Blocked", pod.Pod+": "+pod.Reason)
	}
	for _, activity := range r.Activity[max(0, len(r.Activity)-maxLines):] {
		add("Activity", s.activity(activity))
	}
	add("Trace", r.TraceID)
	add("Now", r.Message)
	s.table(rows...)
}

// History writes a line for each revision, and then what each one changed.
func (s Screen) History(history []rollouts.Revision) {
	rows := [][]string{{"REVISION", "NAME", "ROLE", "IMAGES", "AGE", "VERDICT"}}
	for _, revision := range history {
		row := []string{
			fmt.Sprint(revision.Number),
			revision.Name,
			cmp.Or(revision.Role, "-"),
			strings.Join(revision.Images, ","),
			s.age(revision.CreatedAt.Time),
		}
		if revision.Verdict != nil {
			row = append(row, string(revision.Verdict.Action)+": "+revision.Verdict.Message)
		}
		rows = append(rows, row)
	}
	s.table(rows...)
	for _, revision := range history {
		s.revisionDetails(revision)
	}
}

// revisionDetails writes what a revision changed, and who made and steered it.
func (s Screen) revisionDetails(revision rollouts.Revision) {
	if len(revision.Changes)+len(revision.Activity) == 0 {
		return
	}
	s.line("")
	s.line(fmt.Sprintf("Revision %d:", revision.Number))
	for _, change := range revision.Changes[:min(len(revision.Changes), maxLines)] {
		s.line(fmt.Sprintf("  %s: %s -> %s", change.Field, cmp.Or(change.From, "(none)"), cmp.Or(change.To, "(none)")))
	}
	if more := len(revision.Changes) - maxLines; more > 0 {
		s.line(fmt.Sprintf("  and %d more changes, which -o yaml shows", more))
	}
	for _, activity := range revision.Activity {
		s.line("  " + s.activity(activity))
	}
}

func (s Screen) activity(activity rollouts.Activity) string {
	return activity.Text + ", " + s.age(activity.At.Time) + " ago"
}

// Why writes the rollouts that apply to a pod, and what blocks the pod.
func (s Screen) Why(report explain.Report) {
	rows := [][]string{{"ROLLOUT", "MATCHES", "REVISION", "WHY"}}
	for _, finding := range report.Rollouts {
		matches := "no"
		if finding.Matches {
			matches = "yes"
		}
		rows = append(rows, []string{finding.Rollout, matches, cmp.Or(finding.Revision, "-"), finding.Why})
	}
	if len(rows) == 1 {
		rows = [][]string{{"No rollout applies to " + report.Pod + "."}}
	}
	s.table(rows...)
	for _, blocker := range report.Blockers {
		s.line("Blocked: " + blocker)
	}
	if len(report.Blockers) == 0 {
		s.line("Nothing blocks it.")
	}
}

// Plans writes what each object would do.
func (s Screen) Plans(plans []preview.Plan) {
	words := map[preview.Effect]string{
		preview.Unchanged:       "unchanged",
		preview.InPlace:         "in place",
		preview.NeedsRecreation: "to recreate",
	}
	for _, plan := range plans {
		rows := [][]string{{plan.Object}}
		add := func(parts ...string) {
			rows = append(rows, []string{"  " + strings.Join(parts, "")})
		}
		if plan.Refusal != "" {
			add("Refused: ", plan.Refusal)
		}
		for _, group := range plan.Groups {
			add(strings.TrimSuffix(fmt.Sprintf("%d %s: %s", len(group.Pods), words[group.Effect], group.Why), ": "))
			add("  ", firstNames(group.Pods))
		}
		for _, budget := range plan.Budgets {
			add(fmt.Sprintf("PodDisruptionBudget %s allows %d now.", budget.Name, budget.Allowed))
			if budget.BrokenBy != "" {
				add("  Kubernetes cannot count its pods: " + budget.BrokenBy)
			} else if budget.RequiresEveryPod {
				add("  It requires every pod. A change that adds no extra pod waits until the budget is loosened.")
			}
		}
		for _, note := range plan.Notes {
			add(note)
		}
		if len(rows) == 1 {
			add("It has no running pods.")
		}
		s.table(rows...)
	}
}

func firstNames(pods []string) string {
	if len(pods) <= maxPods {
		return strings.Join(pods, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(pods[:maxPods], ", "), len(pods)-maxPods)
}

// Release writes what was handed back, and then what the user still has to do.
func (s Screen) Release(report handback.Report) {
	for _, part := range []struct {
		title   string
		entries []handback.Entry
	}{{"Released:", report.Released}, {"Left for you:", report.Left}} {
		if len(part.entries) > 0 {
			s.line(part.title)
		}
		for _, entry := range part.entries {
			s.line("  " + entry.Object + ": " + entry.Message)
		}
	}
	if len(report.Released)+len(report.Left) == 0 {
		s.line("Refit holds nothing.")
	}
}

// Migration writes the findings under their levels, and then how much was looked at.
func (s Screen) Migration(report migrate.Report) {
	titles := map[migrate.Level]string{
		migrate.Unsupported: "Refit cannot serve:",
		migrate.ToDo:        "To do:",
		migrate.Differs:     "Refit treats differently:",
	}
	for i, finding := range report.Findings {
		if i == 0 || finding.Level != report.Findings[i-1].Level {
			s.line(titles[finding.Level])
		}
		s.line("  " + finding.Object + ": " + finding.Message)
	}
	const summary = "SidecarSets checked: %d. Canaries checked: %d. Findings: %d."
	s.line(fmt.Sprintf(summary, report.SidecarSets, report.Canaries, len(report.Findings)))
}

package rollouts

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/audit"
)

// Detail is all that is shown of one rollout, but for its pods.
type Detail struct {
	Summary

	// ShownRun names the run that Steps and Checks describe: the candidate's, or else the stable revision's.
	ShownRun string  `json:"shownRun,omitempty"`
	Steps    []Step  `json:"steps,omitempty"`
	Checks   []Check `json:"checks,omitempty"`
	// Windows are the times at which that run's Gate lets it advance.
	Windows []refit.Window `json:"windows,omitempty"`
	Diff    *Diff          `json:"diff,omitempty"`
	Traffic *Traffic       `json:"traffic,omitempty"`
	// Runs and Revisions are those that Refit still keeps, oldest first.
	Runs      []RunRecord `json:"runs,omitempty"`
	Revisions []Revision  `json:"revisions,omitempty"`
	// Withheld says what is missing because the user may not read it.
	Withheld []string `json:"withheld,omitempty"`
}

// Diff is what the latest release changes.
type Diff struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Changes []Change `json:"changes,omitempty"`
}

// Traffic is how a Canary's route splits the requests, in percent.
type Traffic struct {
	Primary int32 `json:"primary"`
	Canary  int32 `json:"canary"`
	// Mirrored is set if the canary gets copies of requests. MatchingOnly is set in an A/B run, where the weights apply
	// only to the requests that match.
	Mirrored     bool `json:"mirrored,omitempty"`
	MatchingOnly bool `json:"matchingOnly,omitempty"`
}

// RunRecord is one run in the list of a rollout's runs.
type RunRecord struct {
	Name      string         `json:"name"`
	Revision  string         `json:"revision"`
	StartedAt metav1.Time    `json:"startedAt"`
	Phase     refit.RunPhase `json:"phase"`
	Message   string         `json:"message,omitempty"`
}

// Detail reads a rollout's revisions and runs. It leaves out what the user may not read, and says so.
func (c Cluster) Detail(ctx context.Context, r Rollout) (Detail, error) {
	var withheld []string
	namespace := cmp.Or(r.Namespace, c.RefitNamespace)
	const format = "To see %s, ask for the right to list %s in namespace %s."
	stored, err := c.Stored(ctx, r.Object)
	if apierrors.IsForbidden(err) {
		withheld = append(withheld, fmt.Sprintf(format, "what changed", "ControllerRevisions", namespace))
	} else if err != nil {
		return Detail{}, err
	}
	runs, err := c.gateRuns(ctx, r)
	if apierrors.IsForbidden(err) {
		withheld = append(withheld, fmt.Sprintf(format, "steps, checks and earlier runs", "GateRuns", namespace))
	} else if err != nil {
		return Detail{}, err
	}
	detail := detailOf(r, stored, runs)
	detail.Withheld = withheld
	return detail, nil
}

func detailOf(r Rollout, stored []appsv1.ControllerRevision, runs []refit.GateRun) Detail {
	detail := Detail{Summary: r.Summary(), Diff: r.diff(stored), Revisions: r.historyOf(stored, runs)}
	for _, revision := range stored {
		detail.Activity = r.withEntries(detail.Activity, audit.Read(revision.Annotations))
	}
	for _, run := range runs {
		detail.Activity = r.withEntries(detail.Activity, run.Status.Audit)
		detail.Runs = append(detail.Runs, recordOf(run))
	}
	if run := r.shownRun(runs); run != nil {
		detail.ShownRun = run.Name
		detail.Steps = gateSteps(run.Status)
		detail.Checks = checksOf(run.Status)
		if run.Status.Gate != nil {
			detail.Windows = run.Status.Gate.Windows
		}
	}
	if canary, isCanary := r.Object.(*flagger.Canary); isCanary {
		detail.readCanary(canary)
	}
	return detail
}

func (d *Detail) readCanary(canary *flagger.Canary) {
	analysis, run := canary.Spec.Analysis, canary.Status.Run
	d.Traffic = &Traffic{
		Primary:      100 - canary.Status.CanaryWeight,
		Canary:       canary.Status.CanaryWeight,
		Mirrored:     run != nil && run.Route.Mirror,
		MatchingOnly: analysis.Iterations > 0 && len(analysis.Match) > 0,
	}
	// Run 0 is the initialization, which has no steps.
	if run == nil || run.Attempt == 0 {
		return
	}
	// A Canary's steps are its own, not its Gate's.
	d.ShownRun, d.Steps = run.Name, canarySteps(canary)
	for _, reading := range run.Readings {
		d.Checks = append(d.Checks, Check{
			Evidence: Evidence{Name: reading.Name, Message: cmp.Or(reading.Problem, "The latest value is "+reading.Value+".")},
		})
	}
}

func recordOf(run refit.GateRun) RunRecord {
	record := RunRecord{
		Name:      run.Name,
		Revision:  run.Spec.Revision,
		StartedAt: run.CreationTimestamp,
		Phase:     cmp.Or(run.Status.Phase, refit.RunPending),
	}
	if run.Status.Verdict != nil {
		record.Message = run.Status.Verdict.Message
	}
	return record
}

// shownRun returns the candidate's GateRun. With no candidate it returns the one that promoted the stable revision.
func (r Rollout) shownRun(runs []refit.GateRun) *refit.GateRun {
	for _, run := range slices.Backward(runs) {
		isCurrent := r.Run != nil && run.Name == r.Run.Name
		madeStable := run.Spec.Revision == r.Stable && run.Status.Phase == refit.RunPromoted
		if isCurrent || (r.Candidate == "" && madeStable) {
			return &run
		}
	}
	return nil
}

// diff compares the stable revision with the one that the spec asks for. If those are the same, it compares the
// previous revision with the stable one. It returns nil unless both are stored.
func (r Rollout) diff(stored []appsv1.ControllerRevision) *Diff {
	diff := Diff{From: r.Stable, To: cmp.Or(r.Candidate, r.Undone)}
	if diff.To == "" {
		diff = Diff{From: r.Previous, To: r.Stable}
	}
	from := slices.IndexFunc(stored, func(kept appsv1.ControllerRevision) bool { return kept.Name == diff.From })
	to := slices.IndexFunc(stored, func(kept appsv1.ControllerRevision) bool { return kept.Name == diff.To })
	if from < 0 || to < 0 {
		return nil
	}
	diff.Changes = changesBetween(&stored[from], &stored[to])
	return &diff
}

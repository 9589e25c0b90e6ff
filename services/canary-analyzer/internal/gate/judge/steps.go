package judge

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/podcount"
)

// The reasons of verdicts that people have to hear of.
const (
	// ReasonAwaitingApproval is that of a step that has nothing left to wait for but a person.
	ReasonAwaitingApproval = "AwaitingApproval"
	// ReasonUnproven is that of a promotion at the deadline.
	ReasonUnproven = "PromotedWithoutEvidence"
)

// step is the current one, with what is known as it is weighed.
type step struct {
	refit.GateStep
	status   *refit.GateRunStatus
	settings Settings
	progress bus.Progress
	health   finding
	last     bool
}

// weigh moves status through as many steps as the progress completes.
func weigh(status *refit.GateRunStatus, progress bus.Progress) (refit.RunPhase, refit.Verdict) {
	s := step{status: status, settings: SettingsOf(status.Gate), progress: progress}
	s.health = checkHealth(s.settings, progress)
	for {
		s.GateStep, s.last = status.Gate.Steps[status.Step-1], int(status.Step) == len(status.Gate.Steps)
		verdict := s.verdict()
		if verdict.Action != refit.ActionPromote {
			verdict.Message = fmt.Sprintf("Step %d of %d: %s", status.Step, len(status.Gate.Steps), verdict.Message)
		}
		switch {
		case verdict.Action == refit.ActionRollBack:
			return refit.RunRejected, verdict
		case verdict.Action == refit.ActionAllow:
			return refit.RunRunning, verdict
		case s.last:
			return refit.RunPromoted, verdict
		}
		status.Step, status.HoldStartedAt, status.InconclusiveSince = status.Step+1, nil, nil
		for i := range status.Checks {
			status.Checks[i].StepWindows = 0
		}
	}
}

// verdict has the action Promote if the step is over.
func (s step) verdict() refit.Verdict {
	// The rollout counts its pods within the namespaces of the verdict that it has.
	heard := ptr.Deref(s.progress.Run.Verdict, refit.Verdict{})
	if !slices.EqualFunc(heard.Namespaces, s.namespaces(), sameSelector) {
		return s.allow(0, "WaitingForPods", "counting the pods in its namespaces.")
	}
	checks := weighChecks(s.status)
	for _, found := range []finding{s.health, checks} {
		if found.outcome == refit.OutcomeFail {
			return refit.Verdict{Action: refit.ActionRollBack, Reason: found.reason, Message: found.message}
		}
	}
	if s.progress.Total == 0 && s.NamespaceSelector != nil && !s.skipsAbsentNamespaces() {
		return s.allow(
			s.progress.Earlier,
			"NoPodsInNamespaces",
			"no pod is in a namespace that matches "+metav1.FormatLabelSelector(s.NamespaceSelector)+".",
		)
	} else if s.progress.Total == 0 && s.NamespaceSelector != nil && !s.last {
		return refit.Verdict{Action: refit.ActionPromote}
	}

	quota := s.quota()
	healthy, holding := s.hold(quota)
	switch {
	case s.health.outcome == refit.OutcomeInconclusive:
		return s.undecided(quota, s.health)
	case s.progress.Pacing:
		return s.allow(quota, "Holding", "watching while the Canary takes its steps.")
	case holding:
		return s.allow(quota, "Holding", fmt.Sprintf("watching %s for %s.", pods(quota), s.Hold.Duration))
	case !healthy:
		return s.allow(quota, "WaitingForPods", fmt.Sprintf("waiting for %s to be ready on the candidate.", pods(quota)))
	case checks.outcome == refit.OutcomeInconclusive:
		return s.undecided(quota, checks)
	default:
		s.status.InconclusiveSince = nil
		return s.end(quota, "Passed", s.passed())
	}
}

// skipsAbsentNamespaces lets a workload use a shared Gate whose early steps are for other namespaces. A
// fleet that has no pods there more likely has the selector wrong, and must not go straight to the rest.
func (s step) skipsAbsentNamespaces() bool {
	return s.progress.Rollout.Namespace != "" && (!s.last || s.progress.Earlier > 0)
}

func sameSelector(a, b metav1.LabelSelector) bool { return equality.Semantic.DeepEqual(a, b) }

// namespaces is what a verdict of this step carries.
func (s step) namespaces() (selectors []metav1.LabelSelector) {
	steps := s.status.Gate.Steps[:s.status.Step]
	if !slices.ContainsFunc(steps, func(step refit.GateStep) bool { return step.NamespaceSelector != nil }) {
		return nil
	}
	for _, step := range steps {
		selectors = append(selectors, ptr.Deref(step.NamespaceSelector, metav1.LabelSelector{}))
	}
	return slices.CompactFunc(selectors, sameSelector)
}

func (s step) allow(quota int32, reason, message string) refit.Verdict {
	return refit.Verdict{
		Action:     refit.ActionAllow,
		Pods:       quota,
		Namespaces: s.namespaces(),
		Reason:     reason,
		Message:    message,
	}
}

// quota never shrinks from one step to the next in the same namespaces, as it would where a count follows
// a larger share. It is at least one, so that no step passes with no evidence.
func (s step) quota() int32 {
	widest := 0
	for _, step := range s.status.Gate.Steps[:s.status.Step] {
		if step.NamespaceSelector == s.NamespaceSelector ||
			equality.Semantic.DeepEqual(step.NamespaceSelector, s.NamespaceSelector) {
			widest = max(widest, podcount.Of(step.Pods, int(s.progress.Total)))
		}
	}
	return max(1, s.progress.Earlier+int32(min(widest, int(s.progress.Eligible))))
}

// hold starts the step's hold once its pods are ready, and reports whether they are, and whether it goes on.
func (s step) hold(quota int32) (healthy, holding bool) {
	candidates := s.progress.Health.Candidate
	healthy = s.health.outcome == refit.OutcomePass && candidates.Pods >= quota &&
		(candidates.Ready == candidates.Pods || excused(s.settings, s.progress))
	// A hold outlasts some churn, or a large step would never end. With half of its pods gone it would
	// not be the step that the Gate asks for, and starts again.
	if 2*candidates.Ready <= quota {
		s.status.HoldStartedAt = nil
	}
	if s.status.HoldStartedAt == nil && healthy {
		s.status.HoldStartedAt = stamp(s.progress.SentAt)
	}
	holding = s.status.HoldStartedAt != nil && s.Hold != nil &&
		s.progress.SentAt.Before(s.status.HoldStartedAt.Add(s.Hold.Duration))
	if holding && s.health.outcome == refit.OutcomePass {
		s.status.InconclusiveSince = nil
	}
	return healthy, holding
}

// undecided waits for evidence until the deadline, and then does as the Gate says.
func (s step) undecided(quota int32, found finding) refit.Verdict {
	if s.status.InconclusiveSince == nil {
		s.status.InconclusiveSince = stamp(s.progress.SentAt)
	}
	if s.progress.SentAt.Before(s.status.InconclusiveSince.Add(s.settings.Deadline)) {
		return s.allow(quota, "AwaitingEvidence", found.message)
	}
	message := fmt.Sprintf("inconclusive after %s: %s", s.settings.Deadline, found.message)
	switch s.settings.OnInconclusive {
	case refit.InconclusiveRollBack:
		return refit.Verdict{Action: refit.ActionRollBack, Reason: refit.ReasonInconclusive, Message: message}
	case refit.InconclusiveProceed:
		return s.end(quota, ReasonUnproven, "Promoted as onInconclusive asks, though "+message)
	case refit.InconclusiveHold:
	}
	run := s.progress.Run.Name
	return s.allow(
		quota,
		refit.ReasonInconclusive,
		fmt.Sprintf("%s It goes on measuring. To decide, annotate the %s with %s=%s or %s=%s.",
			message, s.progress.Rollout.Kind, refit.PromoteAnnotation, run, refit.AbortAnnotation, run),
	)
}

func (s step) end(quota int32, reason, message string) refit.Verdict {
	if !s.Approval || s.status.Approved >= s.status.Step {
		return refit.Verdict{Action: refit.ActionPromote, Reason: reason, Message: message}
	}
	rollout := s.progress.Rollout
	command := fmt.Sprintf(
		"kubectl annotate --overwrite %s/%s %s=%s/%d",
		strings.ToLower(rollout.Kind),
		rollout.Name,
		refit.ApproveAnnotation,
		s.progress.Run.Name,
		s.status.Step,
	)
	if rollout.Namespace != "" {
		command += " -n " + rollout.Namespace
	}
	return s.allow(quota, ReasonAwaitingApproval, "waiting for approval: "+command)
}

func (s step) passed() string {
	var message strings.Builder
	fmt.Fprintf(&message, "Passed every step, with %s healthy on the candidate.", pods(s.progress.Health.Candidate.Ready))
	for _, evidence := range s.status.Checks[:min(len(s.status.Checks), 2)] {
		fmt.Fprintf(&message, " Check %s: %s", evidence.Name, evidence.Message)
	}
	return message.String()
}

package update

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"refit.dev/services/inplace-updater/internal/configs"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
)

const (
	// incomingLifetime outlasts the rest of any write that admission has let through.
	incomingLifetime = 30 * time.Second
	// maxFailure keeps the hold's record small, since the workload's controller copies it to other objects.
	maxFailure = 1024
)

func (s snapshot) status(decision rollout.Decision) refit.InPlaceRolloutStatus {
	before, counts := s.rollout.Status, decision.Counts
	status := refit.InPlaceRolloutStatus{
		ObservedGeneration: s.rollout.Generation, TargetGeneration: s.workload.GetGeneration(), Incoming: s.incoming(),
		Pods: counts.Pods, UpdatedPods: counts.Updated, ReadyPods: counts.Ready, UpdatedReadyPods: counts.UpdatedReady,
		StableConfigs: s.configs.Stable, PreviousConfigs: s.configs.Previous,
		RolloutStatus: *decision.Status.DeepCopy(),
	}
	if s.endsUnpromoted(decision.Status) {
		status.StableConfigs = configs.MarkUnpromoted(status.StableConfigs, s.configs.Digests)
	}
	// A revision that never served is no place to go back to, least of all without a Gate.
	if before.UntriedRevision != "" && status.PreviousRevision == before.UntriedRevision {
		status.PreviousRevision = before.PreviousRevision
	}
	untried := before.StableRevision != status.StableRevision || before.UntriedRevision != ""
	if untried && !s.serves(status.StableRevision, before) {
		status.UntriedRevision = status.StableRevision
	}
	if notes := s.notes(decision, status.StableConfigs); len(notes) > 0 {
		summary := rollout.SummaryOf(decision.Status)
		summary.Message += " " + strings.Join(notes, " ")
		summary.Write(&status.RolloutStatus, s.rollout.Generation, s.now)
	}
	return status
}

// serves reports whether a revision has a ready pod, or has had one.
func (s snapshot) serves(revision string, before refit.InPlaceRolloutStatus) bool {
	for i, pod := range s.workload.Pods {
		if s.revisions[i] == revision && podupdate.Available(pod.Pod, nil) {
			return true
		}
	}
	return revision == before.PreviousRevision
}

// endsUnpromoted reports whether this pass ends a change that its Gate has not passed, so that the data which the change
// left in its ConfigMaps stays unproven. A newer change takes that data into its own run.
func (s snapshot) endsUnpromoted(after refit.RolloutStatus) bool {
	before := s.rollout.Status.RolloutStatus
	judging := rollout.Unproven(before) && !rollout.Rejected(before)
	promoted := after.StableRevision == before.CandidateRevision
	return judging && !promoted && (rollout.Rejected(after) || after.CandidateRevision == "")
}

// notes are what the engine's summary cannot know.
func (s snapshot) notes(decision rollout.Decision, stable *refit.Configs) (notes []string) {
	goingForward := decision.Status.Phase == refit.PhaseProgressing &&
		(decision.Status.CandidateRevision != "" || !decision.PodsSettled)
	if replacing := decision.Replacing; replacing != nil && goingForward {
		notes = append(notes, "Pods are replaced, since "+replacing.Cause+".")
		if s.workload.Strategy.OnDelete && len(replacing.Waiting) > 0 {
			notes = append(notes, "The strategy is OnDelete: delete pod "+replacing.Waiting[0].Pod.Name+" to go on.")
		}
	}
	if s.held() && s.workload.CreateFailure != "" {
		notes = append(notes, "New pods are refused: "+withoutPodName(s.workload.CreateFailure)+".")
	}
	changing := s.desired != decision.Status.StableRevision
	if stable == nil || stable.Revision != decision.Status.StableRevision {
		return notes
	}
	copies := configs.Copies(stable, s.configs.Digests, changing)
	if len(copies) > 0 {
		notes = append(
			notes,
			"New pods of the stable revision read ConfigMap "+strings.Join(
				slices.Sorted(maps.Keys(copies)),
				", ",
			)+" as it was before the change.",
		)
	}
	for _, name := range configs.Changed(stable, s.configs.Digests) {
		if changing && copies[name] == "" {
			notes = append(notes, "ConfigMap "+name+" has changed, and Refit has no copy of it as it was.")
		}
	}
	if secrets := s.configs.ChangedSecrets; len(secrets) > 0 {
		notes = append(
			notes,
			"Secret "+strings.Join(secrets, ", ")+" differs from what the stable revision had, and is not rolled back.",
		)
	}
	return notes
}

// withoutPodName cuts the generated name off the front of the API server's refusal. It differs at each try, and
// would rewrite status each time.
func withoutPodName(refusal string) string {
	if _, reason, found := strings.Cut(refusal, " is forbidden: "); found {
		return reason
	}
	return refusal
}

// failure says why the workload's template will not reach its pods, or returns "". Helm and kubectl then stop waiting.
func (s snapshot) failure(status refit.RolloutStatus) string {
	summary := rollout.SummaryOf(status)
	var failure string
	switch {
	case rollout.Rejected(status):
		gate := status.Run.Gate
		failure = fmt.Sprintf("Gate %s/%s rejected this template. %s", gate.Namespace, gate.Name, status.Run.Verdict.Message)
	case s.desired == status.UndoneRevision:
		failure = "This template was undone, and the pods run revision " + status.StableRevision + "."
	// An inconclusive Gate goes on measuring, and an OnDelete set waits for its user by design.
	case summary.Phase == refit.PhaseStalled && summary.Reason != refit.ReasonInconclusive && !s.workload.Strategy.OnDelete:
		failure = fmt.Sprintf("InPlaceRollout %s is stalled. %s", s.rollout.Name, summary.Message)
	}
	return strings.ToValidUTF8(failure[:min(len(failure), maxFailure)], "")
}

// incoming returns the admitted change that the snapshot has yet to show, or nil.
func (s snapshot) incoming() *refit.IncomingChange {
	change := s.rollout.Status.Incoming
	if change == nil || s.now.Sub(change.At.Time) >= incomingLifetime {
		return nil
	}
	order, err := resourceversion.CompareResourceVersion(s.workload.GetResourceVersion(), change.After)
	if err != nil || order > 0 {
		return nil
	}
	return change
}

// unready keeps a rollout from ending before the workload has all its pods, as `kubectl rollout status`
// would. One that has ended does not begin again because a pod comes or goes.
func (s snapshot) unready() rollout.Remainder {
	ready := 0
	for _, pod := range s.workload.Pods {
		if podupdate.Available(pod.Pod, nil) {
			ready++
		}
	}
	if s.rollout.Status.Phase == refit.PhaseComplete || (ready >= s.workload.Replicas && s.workload.Status.Current) {
		return rollout.Remainder{}
	}
	message := fmt.Sprintf("Waiting for %s, which has %d of %d pods ready.", s.workload, ready, s.workload.Replicas)
	if ready >= s.workload.Replicas {
		message = fmt.Sprintf("Waiting for the status of %s to catch up with its spec.", s.workload)
	}
	return rollout.Remainder{Reason: "AwaitingPods", Message: message, Always: true}
}

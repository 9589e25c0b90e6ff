package update

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"refit.dev/services/inplace-updater/internal/configs"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

const (
	// maxFailure keeps the hold small, since the workload's controller copies the annotation to other objects.
	maxFailure = 1024
)

// status returns the InPlaceRollout's status after the engine's decision.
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
	// A revision that never had a ready pod must not become the previous revision, to which a workload can return with
	// no Gate.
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

// endsUnpromoted reports whether this reconcile ends a change by rejection or revert. The data that the change left in
// its ConfigMaps has then passed no Gate. If a newer change replaces it instead, that data is judged with the newer
// change.
func (s snapshot) endsUnpromoted(after refit.RolloutStatus) bool {
	before := s.rollout.Status.RolloutStatus
	judging := rollout.HasGatedCandidate(before) && !rollout.Rejected(before)
	promoted := after.StableRevision == before.CandidateRevision
	return judging && !promoted && (rollout.Rejected(after) || after.CandidateRevision == "")
}

// notes returns sentences to add to the status message, about what the engine does not know.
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
	if stable != nil && stable.Revision == decision.Status.StableRevision {
		notes = append(notes, s.configNotes(stable)...)
	}
	return notes
}

// configNotes tells of the ConfigMaps and Secrets that differ from the stable revision's.
func (s snapshot) configNotes(stable *refit.Configs) (notes []string) {
	changing := s.desired != stable.Revision
	copies := configs.Copies(stable, s.configs.Digests, changing)
	if len(copies) > 0 {
		names := strings.Join(slices.Sorted(maps.Keys(copies)), ", ")
		notes = append(notes, "New pods of the stable revision read ConfigMap "+names+" as it was before the change.")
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

// withoutPodName cuts the pod's generated name off the API server's refusal. The name differs at each attempt, and
// would cause a status write each time.
func withoutPodName(refusal string) string {
	if _, reason, found := strings.Cut(refusal, " is forbidden: "); found {
		return reason
	}
	return refusal
}

// failure says why the workload's template will not reach its pods, or returns "". Admission puts the text in the
// workload's status, which makes Helm and kubectl stop waiting.
func (s snapshot) failure(status refit.RolloutStatus) string {
	summary := rollout.SummaryOf(status)
	var failure string
	switch {
	case rollout.Rejected(status):
		gate := status.Run.Gate
		failure = fmt.Sprintf("Gate %s/%s rejected this template. %s", gate.Namespace, gate.Name, status.Run.Verdict.Message)
	case s.desired == status.UndoneRevision:
		failure = "This template was undone, and the pods run revision " + status.StableRevision + "."
	// An inconclusive Gate goes on measuring. A pod that crashes may be waiting for its database, and has until the
	// progress deadline, as it would without Refit. An OnDelete workload is meant to wait for its user.
	case summary.Reason == refit.ReasonInconclusive, summary.Reason == rollout.PodsCrashing, s.workload.Strategy.OnDelete:
		return ""
	case summary.Phase == refit.PhaseStalled:
		failure = fmt.Sprintf("InPlaceRollout %s is stalled. %s", s.rollout.Name, summary.Message)
	}
	return strings.ToValidUTF8(failure[:min(len(failure), maxFailure)], "")
}

func (s snapshot) incoming() *refit.IncomingChange {
	return workload.StillIncoming(s.rollout.Status.Incoming, s.workload.GetResourceVersion(), s.now)
}

// unready keeps a rollout from being Complete before the workload has all its pods ready, as `kubectl rollout status`
// would. A rollout that is Complete stays so when pods come and go.
func (s snapshot) unready() rollout.PendingWork {
	ready := s.countAvailable()
	if s.rollout.Status.Phase == refit.PhaseComplete || (ready >= s.workload.Replicas && s.workload.Status.Current) {
		return rollout.PendingWork{}
	}
	message := fmt.Sprintf("Waiting for %s, which has %d of %d pods ready.", s.workload, ready, s.workload.Replicas)
	if ready >= s.workload.Replicas {
		message = fmt.Sprintf("Waiting for the status of %s to catch up with its spec.", s.workload)
	}
	return rollout.PendingWork{Reason: "AwaitingPods", Message: message, Always: true}
}

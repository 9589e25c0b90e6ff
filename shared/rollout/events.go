package rollout

import (
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout/revisions"
	"refit.dev/shared/rollout/status"
	"refit.dev/shared/telemetry"
)

// maxUnreadableEvents limits the events of one reconcile. A tool that corrupts an annotation on every pod would
// otherwise make Refit flood the API server.
const maxUnreadableEvents = 3

// milestones returns the events to announce for a change of status.
func milestones(before, after refit.RolloutStatus) []bus.Event {
	var events []bus.Event
	add := func(warning bool, reason, message string) {
		events = append(events, bus.Event{Run: runOf(after), Reason: reason, Message: message, Warning: warning})
	}
	if revisions.StartsRollout(before, after) {
		add(false, "RolloutStarted", "Rolling out "+after.CandidateRevision+" in place of "+after.StableRevision+".")
	}
	if revisions.StartsUndo(before, after) {
		const format = "Going back to %s from %s, as the annotation %s asks."
		add(true, "Undone", fmt.Sprintf(format, after.StableRevision, after.UndoneRevision, refit.UndoAnnotation))
	}
	if run := after.Run; HasGatedCandidate(before) && run.Ended() && !run.Withdrawn {
		if !Rejected(after) {
			add(false, "Promoted", run.Revision+" is now the stable revision.")
		} else if !Rejected(before) {
			add(true, "Rejected", run.Verdict.Message)
		}
	}
	was, is := SummaryOf(before), SummaryOf(after)
	if !is.Active() && (is.Phase != was.Phase || is.Reason != was.Reason) {
		add(is.Phase != refit.PhaseComplete, string(is.Phase), is.Message)
	}
	return events
}

func runOf(stored refit.RolloutStatus) string {
	if stored.Run == nil || stored.Run.Withdrawn {
		return ""
	}
	return stored.Run.Name
}

// announceUnreadable reports unreadable annotations on the pods that are about to be patched. It looks at no other
// pods, so that a rollout at rest makes no API requests.
func (r *reconciliation) announceUnreadable(ctx context.Context, decision Decision) {
	announced := 0
	for _, write := range decision.Writes {
		unreadable := podupdate.UnreadableAnnotations(write.Pod)
		if len(unreadable) == 0 {
			continue
		}
		pod := client.ObjectKeyFromObject(write.Pod)
		keys := strings.Join(unreadable, " and ")
		r.announcer.Announce(ctx, r.object, bus.Event{
			Rollout: r.input.Ref,
			Run:     runOf(decision.Status),
			Reason:  "AnnotationIgnored",
			Message: fmt.Sprintf("Updating pod %s without its unreadable %s.", pod, keys),
			Warning: true,
		})
		announced++
		if announced == maxUnreadableEvents {
			return
		}
	}
}

// announceUpdates tells how many pods a batch gave each revision.
func (r *reconciliation) announceUpdates(ctx context.Context, decision Decision, updated map[string]int) {
	for revision, count := range updated {
		r.metrics.updates.Add(float64(count))
		r.announceOnBus(ctx, decision, "PodsUpdated", status.CountPods(count, "was", "were")+" given "+revision+".")
	}
}

// announceOnBus makes no Kubernetes Event, since a large rollout has thousands of batches.
func (r *reconciliation) announceOnBus(ctx context.Context, decision Decision, reason, message string) {
	telemetry.Log(ctx).Info(message)
	r.bus.Announce(ctx, bus.Event{Rollout: r.input.Ref, Run: runOf(decision.Status), Reason: reason, Message: message})
}

// Package holdpolicy decides what admission does to keep a workload's own controller from replacing its pods.
// It is pure.
package holdpolicy

import (
	"fmt"
	"strings"

	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/templatediff"
	"refit.dev/shared/workload"
)

// Write is an update of a workload.
type Write struct {
	Old, Next workload.Workload
	// Diff is how the template changes.
	Diff templatediff.Diff
	// UnknownFields lists the changed fields of the template that Refit's libraries do not have.
	UnknownFields []string
	// Stable is the revision that the workload's pods run before the write. It is needed only if a hold begins.
	Stable hold.Revision
}

// Outcome is admission's answer to one write.
type Outcome struct {
	Patch mutation.Patch
	// Refusal, if set, says why the write is refused.
	Refusal  string
	Warnings []string
}

// UpdatesPods reports whether the write changes what some pods should run.
func (w Write) UpdatesPods() bool {
	before, after := w.Old.Strategy, w.Next.Strategy
	// Either of these lets a set's controller replace the pods that it had left on older revisions.
	opened := after.Partition < before.Partition || (before.OnDelete && !after.OnDelete)
	return !w.Diff.Empty() || opened
}

// Update answers a user's write to a workload that rollout manages.
func Update(w Write, rollout *refit.InPlaceRollout) Outcome {
	var o Outcome
	if o.Refusal = refusal(w, rollout); o.Refusal != "" {
		return o
	}
	// `kubectl replace` drops the label and the record, and `kubectl rollout undo` brings back old ones.
	o.setManagedLabel(w.Next, rollout.Name)
	o.endPause(w, !w.Diff.Empty())
	record, held := hold.Of(w.Old)
	if !held && (!w.UpdatesPods() || rollout.DeletionTimestamp != nil) {
		o.liftHold(w)
		return o
	}
	if !held {
		record.Stable = w.Stable
	}
	if !w.Diff.Empty() {
		// What was decided about the old template says nothing about the new one.
		record = hold.Hold{After: w.Old.GetGeneration(), Stable: record.Stable}
	}
	o.placeHold(w, record)
	if allowsReplace(w.Next) && !allowsReplace(w.Old) {
		o.Warnings = []string{fmt.Sprintf("%s has no effect while InPlaceRollout %s exists, which replaces pods by itself. "+
			"To skip a Gate, use kubectl refit promote", refit.AllowReplaceAnnotation, rollout.Name)}
	}
	return o
}

func refusal(w Write, rollout *refit.InPlaceRollout) string {
	switch {
	case rollout.DeletionTimestamp != nil && !hold.Held(w.Old):
		return ""
	// A revision would lack such a field, so Refit could neither tell the change from no change nor take it back.
	case len(w.UnknownFields) > 0:
		return fmt.Sprintf(
			"this version of Refit does not know %s, and cannot roll it out. Upgrade Refit, or delete InPlaceRollout %s",
			strings.Join(w.UnknownFields, ", "),
			rollout.Name,
		)
	case rollout.Spec.Policy != refit.InPlaceOnly || w.Diff.Empty() || (w.Old.Replicas == 0 && w.Old.Status.Pods == 0):
		return ""
	}
	next := w.Next
	// A DaemonSet's size is in its status, which `kubectl replace` leaves out.
	if next.Kind == workload.DaemonSet {
		next.Replicas = w.Old.Replicas
	}
	if obstacle := next.Obstacle(w.Diff, rollout); obstacle != "" {
		return fmt.Sprintf("InPlaceRollout %s has policy InPlaceOnly, and %s", rollout.Name, obstacle)
	}
	return ""
}

// Create answers the creation of a workload. If rollout is not nil, the workload starts out held for it.
// Otherwise it loses any hold that came with its manifest, as in a restore from a backup.
func Create(next workload.Workload, rollout *refit.InPlaceRollout) Outcome {
	var o Outcome
	w := Write{Old: next, Next: next}
	if rollout == nil {
		o.liftHold(w)
		return o
	}
	o.setManagedLabel(next, rollout.Name)
	o.placeHold(w, hold.Hold{Stable: hold.Revision{Name: rollout.Status.StableRevision}})
	return o
}

// ByUpdater answers a write by inplace-updater, which adds, changes and removes holds itself.
func ByUpdater(w Write) Outcome {
	var o Outcome
	record, held := hold.Of(w.Next)
	switch {
	case held && w.Next.GetLabels()[refit.ManagedLabel] == "":
		// The rollout is being deleted, and its Gate has not passed the template.
		o.pause(w)
	case held:
		o.endPause(w, true)
		o.placeHold(w, record)
	default:
		o.liftHold(w)
	}
	return o
}

// WithoutRollout answers a write to a workload whose InPlaceRollout is gone. A template that is still held may have been
// rejected, so it stays away from the pods until the user changes it or allows it.
func WithoutRollout(w Write) Outcome {
	var o Outcome
	record, held := hold.Of(w.Old)
	switch {
	case !held || !w.Diff.Empty() || allowsReplace(w.Next):
		o.liftHold(w)
	case w.Next.Kind == workload.Deployment:
		o.pause(w)
		o.Warnings = []string{
			fmt.Sprintf(
				"%s is now paused until its template changes, since its InPlaceRollout is gone and had not rolled out this one",
				w.Next,
			),
		}
	default:
		o.setManagedLabel(w.Next, w.Old.GetLabels()[refit.ManagedLabel])
		o.placeHold(w, record)
		o.Warnings = []string{
			fmt.Sprintf(
				"%s is still held, since a Gate did not pass its template: change that, or apply an InPlaceRollout",
				w.Next,
			),
		}
		return o
	}
	o.Patch.RemoveKey(mutation.Labels, w.Next.GetLabels(), refit.ManagedLabel)
	return o
}

func allowsReplace(w workload.Workload) bool {
	return w.GetAnnotations()[refit.AllowReplaceAnnotation] == "true"
}

func (o *Outcome) setManagedLabel(next workload.Workload, rollout string) {
	labels := next.GetLabels()
	o.Patch.SetKeys(mutation.Labels, &labels, map[string]string{refit.ManagedLabel: rollout})
	next.SetLabels(labels)
}

func (o *Outcome) placeHold(w Write, record hold.Hold) {
	o.restoreSpec(w)
	annotations := w.Next.GetAnnotations()
	o.Patch.SetKeys(mutation.Annotations, &annotations, map[string]string{refit.HoldAnnotation: record.String()})
	w.Next.SetAnnotations(annotations)
}

func (o *Outcome) liftHold(w Write) {
	o.restoreSpec(w)
	o.Patch.RemoveKey(mutation.Annotations, w.Next.GetAnnotations(), refit.HoldAnnotation)
}

// RemoveRevisionMark takes out of a workload's template the annotation that Refit puts in a ReplicaSet's during an
// in-place update. `kubectl rollout undo` copies it back, and every later pod would then claim that revision.
func RemoveRevisionMark(next workload.Workload) (patch mutation.Patch) {
	patch.RemoveKey("/spec/template"+mutation.Annotations, next.Template.Annotations, refit.RevisionAnnotation)
	return patch
}

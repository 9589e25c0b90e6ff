// Package holdpolicy decides how admission places and enforces holds. Package hold says what a hold is. The functions
// here make no API requests: they take the objects of a write, and return a patch or a refusal.
//
// Start with Update in write.go, which places a hold. replicaset.go enforces it on a Deployment, and pods.go on a
// StatefulSet or DaemonSet. status.go keeps Helm and kubectl waiting meanwhile.
package holdpolicy

import (
	"fmt"
	"maps"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/templatediff"
	"refit.dev/shared/workload"
)

// Write is an update of a workload. The functions that admit it change Next to match the patch that they return.
type Write struct {
	Old, Next workload.Workload
	// Diff is how the template changes.
	Diff templatediff.Diff
	// UnknownFields lists the changed fields of the template that Refit's Go types lack.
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

// UpdatesPods reports whether the write would make the workload's controller replace pods.
func (w Write) UpdatesPods() bool {
	before, after := w.Old.Strategy, w.Next.Strategy
	// Lowering the partition, or leaving OnDelete, lets the controller replace pods that it had left on older
	// revisions.
	opened := after.Partition < before.Partition || (before.OnDelete && !after.OnDelete)
	return !w.Diff.Empty() || opened
}

// Update admits a user's write to a workload that rollout manages. It places a hold if the write would update pods, and
// keeps an existing hold in place.
func Update(w Write, rollout *refit.InPlaceRollout) Outcome {
	var o Outcome
	if o.Refusal = refusal(w, rollout); o.Refusal != "" {
		return o
	}
	// The label and the hold are set on every write, whatever the request says. `kubectl replace` drops them, and
	// `kubectl rollout undo` brings back old values.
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
		// The hold's candidates and failure were about the previous template, so drop them.
		record = hold.Hold{After: w.Old.GetGeneration(), Stable: record.Stable}
	}
	o.placeHold(w, record)
	if allowsReplace(w.Next) && !allowsReplace(w.Old) {
		o.Warnings = []string{fmt.Sprintf("%s has no effect while InPlaceRollout %s exists, which replaces pods by itself. "+
			"To skip a Gate, use kubectl refit promote", refit.AllowReplaceAnnotation, rollout.Name)}
	}
	return o
}

// refusal returns why a write to a managed workload is refused, or "".
func refusal(w Write, rollout *refit.InPlaceRollout) string {
	switch {
	case rollout.DeletionTimestamp != nil && !hold.Held(w.Old):
		return ""
	// A stored revision would lack such a field, so Refit could neither see the change nor roll it back.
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

// Create admits the creation of a workload. If rollout is not nil, the workload is held from the start. Otherwise any
// hold that came with the manifest, as in a restore from a backup, is removed.
func Create(next workload.Workload, rollout *refit.InPlaceRollout) Outcome {
	var o Outcome
	// Old is a copy, since it has to keep the hold that came with the manifest while Next is changed.
	asSent, _ := next.DeepCopyObject().(client.Object)
	w := Write{Old: workload.Of(asSent), Next: next}
	if rollout == nil {
		o.liftHold(w)
		return o
	}
	o.setManagedLabel(next, rollout.Name)
	o.placeHold(w, hold.Hold{Stable: hold.Revision{Name: rollout.Status.StableRevision}})
	return o
}

// ByUpdater admits a write by inplace-updater, which places, changes and lifts holds itself.
func ByUpdater(w Write) Outcome {
	var o Outcome
	record, held := hold.Of(w.Next)
	switch {
	case held && w.Next.GetLabels()[refit.ManagedLabel] == "":
		// inplace-updater has removed the label and left the hold. It does so when the rollout is deleted before its
		// Gate has passed the template.
		o.pause(w)
	case held:
		o.endPause(w, true)
		o.placeHold(w, record)
	default:
		o.liftHold(w)
	}
	return o
}

// WithoutRollout admits a write to a workload whose InPlaceRollout has been deleted. A template that is still held may
// have been rejected, so it is kept off the pods until the user changes it or sets refit.dev/allow-replace.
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
	hold.RestoreSpec(w.Old, w.Next.Object)
	o.patchRestoredSpec(w)
	annotations := w.Next.GetAnnotations()
	o.Patch.SetKeys(mutation.Annotations, &annotations, map[string]string{refit.HoldAnnotation: record.String()})
	w.Next.SetAnnotations(annotations)
}

func (o *Outcome) liftHold(w Write) {
	// The patch has to remove the annotation only if the write has it, so note that on a copy first.
	annotations := maps.Clone(w.Next.GetAnnotations())
	hold.LiftInWrite(w.Old, w.Next.Object)
	o.patchRestoredSpec(w)
	o.Patch.RemoveKey(mutation.Annotations, annotations, refit.HoldAnnotation)
}

// RemoveRevisionMark removes refit.dev/revision from a workload's template. Refit puts that annotation in a
// ReplicaSet's template during an in-place update, and `kubectl rollout undo` copies it to the Deployment. Every later
// pod would then be labelled with that revision, whatever it ran.
func RemoveRevisionMark(next workload.Workload) (patch mutation.Patch) {
	patch.RemoveKey("/spec/template"+mutation.Annotations, next.Template.Annotations, refit.RevisionAnnotation)
	return patch
}

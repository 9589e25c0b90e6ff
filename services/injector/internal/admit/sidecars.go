package admit

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/services/injector/internal/inject"
	"refit.dev/services/injector/internal/sidecarrevision"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/telemetry"
)

// maxCauseLength keeps a set's flaw from filling the annotations of the pods that it selects.
const maxCauseLength = 512

func (h *pods) sidecars(ctx context.Context, a *podAdmission, namespace *corev1.Namespace) error {
	for _, entry := range h.sets.Injecting(namespace.Name, namespace.Labels, a.Pod.Labels) {
		has, err := h.injectSet(ctx, a, entry.Set, namespace)
		if err != nil {
			return fmt.Errorf("SidecarSet %s: %w", entry.Set.Name, err)
		}
		if has && a.updaterInstalled && entry.Options.WantsReadinessGate() {
			a.ReadinessGate()
		}
	}
	return nil
}

// injectSet injects one set, and reports whether the pod has it afterwards.
func (h *pods) injectSet(
	ctx context.Context,
	a *podAdmission,
	set *kruise.SidecarSet,
	namespace *corev1.Namespace,
) (bool, error) {
	revision, invalid := h.revisions.Latest(set)
	if invalid != nil {
		// A set that was stored without passing validation holds up no pod.
		a.skip(set, invalid.Error())
		return false, nil
	}
	if inject.AlreadyInjected(a.Pod, revision) {
		return true, nil
	}
	var err error
	switch sidecarrevision.Choose(set, a.Pod.Labels, a.request) {
	case sidecarrevision.Latest:
	case sidecarrevision.Pinned:
		if revision, err = h.revisions.Pinned(ctx, set); errors.Is(err, sidecarrevision.ErrNoSuchPin) {
			err = refusal{err}
		}
	case sidecarrevision.Stable:
		if revision = h.claim(ctx, a, set, namespace); revision == nil {
			revision, err = h.revisions.Named(ctx, set, set.Status.StableRevision)
		}
	}
	if err != nil {
		return false, err
	}
	if name := inject.NameClash(a.Pod, revision.Template); name != "" {
		a.skip(set, "the pod already has a container named "+name)
		return false, nil
	}
	if err := a.Add(revision, a.started); err != nil {
		return false, refusal{err}
	}
	a.outcomes = append(a.outcomes, injectionOutcome{set: set, revision: revision.Name})
	return true, nil
}

// claim returns the set's candidate if the pod has taken a slot for it. Only a pod that would be
// replaced may, since a rollback has to evict it.
func (h *pods) claim(
	ctx context.Context,
	a *podAdmission,
	set *kruise.SidecarSet,
	namespace *corev1.Namespace,
) *sidecarset.Revision {
	name := sidecarrevision.CandidateWithOpenSlot(set)
	if name == "" || a.dryRun || !podupdate.Replaceable(a.Pod) ||
		!rollout.OpenTo(set.Status.RolloutStatus, namespace.Labels) {
		return nil
	}
	candidate, err := h.revisions.Named(ctx, set, name)
	if err != nil {
		telemetry.Log(ctx).Error(err, "Cannot read the candidate; the pod gets the stable revision", "sidecarSet", set.Name)
		return nil
	}
	preview := inject.Injection{Pod: a.Pod.DeepCopy()}
	if inject.NameClash(a.Pod, candidate.Template) != "" || preview.Add(candidate, a.started) != nil {
		return nil
	}
	taken, err := h.slots.Claim(ctx, set, name, string(a.request), a.started)
	if err != nil {
		telemetry.Log(ctx).Error(err, "Cannot take a slot; the pod gets the stable revision", "sidecarSet", set.Name)
	}
	// A claim ends when a pod shows its ID. One that was stored with no answer would otherwise keep its slot until it lapsed.
	if taken || err != nil {
		a.AddToList(refit.ClaimAnnotation, string(a.request))
	}
	if !taken {
		return nil
	}
	return candidate
}

// skip is silent when the API server asks about the same pod again.
func (a *podAdmission) skip(set *kruise.SidecarSet, cause string) {
	if runes := []rune(cause); len(runes) > maxCauseLength {
		cause = string(runes[:maxCauseLength])
	}
	if a.Skip(set.Name, cause) {
		a.outcomes = append(a.outcomes, injectionOutcome{set: set, skipped: cause})
	}
}

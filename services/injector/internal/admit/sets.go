package admit

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/services/injector/internal/inject"
	"refit.dev/services/injector/internal/offer"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/telemetry"
)

// maxCause keeps a set's flaw from filling the annotations of the pods that it selects.
const maxCause = 512

func (h *pods) sidecars(ctx context.Context, a *arrival, namespace *corev1.Namespace) error {
	for _, entry := range h.sets.Injecting(namespace.Name, namespace.Labels, a.Pod.Labels) {
		has, err := h.give(ctx, a, entry.Set, namespace)
		if err != nil {
			return fmt.Errorf("SidecarSet %s: %w", entry.Set.Name, err)
		}
		if has && a.gated && entry.Options.WantsReadinessGate() {
			a.ReadinessGate()
		}
	}
	return nil
}

// give injects one set, and reports whether the pod has it afterwards.
func (h *pods) give(
	ctx context.Context,
	a *arrival,
	set *kruise.SidecarSet,
	namespace *corev1.Namespace,
) (bool, error) {
	revision, flaw := h.revisions.Latest(set)
	if flaw != nil {
		// A set that was stored without passing validation holds up no pod.
		a.skip(set, flaw.Error())
		return false, nil
	}
	if inject.Has(a.Pod, revision) {
		return true, nil
	}
	var err error
	switch offer.Choose(set, a.Pod.Labels, a.request) {
	case offer.Latest:
	case offer.Pinned:
		if revision, err = h.revisions.Pinned(ctx, set); errors.Is(err, offer.ErrNoSuchPin) {
			err = refusal{err}
		}
	case offer.Stable:
		if revision = h.claim(ctx, a, set, namespace); revision == nil {
			revision, err = h.revisions.Named(ctx, set, set.Status.StableRevision)
		}
	}
	if err != nil {
		return false, err
	}
	if name := inject.Clash(a.Pod, revision.Template); name != "" {
		a.skip(set, "the pod already has a container named "+name)
		return false, nil
	}
	if err := a.Add(revision, a.started); err != nil {
		return false, refusal{err}
	}
	a.outcomes = append(a.outcomes, outcome{set: set, revision: revision.Name})
	return true, nil
}

// claim returns the set's candidate if the pod has taken a slot for it. Only a pod that would be
// replaced may, since a rollback has to evict it.
func (h *pods) claim(
	ctx context.Context,
	a *arrival,
	set *kruise.SidecarSet,
	namespace *corev1.Namespace,
) *sidecarset.Revision {
	name := offer.Rationed(set)
	if name == "" || a.dryRun || !podupdate.Replaceable(a.Pod) ||
		!rollout.OpenTo(set.Status.RolloutStatus, namespace.Labels) {
		return nil
	}
	candidate, err := h.revisions.Named(ctx, set, name)
	if err != nil {
		telemetry.Log(ctx).Error(err, "Cannot read the candidate; the pod gets the stable revision", "sidecarSet", set.Name)
		return nil
	}
	trial := inject.Injection{Pod: a.Pod.DeepCopy()}
	if inject.Clash(a.Pod, candidate.Template) != "" || trial.Add(candidate, a.started) != nil {
		return nil
	}
	taken, err := h.slots.Claim(ctx, set, name, string(a.request), a.started)
	if err != nil {
		telemetry.Log(ctx).Error(err, "Cannot take a slot; the pod gets the stable revision", "sidecarSet", set.Name)
	}
	// A claim ends when a pod shows its ID. One that was stored with no answer would otherwise keep its slot until it lapsed.
	if taken || err != nil {
		a.List(refit.ClaimAnnotation, string(a.request))
	}
	if !taken {
		return nil
	}
	return candidate
}

// skip is silent when the API server asks about the same pod again.
func (a *arrival) skip(set *kruise.SidecarSet, cause string) {
	if runes := []rune(cause); len(runes) > maxCause {
		cause = string(runes[:maxCause])
	}
	if a.Skip(set.Name, cause) {
		a.outcomes = append(a.outcomes, outcome{set: set, skipped: cause})
	}
}

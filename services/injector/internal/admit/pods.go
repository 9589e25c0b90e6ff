package admit

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/services/injector/internal/inject"
	"refit.dev/services/injector/internal/mutation"
	"refit.dev/services/injector/internal/sidecarrevision"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/workload"
)

// NodesGroup is the group of every kubelet.
const NodesGroup = "system:nodes"

type pods struct {
	reader
	sets            *sidecarset.Index
	revisions       *sidecarrevision.Reader
	slots           *sidecarrevision.Slots
	injectionEvents injectionEvents
	clock           clock.Clock
	// controllers are the users whose preflight pods get nothing.
	controllers []string
	// namespace is Refit's own.
	namespace string
	// launchOrder is off where launch priorities are left to OpenKruise.
	launchOrder bool
}

// podAdmission is one call for one new pod.
type podAdmission struct {
	inject.Injection
	request  types.UID
	dryRun   bool
	started  time.Time
	outcomes []injectionOutcome
	// updaterInstalled is set if the pod may get readiness gates. With nothing to open them it would never be ready.
	updaterInstalled bool
}

// refusal is an error that trying again will not cure.
type refusal struct{ error }

// answer takes the request's word for everything.
func (h *pods) answer(ctx context.Context, request *podRequest) admission.Response {
	if h.exempt(request) {
		return admission.Allowed("")
	}
	a := &podAdmission{
		Injection: inject.Injection{Pod: &request.Pod},
		request:   request.UID,
		dryRun:    request.DryRun,
		started:   h.clock.Now(),
	}
	if err := h.admit(ctx, a); errors.As(err, &refusal{}) {
		return admission.Denied(err.Error())
	} else if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	var warnings []string
	for _, outcome := range a.outcomes {
		if outcome.skipped != "" {
			warnings = append(warnings, fmt.Sprintf("SidecarSet %s was not injected: %s", outcome.set.Name, outcome.skipped))
		}
		if !a.dryRun {
			h.injectionEvents.record(ctx, a.Pod, outcome, a.started)
		}
	}
	if len(a.Patch) > 0 {
		a.Patch.SetKeys(mutation.Labels, &a.Pod.Labels, map[string]string{AdmittedLabel: "true"})
	}
	return patched(a.Patch, warnings...)
}

// exempt goes by who asks as well as by what the pod says, or anyone could do without their sidecars.
func (h *pods) exempt(request *podRequest) bool {
	// A mirror pod only describes what a kubelet already runs.
	_, mirror := request.Pod.Annotations[corev1.MirrorPodAnnotationKey]
	_, preflight := request.Pod.Labels[refit.PreflightLabel]
	// The injector creates pods only as dry runs, whose result comes back here as part of the real request.
	if request.UserInfo.Username == Injector(h.namespace) {
		return true
	}
	return (mirror && slices.Contains(request.UserInfo.Groups, NodesGroup)) ||
		(preflight && slices.Contains(h.controllers, request.UserInfo.Username))
}

func (h *pods) admit(ctx context.Context, a *podAdmission) error {
	var namespace corev1.Namespace
	if err := h.get(ctx, client.ObjectKey{Name: a.Pod.Namespace}, &namespace); err != nil {
		return fmt.Errorf("reading namespace %s: %w", a.Pod.Namespace, err)
	}
	var err error
	if a.updaterInstalled, err = UpdaterInstalled(ctx, h.cache, h.namespace); err != nil {
		return err
	}
	if err := h.sidecars(ctx, a, &namespace); err != nil {
		return err
	}
	if err := h.lifecycle(ctx, a); err != nil {
		return err
	}
	// With nothing to open its barrier, the pod would never start.
	if !h.launchOrder || !a.updaterInstalled {
		return nil
	}
	if err := a.LaunchOrder(string(a.request)); err != nil {
		return refusal{err}
	}
	return nil
}

func (h *pods) lifecycle(ctx context.Context, a *podAdmission) error {
	target, found := workload.OwnerOf(a.Pod)
	if !found || !a.updaterInstalled {
		return nil
	}
	rollout, err := workload.RolloutOf(ctx, h.cache, a.Pod.Namespace, target)
	if rollout == nil {
		return err
	}
	a.Lifecycle(ptr.Deref(rollout.Spec.Lifecycle, refit.Lifecycle{}), a.started)
	return h.stableConfigs(ctx, a, rollout)
}

package sidecarrevision

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/patches"
)

// +kubebuilder:rbac:groups=apps.kruise.io,resources=sidecarsets,verbs=get
// +kubebuilder:rbac:groups=apps.kruise.io,resources=sidecarsets/status,verbs=patch

const (
	claimAttempts = 5
	// claimTimeout leaves enough of the webhook's own timeout to answer with the stable revision instead.
	claimTimeout = 2 * time.Second
)

// Slots claims slots for new pods. When a candidate cannot be applied in place, sidecar-upgrader opens as many slots in
// status.slots as the Gate's step allows. Each claim is a conditional patch of that status, so a burst of new pods
// cannot exceed the step, however many replicas admit them.
type Slots struct {
	client client.Client
	live   client.Reader
	// lock lets one claim run at a time, so that a burst of pods does not use up its attempts on conflicts with itself.
	// It is a channel so that waiting for it can time out.
	lock chan struct{}
}

// NewSlots returns Slots that read from the cached client first, and from live after a conflict.
func NewSlots(cached client.Client, live client.Reader) *Slots {
	return &Slots{client: cached, live: live, lock: make(chan struct{}, 1)}
}

// Claim takes a slot for a candidate, and reports whether it got one. After an error, such as a timeout, the claim may
// have been stored all the same.
func (s *Slots) Claim(ctx context.Context, set *kruise.SidecarSet, candidate, id string, now time.Time) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return false, fmt.Errorf("waiting for other pods' claims: %w", ctx.Err())
	}
	var reader client.Reader = s.client
	for range claimAttempts {
		var current kruise.SidecarSet
		err := reader.Get(ctx, client.ObjectKeyFromObject(set), &current)
		if err == nil {
			if current.UID != set.UID || CandidateWithOpenSlot(&current) != candidate {
				return false, nil
			}
			next := current.DeepCopy()
			next.Status.Slots.Open--
			next.Status.Slots.Claims = append(next.Status.Slots.Claims, refit.SlotClaim{ID: id, At: metav1.NewTime(now)})
			err = s.client.Status().Patch(ctx, next, patches.IfUnchanged(&current))
		}
		if !apierrors.IsConflict(err) {
			return err == nil, err
		}
		reader = s.live
	}
	return false, fmt.Errorf("the SidecarSet changed under each of %d attempts", claimAttempts)
}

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
	// claimTimeout leaves most of the webhook's own timeout for answering with the stable revision.
	claimTimeout = 2 * time.Second
)

// Slots hands out the places that a Gate's step has for new pods.
type Slots struct {
	client client.Client
	live   client.Reader
	// lock keeps a burst of pods from using up their attempts on conflicts with each other.
	lock chan struct{}
}

// NewSlots writes with cached, and reads with live after a conflict.
func NewSlots(cached client.Client, live client.Reader) *Slots {
	return &Slots{client: cached, live: live, lock: make(chan struct{}, 1)}
}

// Claim takes a slot for a candidate, and reports whether it got one. After an error the claim may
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
	return false, fmt.Errorf("the set changed under each of %d attempts", claimAttempts)
}

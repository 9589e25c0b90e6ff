package service

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/shared/telemetry"
)

const (
	// staleDelay gives the cache time to receive the change that a write conflicted with.
	staleDelay = 200 * time.Millisecond
	// A rollback may be waiting behind a failed write, so retries never back off far.
	minRetry = 50 * time.Millisecond
	maxRetry = 10 * time.Second
)

// ErrStale ends a reconcile that has found its cache to be stale. Routine requeues it.
var ErrStale = errors.New("the cache is behind")

// ControllerOptions are the settings of every controller.
func ControllerOptions(workers int) controller.Options {
	return controller.Options{MaxConcurrentReconciles: workers, RateLimiter: Backoff[reconcile.Request]()}
}

// Backoff says how soon a reconcile that has failed is tried again.
func Backoff[Request comparable]() workqueue.TypedRateLimiter[Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[Request](minRetry, maxRetry)
}

// Routine keeps expected errors out of the error log. Those are a stale cache, a write that conflicted with another,
// and a reconcile that was cancelled by a shutdown or by the loss of the lease.
func Routine(inner reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		result, err := inner.Reconcile(ctx, request)
		stopping := errors.Is(err, context.Canceled) || errors.Is(err, errLeaseExpired)
		if stopping || errors.Is(err, ErrStale) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) ||
			apierrors.IsNotFound(err) {
			telemetry.Log(ctx).V(1).Info("Trying again on fresher data", "cause", err.Error())
			return reconcile.Result{RequeueAfter: staleDelay}, nil
		}
		return result, err
	})
}

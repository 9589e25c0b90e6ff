// Package patches makes the patches that Refit's controllers write.
//
// A controller decides from a cache, which may be stale. So each patch here names the resource version that the
// decision was based on, and fails with a conflict if the object has changed since. The controller then decides again.
package patches

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// IfUnchanged is a JSON merge patch of the difference from original. It replaces a changed list as a whole.
func IfUnchanged(original client.Object) client.Patch {
	return client.MergeFromWithOptions(original, client.MergeFromWithOptimisticLock{})
}

// StrategicIfUnchanged is IfUnchanged for Kubernetes' own kinds. It merges lists such as containers by their keys, so
// an item keeps the fields that a newer Kubernetes has and Refit's Go types lack.
func StrategicIfUnchanged(original client.Object) client.Patch {
	return client.StrategicMergeFrom(original, client.MergeFromWithOptimisticLock{})
}

// SetFinalizer returns a copy of object that has the finalizer or lacks it, as wanted, and whether that took a write.
func SetFinalizer[T client.Object](
	ctx context.Context,
	writer client.Writer,
	object T,
	finalizer string,
	wanted bool,
) (stored T, written bool, err error) {
	if controllerutil.ContainsFinalizer(object, finalizer) == wanted {
		return object, false, nil
	}
	next := object.DeepCopyObject().(T)
	if wanted {
		controllerutil.AddFinalizer(next, finalizer)
	} else {
		controllerutil.RemoveFinalizer(next, finalizer)
	}
	if err := writer.Patch(ctx, next, IfUnchanged(object)); err != nil {
		return object, false, fmt.Errorf("changing the finalizer %s: %w", finalizer, err)
	}
	return next, true, nil
}

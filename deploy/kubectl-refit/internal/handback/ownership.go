package handback

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// patchKeepingOwners patches an object, and then puts its managedFields back as they were. A patch makes its sender the
// manager of the fields that it changes, and the user's next server-side apply of those fields would then conflict.
// https://kubernetes.io/docs/reference/using-api/server-side-apply/#conflicts
func patchKeepingOwners(ctx context.Context, c client.Client, object client.Object, edit func(client.Object)) error {
	owners := slices.DeleteFunc(slices.Clone(object.GetManagedFields()), ofStatus)
	if err := patch(ctx, c, object, edit); err != nil || len(owners) == 0 {
		return err
	}
	generation := object.GetGeneration()
	return retry.RetryOnConflict(conflictBackoff(), func() error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		// Someone has changed the spec since, so the saved managedFields are out of date.
		if object.GetGeneration() != generation {
			return nil
		}
		return patch(ctx, c, object, func(next client.Object) {
			status := slices.DeleteFunc(
				slices.Clone(next.GetManagedFields()),
				func(entry metav1.ManagedFieldsEntry) bool { return !ofStatus(entry) },
			)
			next.SetManagedFields(slices.Concat(owners, status))
		})
	})
}

func ofStatus(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "status" }

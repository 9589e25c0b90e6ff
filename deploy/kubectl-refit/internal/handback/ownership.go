package handback

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// patchKeepingOwners changes an object and leaves its fields with the managers that had them. Admission set them
// without owning them, and an owner of ours would make the user's next server-side apply conflict.
func patchKeepingOwners(ctx context.Context, c client.Client, object client.Object, edit func(client.Object)) error {
	owners := slices.DeleteFunc(slices.Clone(object.GetManagedFields()), ofStatus)
	if err := patch(ctx, c, object, edit); err != nil || len(owners) == 0 {
		return err
	}
	generation := object.GetGeneration()
	return retry.RetryOnConflict(conflictBackoff(), func() error {
		// Whoever has written the spec since has the better claim.
		if err := c.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil || object.GetGeneration() != generation {
			return err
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

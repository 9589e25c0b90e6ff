package controller

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/fieldmanagers"
	"refit.dev/shared/patches"
)

// maxManagerAttempts is how often the removal of a field manager is tried while others write to the same object.
const maxManagerAttempts = 5

// guestWriter leaves Refit as the manager of no field of the user's objects. Package fieldmanagers says why.
//
// Admission normally does that within each write. guestWriter takes a second write where admission did not, as when no
// injector is installed.
type guestWriter struct{ client.Client }

func (w guestWriter) Patch(
	ctx context.Context,
	object client.Object,
	patch client.Patch,
	options ...client.PatchOption,
) error {
	if err := w.Client.Patch(ctx, object, patch, options...); err != nil {
		return err
	}
	// The user applies no object that has a controller, and no Canary write changes a Canary's spec.
	if _, isCanary := object.(*flagger.Canary); isCanary || metav1.GetControllerOfNoCopy(object) != nil {
		return nil
	}

	var err error
	for range maxManagerAttempts {
		managers := slices.DeleteFunc(slices.Clone(object.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool {
			return fieldmanagers.IsCanary(object, entry)
		})
		// The API server ignores an empty list.
		if len(managers) == len(object.GetManagedFields()) || len(managers) == 0 {
			return nil
		}
		before, _ := object.DeepCopyObject().(client.Object)
		object.SetManagedFields(managers)
		if err = w.Client.Patch(ctx, object, patches.IfUnchanged(before)); !apierrors.IsConflict(err) {
			return err
		}
		if err := w.Client.Patch(ctx, object, emptyPatch()); err != nil {
			return err
		}
	}
	return err
}

// emptyPatch changes nothing, and returns the stored object with its managedFields, which the cache leaves out.
func emptyPatch() client.Patch { return client.RawPatch(types.MergePatchType, []byte("{}")) }

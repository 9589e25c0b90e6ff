package document

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/patches"
	"refit.dev/shared/router"
)

// strict makes the API server refuse a field that an older CRD lacks. It would otherwise drop the field silently.
// https://kubernetes.io/docs/reference/using-api/api-concepts/#field-validation
const strict = client.FieldValidation(metav1.FieldValidationStrict)

// Store reads and writes the objects of one kind.
type Store struct {
	Access router.Access
	Kind   schema.GroupVersionKind
}

// Empty returns an object of the kind.
func (s Store) Empty() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(s.Kind)
	return object
}

// Read returns an object in the Canary's namespace, or nil if there is none.
func (s Store) Read(ctx context.Context, canary *flagger.Canary, name string) (*unstructured.Unstructured, error) {
	object := s.Empty()
	err := s.Access.Reader.Get(ctx, client.ObjectKey{Namespace: canary.Namespace, Name: name}, object)
	switch {
	case meta.IsNoMatchError(err):
		return nil, conditions.StalledError{Reason: "KindNotInstalled", Message: fmt.Sprintf(
			"the cluster does not serve %s in %s; install its CRD", s.Kind.Kind, s.Kind.GroupVersion())}
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s %s: %w", s.Kind.Kind, name, err)
	}
	return object, nil
}

// Create makes an object that the Canary owns. waiting names it, since it counts as applied only once it is read back.
func (s Store) Create(
	ctx context.Context,
	canary *flagger.Canary,
	name string,
	content Node,
) (waiting string, err error) {
	object := &unstructured.Unstructured{Object: Clone(content)}
	object.SetGroupVersionKind(s.Kind)
	object.SetNamespace(canary.Namespace)
	object.SetName(name)
	object.SetOwnerReferences([]metav1.OwnerReference{canary.OwnerReference()})
	return s.outcome(name, s.Access.Writer.Create(ctx, object, strict))
}

// Write patches live to be as edited, unless someone has changed it since it was read. waiting is "" only if there was
// nothing to change.
func (s Store) Write(ctx context.Context, live *unstructured.Unstructured, edited Node) (waiting string, err error) {
	if Equal(live.Object, edited) {
		return "", nil
	}
	next := &unstructured.Unstructured{Object: Clone(edited)}
	return s.outcome(live.GetName(), s.Access.Writer.Patch(ctx, next, patches.IfUnchanged(live), strict))
}

// WriteFinal is Write for a Canary that is about to go. No later reconcile would check the result, so a conflict is an
// error here.
func (s Store) WriteFinal(ctx context.Context, live *unstructured.Unstructured, edited Node) error {
	if Equal(live.Object, edited) {
		return nil
	}
	patch := patches.IfUnchanged(live)
	err := s.Access.Writer.Patch(ctx, &unstructured.Unstructured{Object: edited}, patch)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("restoring %s %s: %w", s.Kind.Kind, live.GetName(), err)
	}
	return nil
}

// Delete deletes an object if the Canary controls it. A missing object or CRD is no error.
func (s Store) Delete(ctx context.Context, canary *flagger.Canary, name string) error {
	live, err := s.Read(ctx, canary, name)
	if conditions.IsStalled(err) {
		return nil
	}
	if live == nil || !metav1.IsControlledBy(live, canary) {
		return err
	}
	// The precondition spares an object that someone has replaced or taken over since it was read.
	unchanged := client.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())}
	if err := s.Access.Writer.Delete(ctx, live, unchanged); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s %s: %w", s.Kind.Kind, name, err)
	}
	return nil
}

func (s Store) outcome(name string, err error) (string, error) {
	switch {
	case err == nil, apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		// After a conflict the cache has an event to come too, and that brings another attempt.
		return fmt.Sprintf("%s %s to be updated", s.Kind.Kind, name), nil
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return "", conditions.StalledError{
			Reason:  router.ReasonRouteRefused,
			Message: fmt.Sprintf("the cluster refuses %s %s: %v", s.Kind.Kind, name, err),
		}
	}
	return "", fmt.Errorf("writing %s %s: %w", s.Kind.Kind, name, err)
}

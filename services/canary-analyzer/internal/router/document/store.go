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

	"refit.dev/services/canary-analyzer/internal/router"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/patches"
)

// strict makes a CRD that is too old for a field refuse it, where it would otherwise drop it.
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
	switch err := s.Access.Reader.Get(ctx, client.ObjectKey{Namespace: canary.Namespace, Name: name}, object); {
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

// Create makes an object that is the Canary's own, and says what there is to wait for.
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
	Remember(object.Object, Applied, content)
	return s.outcome(name, s.Access.Writer.Create(ctx, object, strict))
}

// Write gives live the content of edited, provided that nobody has changed it since it was read. It
// returns "" if there was nothing to change.
func (s Store) Write(ctx context.Context, live *unstructured.Unstructured, edited Node) (waiting string, err error) {
	if Encode(live.Object) == Encode(edited) {
		return "", nil
	}
	patch := patches.IfUnchanged(live)
	return s.outcome(
		live.GetName(),
		s.Access.Writer.Patch(ctx, &unstructured.Unstructured{Object: Clone(edited)}, patch, strict),
	)
}

// Replace is Write for a caller that will not come back, and so has to hear of a conflict.
func (s Store) Replace(ctx context.Context, live *unstructured.Unstructured, edited Node) error {
	if Encode(live.Object) == Encode(edited) {
		return nil
	}
	patch := patches.IfUnchanged(live)
	err := s.Access.Writer.Patch(ctx, &unstructured.Unstructured{Object: edited}, patch)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("restoring %s %s: %w", s.Kind.Kind, live.GetName(), err)
	}
	return nil
}

func (s Store) outcome(name string, err error) (string, error) {
	switch {
	// After a conflict too, the cache has an event to come, and with it another attempt.
	case err == nil, apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return fmt.Sprintf("%s %s to be updated", s.Kind.Kind, name), nil
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return "", conditions.StalledError{
			Reason:  router.ReasonRouteRefused,
			Message: fmt.Sprintf("the cluster refuses %s %s: %v", s.Kind.Kind, name, err),
		}
	}
	return "", fmt.Errorf("writing %s %s: %w", s.Kind.Kind, name, err)
}

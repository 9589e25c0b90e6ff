// Package manifests applies Kubernetes objects, in containers that have no kubectl.
package manifests

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Apply makes the objects as they are written, by server-side apply.
func Apply(ctx context.Context, api client.Client, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		err := api.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("refit-compose"),
			client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// CreateMissing creates only the objects that do not exist, so that a user's changes are kept.
func CreateMissing(ctx context.Context, api client.Client, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		// Get first. Creating an existing object may fail with an error other than AlreadyExists, such as a port in
		// use.
		err := api.Get(ctx, client.ObjectKeyFromObject(object), object.DeepCopy())
		if apierrors.IsNotFound(err) {
			err = api.Create(ctx, object.DeepCopy())
		}
		if err != nil {
			return fmt.Errorf("creating %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

package configs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// ErrChanged says that a config is no longer as its checksum has it. Its change brings another pass.
var ErrChanged = errors.New("a config changed while it was being copied")

// Copies keeps one Canary's copies.
type Copies struct {
	*Tracker
	Writer client.Writer
	Canary *flagger.Canary
	// Labels picks those that a copy gets.
	Labels func(map[string]string) map[string]string
}

// Freeze copies the configs that have these checksums now, unless that has been done.
func (c Copies) Freeze(ctx context.Context, checksums map[string]string) error {
	for id, checksum := range checksums {
		kind, name, _ := strings.Cut(id, "/")
		err := c.Cache.Get(
			ctx,
			client.ObjectKey{Namespace: c.Canary.Namespace, Name: copyName(c.Canary.Name, name, checksum)},
			metadataOf(kind),
		)
		if !apierrors.IsNotFound(err) {
			if err != nil {
				return fmt.Errorf("looking for the copy of %s: %w", id, err)
			}
			continue
		}
		original, err := c.read(ctx, c.Canary.Namespace, kind, name)
		if apierrors.IsNotFound(err) || (err == nil && original.checksum() != checksum) {
			return ErrChanged
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", id, err)
		}
		if err := c.create(ctx, name, original); err != nil {
			return err
		}
	}
	return nil
}

// Adopt returns the checksums of what a primary reads through these copies, having made copies of its own.
func (c Copies) Adopt(ctx context.Context, copies map[string]string) (map[string]string, error) {
	checksums := map[string]string{}
	for id, copied := range copies {
		kind, name, _ := strings.Cut(id, "/")
		stable, err := c.read(ctx, c.Canary.Namespace, kind, copied)
		live, liveErr := c.read(ctx, c.Canary.Namespace, kind, name)
		if failure := errors.Join(client.IgnoreNotFound(err), client.IgnoreNotFound(liveErr)); failure != nil {
			return nil, fmt.Errorf("reading %s: %w", id, failure)
		}
		// Flagger copies no binary data, so that alone is no change.
		if from, ok := live.Object.(*corev1.ConfigMap); ok && copied == name+flagger.PrimarySuffix {
			if to, ok := stable.Object.(*corev1.ConfigMap); ok {
				to.BinaryData = from.BinaryData
			}
		}
		if err != nil {
			stable = live
		}
		if err == nil || liveErr == nil {
			checksums[id] = stable.checksum()
			if err := c.create(ctx, name, stable); err != nil {
				return nil, err
			}
		}
	}
	return checksums, nil
}

func (c Copies) create(ctx context.Context, name string, from config) error {
	object := metav1.ObjectMeta{
		Namespace:       c.Canary.Namespace,
		Name:            copyName(c.Canary.Name, name, from.checksum()),
		OwnerReferences: []metav1.OwnerReference{c.Canary.OwnerReference()},
		Labels:          labels.Merge(c.Labels(from.GetLabels()), labels.Set{refit.OwnerLabel: string(c.Canary.UID)}),
	}
	var copied client.Object
	switch original := from.Object.(type) {
	case *corev1.Secret:
		copied = &corev1.Secret{ObjectMeta: object, Immutable: new(true), Type: original.Type, Data: original.Data}
	case *corev1.ConfigMap:
		copied = &corev1.ConfigMap{
			ObjectMeta: object,
			Immutable:  new(true),
			Data:       original.Data,
			BinaryData: original.BinaryData,
		}
	}
	if err := c.Writer.Create(ctx, copied); client.IgnoreAlreadyExists(err) != nil {
		// A policy's refusal may quote the object.
		_, isSecret := copied.(*corev1.Secret)
		if isSecret && (apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)) {
			return fmt.Errorf("copying Secret %s: the API server refused it as %s", name, apierrors.ReasonForError(err))
		}
		return fmt.Errorf("copying %s: %w", name, err)
	}
	return nil
}

// Prune deletes the copies that none of these revisions' checksums name.
func (c Copies) Prune(ctx context.Context, kept []map[string]string) error {
	wanted := map[string]bool{}
	for _, checksums := range kept {
		for id, checksum := range checksums {
			kind, name, _ := strings.Cut(id, "/")
			wanted[key(kind, copyName(c.Canary.Name, name, checksum))] = true
		}
	}
	for _, kind := range []string{configMap, secret} {
		list := &metav1.PartialObjectMetadataList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: metadataOf(kind).Kind + "List"},
		}
		err := c.Cache.List(
			ctx,
			list,
			client.InNamespace(c.Canary.Namespace),
			client.MatchingLabels{refit.OwnerLabel: string(c.Canary.UID)},
		)
		if err != nil {
			return fmt.Errorf("listing copies: %w", err)
		}
		for _, copied := range list.Items {
			copied.TypeMeta = metadataOf(kind).TypeMeta
			if !wanted[key(kind, copied.Name)] && metav1.IsControlledBy(&copied, c.Canary) {
				if err := c.Writer.Delete(ctx, &copied); client.IgnoreNotFound(err) != nil {
					return fmt.Errorf("deleting the copy %s: %w", copied.Name, err)
				}
			}
		}
	}
	return nil
}

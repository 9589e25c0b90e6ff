package configs

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// ErrChanged says that a config no longer has the checksum that it was to be copied under. The event of that change
// brings another reconcile.
var ErrChanged = errors.New("a config changed while it was being copied")

// Copies keeps one Canary's copies of configs.
type Copies struct {
	*Tracker
	Writer client.Writer
	Canary *flagger.Canary
	// Labels picks those of the original's labels that a copy gets.
	Labels func(map[string]string) map[string]string
}

// Ensure makes sure that there is a copy of each config as it is with its checksum.
func (c Copies) Ensure(ctx context.Context, checksums map[string]string) error {
	for key, checksum := range checksums {
		if err := c.ensure(ctx, key, checksum); err != nil {
			return err
		}
	}
	return nil
}

func (c Copies) ensure(ctx context.Context, key, checksum string) error {
	kind, name := splitKey(key)
	copyKey := client.ObjectKey{Namespace: c.Canary.Namespace, Name: copyName(c.Canary.Name, name, checksum)}
	err := c.Cache.Get(ctx, copyKey, metadataOf(kind))
	if err == nil {
		return nil
	}
	if !apierrors.IsNotFound(err) {
		return fmt.Errorf("looking for the copy of %s: %w", key, err)
	}

	original, err := c.read(ctx, c.Canary.Namespace, kind, name)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading %s: %w", key, err)
	}
	if err != nil || original.checksum() != checksum {
		return ErrChanged
	}
	return c.create(ctx, name, original)
}

// Adopt takes over the copies that an existing primary reads, given their names by the keys of their originals. It
// makes a copy of its own of each, and returns their checksums.
func (c Copies) Adopt(ctx context.Context, copyNames map[string]string) (map[string]string, error) {
	checksums := map[string]string{}
	for key, existingCopy := range copyNames {
		kind, name := splitKey(key)
		stable, found, err := c.readStable(ctx, kind, name, existingCopy)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", key, err)
		}
		if !found {
			continue
		}
		checksums[key] = stable.checksum()
		if err := c.create(ctx, name, stable); err != nil {
			return nil, err
		}
	}
	return checksums, nil
}

// readStable returns the data that an existing primary runs on: that of its copy, or of the original if the copy is
// gone. It reports false if both are.
func (c Copies) readStable(ctx context.Context, kind, name, existingCopy string) (config, bool, error) {
	copied, copyErr := c.read(ctx, c.Canary.Namespace, kind, existingCopy)
	original, originalErr := c.read(ctx, c.Canary.Namespace, kind, name)
	if err := errors.Join(client.IgnoreNotFound(copyErr), client.IgnoreNotFound(originalErr)); err != nil {
		return config{}, false, err
	}
	if apierrors.IsNotFound(copyErr) {
		return original, !apierrors.IsNotFound(originalErr), nil
	}
	// Flagger copies no binary data. Its absence is no change by the user, and must not start a run.
	if kind == configMap && existingCopy == name+flagger.PrimarySuffix {
		copied.Object.(*corev1.ConfigMap).BinaryData = original.Object.(*corev1.ConfigMap).BinaryData
	}
	return copied, true, nil
}

func (c Copies) create(ctx context.Context, originalName string, from config) error {
	copied := from.immutableCopy(metav1.ObjectMeta{
		Namespace:       c.Canary.Namespace,
		Name:            copyName(c.Canary.Name, originalName, from.checksum()),
		OwnerReferences: []metav1.OwnerReference{c.Canary.OwnerReference()},
		Labels:          labels.Merge(c.Labels(from.GetLabels()), labels.Set{refit.OwnerLabel: string(c.Canary.UID)}),
	})
	err := client.IgnoreAlreadyExists(c.Writer.Create(ctx, copied))
	if err == nil {
		return nil
	}
	// An admission policy's refusal may quote the object, and this error ends up in the Canary's status.
	_, isSecret := copied.(*corev1.Secret)
	if isSecret && (apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)) {
		return fmt.Errorf("copying Secret %s: the API server refused it as %s", originalName, apierrors.ReasonForError(err))
	}
	return fmt.Errorf("copying %s: %w", originalName, err)
}

// Prune deletes the Canary's copies that no kept revision needs. kept has the checksums of each of those revisions.
func (c Copies) Prune(ctx context.Context, kept []map[string]string) error {
	needed := map[string]bool{}
	for _, checksums := range kept {
		for key, checksum := range checksums {
			kind, name := splitKey(key)
			needed[keyOf(kind, copyName(c.Canary.Name, name, checksum))] = true
		}
	}
	if err := c.pruneKind(ctx, configMap, needed); err != nil {
		return err
	}
	return c.pruneKind(ctx, secret, needed)
}

func (c Copies) pruneKind(ctx context.Context, kind string, needed map[string]bool) error {
	itemType := metadataOf(kind).TypeMeta
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: itemType.Kind + "List"}}
	ours := client.MatchingLabels{refit.OwnerLabel: string(c.Canary.UID)}
	if err := c.Cache.List(ctx, list, client.InNamespace(c.Canary.Namespace), ours); err != nil {
		return fmt.Errorf("listing copies: %w", err)
	}
	for _, copied := range list.Items {
		// Anyone can put the label on a config, so the owner reference has to agree.
		if needed[keyOf(kind, copied.Name)] || !metav1.IsControlledBy(&copied, c.Canary) {
			continue
		}
		copied.TypeMeta = itemType
		if err := c.Writer.Delete(ctx, &copied); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting the copy %s: %w", copied.Name, err)
		}
	}
	return nil
}

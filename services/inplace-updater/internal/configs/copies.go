package configs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/telemetry"
)

// maxNamePrefix leaves room for the suffix within the 253 characters of a name.
const maxNamePrefix = 230

// copy creates an immutable copy of a ConfigMap as it is now, and returns its record. A missing ConfigMap gets an empty
// copy if every reference to it is optional, and otherwise no copy.
func (k Keeper) copy(
	ctx context.Context,
	name string,
	references []podconfig.Reference,
) (refit.ConfigMapRecord, error) {
	original, digest, err := podconfig.Read(ctx, k.live, k.key(name))
	record := refit.ConfigMapRecord{Name: name, Digest: digest}
	required := slices.ContainsFunc(
		references,
		func(reference podconfig.Reference) bool { return *reference.Name == name && !reference.Optional },
	)
	if err != nil || (digest == podconfig.Missing && required) {
		return record, err
	}
	suffix := sha256.Sum256([]byte(string(k.Rollout.UID) + name + digest))
	copied := &corev1.ConfigMap{
		Data:       original.Data,
		BinaryData: original.BinaryData,
		Immutable:  new(true),
		ObjectMeta: metav1.ObjectMeta{
			Namespace: k.Rollout.Namespace, OwnerReferences: k.owners(),
			Name:   fmt.Sprintf("%s-refit-%x", strings.TrimRight(name[:min(len(name), maxNamePrefix)], ".-"), suffix[:5]),
			Labels: map[string]string{refit.OwnerLabel: string(k.Rollout.UID)},
		},
	}
	err = k.Writer.Create(ctx, copied)
	switch {
	// A quota or a policy that refuses the copy must not stop the rollout. If the copy is needed later, the rollout's
	// status says that it is missing.
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		reason := apierrors.ReasonForError(err)
		telemetry.Log(ctx).Info("The API server refused the copy of a ConfigMap", "configMap", name, "reason", reason)
	case client.IgnoreAlreadyExists(err) != nil:
		return record, fmt.Errorf("copying ConfigMap %s: %w", name, err)
	default:
		record.Copy = copied.Name
	}
	return record, nil
}

// owners returns a copy's owner references: the rollout, whose status names it, and the workload, whose pods read it.
// The garbage collector keeps the copy until both are gone.
func (k Keeper) owners() []metav1.OwnerReference {
	ofPods := k.Workload.ControllerReference()
	ofPods.Controller, ofPods.BlockOwnerDeletion = nil, nil
	ofRecord := metav1.OwnerReference{
		APIVersion: refit.GroupVersion().String(),
		Kind:       "InPlaceRollout",
		Name:       k.Rollout.Name,
		UID:        k.Rollout.UID,
	}
	return []metav1.OwnerReference{ofRecord, ofPods}
}

// adopt makes the workload an owner of a copy, after the workload was deleted with --cascade=orphan and created again.
// Otherwise the copy would be deleted with the rollout, and the containers that read it could not restart.
func (k Keeper) adopt(ctx context.Context, copied *metav1.PartialObjectMetadata) error {
	isWorkload := func(owner metav1.OwnerReference) bool { return owner.UID == k.Workload.GetUID() }
	if k.Workload.GetDeletionTimestamp() != nil || slices.ContainsFunc(copied.OwnerReferences, isWorkload) {
		return nil
	}
	before := &corev1.ConfigMap{ObjectMeta: copied.ObjectMeta}
	adopted := before.DeepCopy()
	adopted.OwnerReferences = k.owners()
	return client.IgnoreNotFound(k.Writer.Patch(ctx, adopted, client.MergeFrom(before)))
}

// Prune deletes the copies that no record names and no pod reads. It keeps the owner references of the others up to
// date.
func (k Keeper) Prune(ctx context.Context, pods []*corev1.Pod, records ...*refit.Configs) error {
	var needed []string
	for _, configs := range records {
		for _, record := range ptr.Deref(configs, refit.Configs{}).ConfigMaps {
			needed = append(needed, record.Copy)
		}
	}
	for _, pod := range pods {
		needed = append(needed, podconfig.CopiesOf(pod)...)
	}
	copies := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}}
	err := k.Metadata.List(
		ctx,
		copies,
		client.InNamespace(k.Rollout.Namespace),
		client.MatchingLabels{refit.OwnerLabel: string(k.Rollout.UID)},
	)
	for _, copied := range copies.Items {
		if slices.Contains(needed, copied.Name) {
			err = errors.Join(err, k.adopt(ctx, &copied))
			continue
		}
		unused := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: copied.Namespace, Name: copied.Name}}
		err = errors.Join(err, client.IgnoreNotFound(k.Writer.Delete(ctx, unused, client.Preconditions{UID: &copied.UID})))
	}
	if err != nil {
		return fmt.Errorf("pruning the copies of ConfigMaps: %w", err)
	}
	return nil
}

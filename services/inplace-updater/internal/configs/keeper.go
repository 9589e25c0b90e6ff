package configs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/telemetry"
	"refit.dev/shared/workload"
)

// maxNamePrefix leaves room for the suffix within the 253 characters of a name.
const maxNamePrefix = 230

// Keeper keeps the records and the copies of one rollout.
type Keeper struct {
	*Digests
	Writer   client.Writer
	Rollout  *refit.InPlaceRollout
	Workload workload.Workload
}

// Stable describes the stable revision as one pass finds it.
type Stable struct {
	Name     string
	Template *corev1.PodTemplateSpec
	// Changing is set while the workload has another template, and AtRest while it is not held.
	Changing, AtRest bool
	Readers          []Reader
}

// State is what a pass stores in status, and what it has seen.
type State struct {
	Stable, Previous *refit.Configs
	// Digests holds the present digest of each ConfigMap in those records.
	Digests map[string]string
	// ChangedSecrets names the Secrets that differ from the stable revision's. They are read only during a change.
	ChangedSecrets []string
	// WakeAt is when a record is next due to follow its ConfigMap, or zero.
	WakeAt time.Time
}

// Update brings the records up to date, and makes the copies that they name.
func (k Keeper) Update(ctx context.Context, stable Stable, now time.Time) (state State, err error) {
	status := k.Rollout.Status.DeepCopy()
	state = State{Stable: status.StableConfigs, Previous: status.PreviousConfigs, Digests: map[string]string{}}
	switch {
	case stable.Template == nil, revisionOf(state.Stable) == stable.Name:
	// An undo goes back to the data that the previous revision had.
	case revisionOf(state.Previous) == stable.Name && stable.Changing:
		state.Stable, state.Previous = state.Previous, nil
	default:
		recorded, err := k.record(ctx, stable, status)
		if err != nil {
			return state, err
		}
		state.Stable, state.Previous = recorded, state.Stable
	}
	for _, configs := range []*refit.Configs{state.Stable, state.Previous} {
		for _, record := range ptr.Deref(configs, refit.Configs{}).ConfigMaps {
			if state.Digests[record.Name], err = k.ConfigMap(ctx, k.key(record.Name)); err != nil {
				return state, err
			}
		}
	}
	switch {
	case stable.Template == nil:
	case stable.Changing:
		state.ChangedSecrets, err = k.changedSecrets(ctx, state.Stable)
	case stable.AtRest:
		state.WakeAt, err = k.follow(ctx, stable, state, now)
	}
	return state, err
}

func revisionOf(configs *refit.Configs) string { return ptr.Deref(configs, refit.Configs{}).Revision }

func (k Keeper) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: k.Rollout.Namespace, Name: name}
}

// record describes the configs of a revision that has just become stable.
func (k Keeper) record(ctx context.Context, stable Stable, status *refit.InPlaceRolloutStatus) (*refit.Configs, error) {
	configs, references := &refit.Configs{Revision: stable.Name}, podconfig.ReferencesIn(&stable.Template.Spec)
	run := status.Run
	promoted := run != nil && run.Revision == stable.Name && !run.Withdrawn && run.Ended() &&
		run.Verdict.Action == refit.ActionPromote
	earlier := ptr.Deref(status.StableConfigs, refit.Configs{}).ConfigMaps
	for _, name := range podconfig.Names(references.ConfigMaps) {
		record, err := k.copy(ctx, name, references.ConfigMaps)
		if err != nil {
			return nil, err
		}
		// Only a Gate can pass data that a Gate has not passed before. A return to an older template does not.
		withdrawn := func(old refit.ConfigMapRecord) bool { return old.Name == name && old.WithdrawnDigest == record.Digest }
		if i := slices.IndexFunc(earlier, withdrawn); i >= 0 && !promoted && k.Rollout.Spec.GateRef != nil {
			record = earlier[i]
		}
		configs.ConfigMaps = append(configs.ConfigMaps, record)
	}
	for _, name := range podconfig.Names(references.Secrets) {
		digest, err := k.secret(ctx, k.key(name))
		if err != nil {
			return nil, err
		}
		configs.Secrets = append(configs.Secrets, refit.SecretRecord{Name: name, Digest: digest})
	}
	return configs, nil
}

func (k Keeper) follow(ctx context.Context, stable Stable, state State, now time.Time) (wakeAt time.Time, err error) {
	references := podconfig.ReferencesIn(&stable.Template.Spec).ConfigMaps
	for i, record := range state.Stable.ConfigMaps {
		live := slices.ContainsFunc(
			references,
			func(reference podconfig.Reference) bool { return *reference.Name == record.Name && reference.Live },
		)
		next, due := Follow(record, Observed{Digest: state.Digests[record.Name], Live: live}, stable.Readers, now)
		if next.Digest != record.Digest {
			if next, err = k.copy(ctx, record.Name, references); err != nil {
				return wakeAt, err
			}
		}
		state.Stable.ConfigMaps[i] = next
		if !due.IsZero() && (wakeAt.IsZero() || due.Before(wakeAt)) {
			wakeAt = due
		}
	}
	return wakeAt, nil
}

// copy copies a ConfigMap as it is now. A missing one that every reference allows for gets an empty copy.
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
	switch err := k.Writer.Create(ctx, copied); {
	// A quota or a policy must not stop every rollout. Status tells of the missing copy when it is needed.
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		telemetry.Log(ctx).
			Info("The API server refused the copy of a ConfigMap", "configMap", name, "reason", apierrors.ReasonForError(err))
	case client.IgnoreAlreadyExists(err) != nil:
		return record, fmt.Errorf("copying ConfigMap %s: %w", name, err)
	default:
		record.Copy = copied.Name
	}
	return record, nil
}

// owners make a copy last as long as either needs it: the rollout's record, or the workload's pods.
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

// adopt gives a copy to a workload that was deleted as an orphan and created again. Otherwise the copy would be
// deleted with the rollout, and the containers that read it could not restart.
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

func (k Keeper) changedSecrets(ctx context.Context, configs *refit.Configs) (names []string, err error) {
	for _, record := range configs.Secrets {
		digest, err := k.RecentSecret(ctx, k.key(record.Name))
		if err != nil {
			return nil, err
		}
		if digest != record.Digest {
			names = append(names, record.Name)
		}
	}
	return names, nil
}

// Prune deletes the copies that none of the records names, and that no pod reads. It keeps the others' owners current.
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

package configs

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/workload"
)

// Keeper maintains one rollout's records of ConfigMaps and Secrets, and the copies of the ConfigMaps.
type Keeper struct {
	*Digests
	Writer   client.Writer
	Rollout  *refit.InPlaceRollout
	Workload workload.Workload
}

// Stable describes the stable revision at one reconcile.
type Stable struct {
	Name     string
	Template *corev1.PodTemplateSpec
	// Changing is set while the workload's template differs from the stable revision's.
	Changing bool
	// AtRest is set while the workload is not held.
	AtRest  bool
	Readers []Reader
}

// State is the result of Update.
type State struct {
	// Stable and Previous are the records to store in the rollout's status.
	Stable, Previous *refit.Configs
	// Digests has the present digest of each ConfigMap in those records.
	Digests map[string]string
	// ChangedSecrets names the Secrets that differ from the stable revision's. They are read only during a change.
	ChangedSecrets []string
	// WakeAt is when to call Update again even if nothing changes, or zero.
	WakeAt time.Time
}

// Update brings the records up to date, and makes the copies that they name.
func (k Keeper) Update(ctx context.Context, stable Stable, now time.Time) (State, error) {
	state, err := k.recordsFor(ctx, stable)
	if err != nil {
		return state, err
	}
	for _, configs := range []*refit.Configs{state.Stable, state.Previous} {
		for _, record := range ptr.Deref(configs, refit.Configs{}).ConfigMaps {
			digest, err := k.ConfigMap(ctx, k.key(record.Name))
			if err != nil {
				return state, err
			}
			state.Digests[record.Name] = digest
		}
	}
	if stable.Template == nil {
		return state, nil
	}
	if stable.Changing {
		state.ChangedSecrets, err = k.changedSecrets(ctx, state.Stable)
	} else if stable.AtRest {
		state.WakeAt, err = k.follow(ctx, stable, state, now)
	}
	return state, err
}

// recordsFor returns the stored records, with new ones if another revision has become stable.
func (k Keeper) recordsFor(ctx context.Context, stable Stable) (State, error) {
	status := k.Rollout.Status.DeepCopy()
	state := State{Stable: status.StableConfigs, Previous: status.PreviousConfigs, Digests: map[string]string{}}
	if stable.Template == nil || revisionOf(state.Stable) == stable.Name {
		return state, nil
	}
	// After an undo the previous revision is stable again, with the data that it had then.
	if revisionOf(state.Previous) == stable.Name && stable.Changing {
		state.Stable, state.Previous = state.Previous, nil
		return state, nil
	}
	recorded, err := k.record(ctx, stable, status)
	if err != nil {
		return state, err
	}
	state.Stable, state.Previous = recorded, state.Stable
	return state, nil
}

func revisionOf(configs *refit.Configs) string { return ptr.Deref(configs, refit.Configs{}).Revision }

func (k Keeper) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: k.Rollout.Namespace, Name: name}
}

// record copies the ConfigMaps of a revision that has just become stable, and records their digests and its Secrets'.
func (k Keeper) record(ctx context.Context, stable Stable, status *refit.InPlaceRolloutStatus) (*refit.Configs, error) {
	configs := &refit.Configs{Revision: stable.Name}
	references := podconfig.ReferencesIn(&stable.Template.Spec)
	run := status.Run
	promoted := run != nil && run.Revision == stable.Name && !run.Withdrawn && run.Ended() &&
		run.Verdict.Action == refit.ActionPromote
	earlier := ptr.Deref(status.StableConfigs, refit.Configs{}).ConfigMaps
	for _, name := range podconfig.Names(references.ConfigMaps) {
		record, err := k.copy(ctx, name, references.ConfigMaps)
		if err != nil {
			return nil, err
		}
		// Data that came with a rejected or reverted change becomes stable only if a Gate promotes it. Returning to an
		// older template is not enough, so the earlier record is kept then.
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

// follow updates the stable revision's records for ConfigMaps that changed with no new template. See Follow.
func (k Keeper) follow(ctx context.Context, stable Stable, state State, now time.Time) (wakeAt time.Time, err error) {
	references := podconfig.ReferencesIn(&stable.Template.Spec).ConfigMaps
	for i, record := range state.Stable.ConfigMaps {
		live := slices.ContainsFunc(
			references,
			func(reference podconfig.Reference) bool { return *reference.Name == record.Name && reference.Live },
		)
		next, due := Follow(record, Observed{Digest: state.Digests[record.Name], Live: live}, stable.Readers, now)
		if next.Digest != record.Digest {
			next, err = k.copy(ctx, record.Name, references)
			if err != nil {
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

package update

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/inplace-updater/internal/configs"
	"refit.dev/services/inplace-updater/internal/inplacecheck"
	"refit.dev/services/inplace-updater/internal/podchange"
	"refit.dev/services/inplace-updater/internal/statefuldaemon"
	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/revision"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups="",resources=services,verbs=list;watch

// gather completes a surveyed workload into a snapshot.
func (c *controller) gather(
	ctx context.Context,
	r *refit.InPlaceRollout,
	state target.State,
	history *revision.History,
) (s snapshot, err error) {
	s = snapshot{rollout: r, ref: c.driver.Reference(r), workload: state, now: c.clock.Now()}
	if err := s.nameRevisions(ctx, history); err != nil {
		return s, err
	}
	if stable := s.template(s.stable()); stable != nil && hold.Held(state) && statefuldaemon.MovesNodes(state, stable) {
		nodes, err := c.nodes(ctx)
		if err != nil {
			return s, err
		}
		s.workload = statefuldaemon.OnNodes(state, stable, nodes)
	}
	if s.configs, err = c.keeper(s).Update(ctx, s.stableForConfigs(), s.now); err != nil {
		return s, err
	}
	if !hold.Held(state) {
		return s, nil
	}
	if s.services, err = c.serviceSelectors(ctx, r.Namespace); err != nil {
		return s, err
	}
	s.clusterObstacles, err = c.findClusterObstacles(ctx, s)
	return s, err
}

// nameRevisions names the revisions that the workload and its pods have, and stores those that are new.
func (s *snapshot) nameRevisions(ctx context.Context, history *revision.History) (failure error) {
	state := s.workload
	names := map[*corev1.PodTemplateSpec]string{nil: ""}
	record := func(template *corev1.PodTemplateSpec) string {
		if _, known := names[template]; !known && failure == nil {
			names[template], failure = history.Record(
				ctx,
				revisionPrefix(state.Workload),
				workload.RevisionContent{Template: template},
				nil,
			)
		}
		return names[template]
	}
	if s.rollout.Status.StableRevision == "" {
		s.previous = record(state.PreviousTemplate)
	}
	s.base, s.desired = record(state.Base), record(state.Template)
	for _, pod := range state.Pods {
		// A pod has a revision of its own once it has been updated in place. The history lacks that revision
		// if its InPlaceRollout was deleted and made again. Only during a hold can the pod then differ from its owner.
		name := pod.Annotations[refit.RevisionAnnotation]
		trusted := history.Data(name) != nil || podchange.Interrupted(name) ||
			(name != "" && state.Kind == workload.Deployment && hold.Held(state) && s.rollout.Status.StableRevision == "")
		if !trusted {
			name = cmp.Or(record(pod.Template), name, unknownRevision)
		}
		s.revisions = append(s.revisions, name)
	}
	decoded := map[string]*corev1.PodTemplateSpec{}
	s.template = func(name string) *corev1.PodTemplateSpec {
		if _, known := decoded[name]; !known {
			decoded[name] = workload.DecodeRevision(history.Data(name))
		}
		return decoded[name]
	}
	return failure
}

// unknownRevision is that of a pod whose template no history has.
const unknownRevision = "unknown"

// revisionPrefix keeps apart the revisions of workloads that share a name and a template, and keeps
// ours apart from those of a set's own controller.
func revisionPrefix(w workload.Workload) string {
	switch w.Kind {
	case workload.StatefulSet:
		return w.GetName() + "-sts"
	case workload.DaemonSet:
		return w.GetName() + "-ds"
	default:
		return w.GetName()
	}
}

func (c *controller) keeper(s snapshot) configs.Keeper {
	return configs.Keeper{Digests: c.digests, Writer: c.client, Rollout: s.rollout, Workload: s.workload.Workload}
}

func (s snapshot) stableForConfigs() configs.Stable {
	stable := configs.Stable{
		Name:     s.stable(),
		Template: s.template(s.stable()),
		Changing: s.stable() != s.desired,
		AtRest:   !hold.Held(s.workload),
	}
	for i, pod := range s.workload.Pods {
		if s.revisions[i] == stable.Name && podupdate.Available(pod.Pod, nil) && len(podconfig.CopiesOf(pod.Pod)) == 0 {
			stable.Readers = append(
				stable.Readers,
				configs.Reader{CreatedAt: pod.CreationTimestamp.Time, ReadySince: podhealth.ReadySince(pod.Pod)},
			)
		}
	}
	return stable
}

func (c *controller) serviceSelectors(ctx context.Context, namespace string) (selectors []labels.Selector, err error) {
	var services corev1.ServiceList
	if err := c.client.List(ctx, &services, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing Services: %w", err)
	}
	for i := range services.Items {
		if selector := services.Items[i].Spec.Selector; len(selector) > 0 {
			selectors = append(selectors, labels.SelectorFromValidatedSet(selector))
		}
	}
	return selectors, nil
}

// findClusterObstacles finds out which of the moves that this pass may plan the cluster could not make in place.
func (c *controller) findClusterObstacles(ctx context.Context, s snapshot) (map[transition]string, error) {
	record, _ := hold.Of(s.workload)
	destinations := []string{s.stable(), s.desired}
	if request := s.pendingUndo(); request.Accepted() {
		destinations = append(destinations, request.To)
	}
	obstacles := map[transition]string{}
	for _, from := range slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(s.revisions), s.stable())))) {
		for _, to := range destinations {
			diff, known := s.diff(transition{from, to})
			if from == to || !known || !diff.InPlace() || s.rollout.Spec.Policy == refit.Replace {
				continue
			}
			obstacle, err := c.checker.Obstacle(ctx, inplacecheck.Change{
				ID:       inplacecheck.ChangeID{Workload: s.workload.GetUID(), Hold: record.After, From: from, To: to},
				Workload: s.workload.Workload, From: s.template(from), To: s.template(to), Diff: diff,
			})
			if err != nil {
				return nil, err
			}
			obstacles[transition{from, to}] = obstacle
		}
	}
	return obstacles, nil
}

package update

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/inplace-updater/internal/configs"
	"refit.dev/services/inplace-updater/internal/inplacecheck"
	"refit.dev/services/inplace-updater/internal/podchange"
	"refit.dev/services/inplace-updater/internal/statefuldaemon"
	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/audit"
	"refit.dev/shared/budget"
	"refit.dev/shared/hold"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/revision"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups="",resources=services,verbs=list;watch

// gather adds to a workload's state the revisions, configs, Services and budgets that make a snapshot.
func (c *controller) gather(
	ctx context.Context,
	r *refit.InPlaceRollout,
	state target.State,
	history *revision.History,
) (s snapshot, err error) {
	s = snapshot{rollout: r, ref: c.driver.Reference(r), workload: state, now: c.clock.Now()}
	s.defaultMinUptime = c.minUptime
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
	s.configs, err = c.keeper(s).Update(ctx, s.stableForConfigs(), s.now)
	if err != nil {
		return s, err
	}
	if !hold.Held(state) {
		return s, nil
	}
	s.services, err = c.serviceSelectors(ctx, r.Namespace)
	if err != nil {
		return s, err
	}
	var budgets policyv1.PodDisruptionBudgetList
	if err := c.client.List(ctx, &budgets, client.InNamespace(r.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return s, fmt.Errorf("listing PodDisruptionBudgets: %w", err)
	}
	s.budgets = budget.NewIndex(budgets.Items)
	readers := budget.Readers{Pods: c.client, DaemonSets: c.client}
	if err := budget.CountDaemonSetPods(ctx, readers, s.budgets.Failing(), s.now); err != nil {
		return s, err
	}
	s.clusterObstacles, err = c.findClusterObstacles(ctx, s)
	return s, err
}

// nameRevisions finds the revision of the workload's template and of each pod. It stores a ControllerRevision for each
// template that has none yet.
func (s *snapshot) nameRevisions(ctx context.Context, history *revision.History) (failure error) {
	state := s.workload
	names := map[*corev1.PodTemplateSpec]string{nil: ""}
	record := func(template *corev1.PodTemplateSpec, changes ...refit.AuditEntry) string {
		if _, known := names[template]; !known && failure == nil {
			names[template], failure = history.Record(
				ctx,
				revisionPrefix(state.Workload),
				workload.RevisionContent{Template: template},
				nil,
				changes...,
			)
		}
		return names[template]
	}
	if s.rollout.Status.StableRevision == "" {
		s.previous = record(state.PreviousTemplate)
	}
	s.base = record(state.Base)
	s.desired = record(state.Template, audit.Read(state.GetAnnotations())...)
	newRolloutOnHeldDeployment := s.rollout.Status.StableRevision == "" &&
		state.Kind == workload.Deployment && hold.Held(state)
	for _, pod := range state.Pods {
		// A pod that was updated in place names its revision in an annotation. The history lacks that revision if the
		// InPlaceRollout was deleted and created again. The pod then runs its owner's template, unless a hold
		// interrupted the earlier rollout's update.
		name := pod.Annotations[refit.RevisionAnnotation]
		trusted := history.Data(name) != nil || podchange.Interrupted(name) || (name != "" && newRolloutOnHeldDeployment)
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

// unknownRevision is the revision of a pod whose template is in no history.
const unknownRevision = "unknown"

// revisionPrefix starts the names of a rollout's ControllerRevisions. It keeps them apart from those of a workload of
// another kind with the same name, and from those that the StatefulSet and DaemonSet controllers create.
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

// findClusterObstacles asks, for each transition that this reconcile could plan, whether the cluster can make it in
// place. See package inplacecheck.
func (c *controller) findClusterObstacles(ctx context.Context, s snapshot) (map[transition]string, error) {
	record, _ := hold.Of(s.workload)
	destinations := []string{s.stable(), s.desired}
	if request := s.pendingUndo(); request.Accepted() {
		destinations = append(destinations, request.To)
	}
	obstacles := map[transition]string{}
	origins := sets.New(s.revisions...).Insert(s.stable())
	for _, from := range sets.List(origins) {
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

package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/kubectl-refit/internal/rollouts"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/budget"
	"refit.dev/shared/hold"
	"refit.dev/shared/podcount"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/templatediff"
	"refit.dev/shared/workload"
)

func typed(object *unstructured.Unstructured) (workload.Workload, error) {
	into := workload.New(object.GetKind())
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into)
	return workload.Of(into), err
}

func (p *planner) workload(ctx context.Context, live, wanted *unstructured.Unstructured) error {
	if live == nil {
		p.note("It is new, and has no pods yet.")
		return nil
	}
	before, beforeErr := typed(live)
	after, afterErr := typed(wanted)
	ref := refit.TargetReference{Kind: before.Kind, Name: before.GetName()}
	rollout, err := workload.RolloutOf(ctx, p.Client, live.GetNamespace(), ref)
	canary, canaryErr := p.canaryOf(ctx, before)
	if err = cmp.Or(beforeErr, afterErr, err, canaryErr); err != nil {
		return err
	}
	spec := ptr.Deref(rollout, refit.InPlaceRollout{}).Spec
	delete(before.Template.Spec.NodeSelector, flagger.ParkingLabel)
	diff, err := templatediff.Between(before.Template, after.Template, templatediff.RulesOf(&spec))
	if err != nil {
		return err
	}
	if canary != "" && !diff.Empty() {
		p.note("Canary " + canary + " would try it on new pods, and then update the primary.")
		return nil
	}
	kept, keptErr := p.keptTemplates(ctx, before, rollout)
	pods, err := p.pods(ctx, live.GetNamespace(), before.Selector)
	if err = cmp.Or(err, keptErr); err != nil {
		return err
	}
	change := workloadChange{to: after, rollout: rollout, diff: diff, kept: kept, budgets: p.budgets}
	for _, pod := range slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !workload.Owns(ref, pod) }) {
		effect, why := change.of(pod)
		p.add(pod, effect, why)
	}
	p.plan.Notes = append(p.plan.Notes, change.notes()...)
	return nil
}

// keptTemplates returns the revisions of a held workload, whose pods need not have its template.
func (p *planner) keptTemplates(
	ctx context.Context,
	w workload.Workload,
	rollout *refit.InPlaceRollout,
) (map[string]*corev1.PodTemplateSpec, error) {
	kept := map[string]*corev1.PodTemplateSpec{}
	if _, held := hold.Of(w); !held || rollout == nil {
		return kept, nil
	}
	stored, err := p.Stored(ctx, rollout)
	for i := range stored {
		kept[stored[i].Name] = rollouts.TemplateIn(&stored[i])
	}
	return kept, err
}

type workloadChange struct {
	to      workload.Workload
	rollout *refit.InPlaceRollout
	// diff is from the workload's present template.
	diff    templatediff.Diff
	kept    map[string]*corev1.PodTemplateSpec
	budgets budget.Index
}

func (c workloadChange) of(pod *corev1.Pod) (Effect, string) {
	switch {
	case c.diff.Empty():
		return Unchanged, ""
	case c.rollout == nil:
		return NeedsRecreation, "no InPlaceRollout manages it"
	}
	diff := c.from(cmp.Or(pod.Annotations[refit.RevisionAnnotation], c.rollout.Status.StableRevision))
	strategy := ptr.Deref(c.rollout.Spec.InPlaceUpdateStrategy, refit.InPlaceUpdateStrategy{})
	drains := ptr.Deref(strategy.GracePeriodSeconds, 0) > 0
	obstacle := c.to.Obstacle(diff, c.rollout)
	// A change to the only replica that restarts nothing is not subject to budgets.
	if c.to.Replicas != 1 || diff.Restarts {
		obstacle = cmp.Or(obstacle, c.to.BudgetObstacle(c.budgets.Covering(pod), c.rollout))
	}
	switch {
	case diff.Empty():
		return Unchanged, "it runs that template already"
	case obstacle != "":
		return NeedsRecreation, obstacle
	case drains && len(diff.Images) > 0 && !podupdate.HasReadinessGate(pod):
		return NeedsRecreation, "it lacks the readiness gate that a grace period needs"
	default:
		return InPlace, describe(diff)
	}
}

// from returns the difference between a stored revision and the new template.
func (c workloadChange) from(revision string) templatediff.Diff {
	if template := c.kept[revision]; template != nil {
		if diff, err := templatediff.Between(template, c.to.Template, templatediff.RulesOf(&c.rollout.Spec)); err == nil {
			return diff
		}
	}
	return c.diff
}

func (c workloadChange) notes() (notes []string) {
	if c.rollout == nil || c.diff.Empty() {
		return nil
	}
	spec, diff := c.rollout.Spec, c.from(c.rollout.Status.StableRevision)
	if diff.Empty() {
		return nil
	}
	if spec.GateRef != nil {
		notes = append(notes, "Gate "+spec.GateRef.Name+" would judge it.")
	}
	own := c.to.Strategy
	paused := spec.Paused || own.Paused || c.rollout.Annotations[refit.PausedAnnotation] == "true"
	partitioned := podcount.Partition(spec.Partition, c.to.Replicas) > 0 || own.Partition > 0
	if paused || partitioned {
		const note = "It or its InPlaceRollout is paused or has a partition, which may keep it from some of these pods."
		notes = append(notes, note)
	}
	return notes
}

func (p *planner) canaryOf(ctx context.Context, target workload.Workload) (string, error) {
	var canaries flagger.CanaryList
	err := p.Client.List(ctx, &canaries, client.InNamespace(target.GetNamespace()))
	if err != nil && !meta.IsNoMatchError(err) {
		return "", err
	}
	for _, canary := range canaries.Items {
		if canary.Spec.TargetRef.Kind == target.Kind && canary.Spec.TargetRef.Name == target.GetName() {
			return canary.Name, nil
		}
	}
	return "", nil
}

// pods lists the active pods. It reads a page at a time, because a SidecarSet may select every pod of the cluster.
func (p *planner) pods(
	ctx context.Context,
	namespace string,
	selector *metav1.LabelSelector,
) (all []*corev1.Pod, err error) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	for next := ""; err == nil; {
		var page corev1.PodList
		err = p.Client.List(
			ctx,
			&page,
			client.InNamespace(namespace),
			client.MatchingLabelsSelector{Selector: parsed},
			client.Limit(500),
			client.Continue(next),
		)
		for i := range page.Items {
			if podhealth.Active(&page.Items[i]) {
				all = append(all, &page.Items[i])
			}
		}
		if next = page.Continue; next == "" {
			break
		}
	}
	return all, err
}

func describe(diff templatediff.Diff) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(diff.Images)) {
		parts = append(parts, name+" restarts on "+diff.Images[name])
	}
	for _, name := range diff.Resized {
		parts = append(parts, name+" is resized")
	}
	for _, key := range diff.Keys {
		parts = append(parts, key.String()+" changes")
	}
	return cmp.Or(strings.Join(parts, ", "), "its metadata changes")
}

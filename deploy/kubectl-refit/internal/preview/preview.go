// Package preview says what applying a manifest would do to running pods. It changes nothing.
package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/kubectl-refit/internal/rollouts"
	"refit.dev/shared/budget"
	"refit.dev/shared/workload"
)

// Effect is what would happen to a pod.
type Effect string

// The effects.
const (
	Unchanged       Effect = "Unchanged"
	InPlace         Effect = "InPlace"
	NeedsRecreation Effect = "NeedsRecreation"
)

// Plan is the preview of one object.
type Plan struct {
	Object string `json:"object"`
	// Refusal is the API server's error, if it would not accept the object.
	Refusal string   `json:"refusal,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Groups  []Group  `json:"groups,omitempty"`
	Budgets []Budget `json:"budgets,omitempty"`
}

// Group is the pods with one effect for one cause.
type Group struct {
	Effect Effect   `json:"effect"`
	Why    string   `json:"why,omitempty"`
	Pods   []string `json:"pods"`
}

// Budget is a PodDisruptionBudget that covers a pod which would change.
type Budget struct {
	Name    string `json:"name"`
	Allowed int    `json:"allowed"`
	// RequiresEveryPod is set if it would allow no disruption even with every pod healthy.
	RequiresEveryPod bool `json:"requiresEveryPod,omitempty"`
	// BrokenBy says why Kubernetes cannot count its pods, if that keeps it from allowing any disruption.
	BrokenBy string `json:"brokenBy,omitempty"`
}

type planner struct {
	rollouts.Cluster
	plan    Plan
	budgets budget.Index
	now     time.Time
}

// All previews each object of a manifest.
func All(
	ctx context.Context,
	cluster rollouts.Cluster,
	objects []*unstructured.Unstructured,
	now time.Time,
) ([]Plan, error) {
	plans := make([]Plan, len(objects))
	defined := kindsDefinedBy(objects)
	for i, object := range objects {
		p := &planner{Cluster: cluster, plan: Plan{Object: object.GetKind() + " " + object.GetName()}, now: now}
		if slices.Contains(defined, object.GroupVersionKind().GroupKind()) && !isRefitKind(object.GroupVersionKind()) {
			p.note("Its CRD is in the same manifest, so it was not looked at.")
		} else if err := p.preview(ctx, object); err != nil {
			return nil, fmt.Errorf("%s: %w", p.plan.Object, err)
		}
		plans[i] = p.plan
	}
	return plans, nil
}

func (p *planner) preview(ctx context.Context, wanted *unstructured.Unstructured) error {
	kind := wanted.GroupVersionKind()
	refusal, err := p.refuseKind(kind)
	p.plan.Refusal = refusal
	if err != nil || refusal != "" {
		return err
	}
	isSet := kind.Group == "apps.kruise.io" && kind.Kind == "SidecarSet"
	isWorkload := kind.Group == "apps" && workload.New(kind.Kind) != nil
	if !isWorkload && !isRefitKind(kind) {
		p.note("It is neither a workload nor one of Refit's kinds, and was not looked at.")
		return nil
	}
	wanted.SetNamespace(cmp.Or(wanted.GetNamespace(), p.Namespace))
	if isSet {
		wanted.SetNamespace("")
	}
	live, err := p.dryRun(ctx, wanted)
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) {
		p.plan.Refusal = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	if isSet || isWorkload {
		return p.previewPods(ctx, live, wanted)
	}
	p.plan.Refusal = refuseGate(wanted)
	if p.plan.Refusal == "" {
		p.note("No fault was found in it. Its effect on pods is not previewed.")
	}
	return nil
}

// previewPods says what a SidecarSet or a workload would do to running pods.
func (p *planner) previewPods(ctx context.Context, live, wanted *unstructured.Unstructured) error {
	var err error
	if p.budgets, err = p.Budgets(ctx, wanted.GetNamespace(), p.now); err != nil {
		return err
	}
	if wanted.GetKind() == rollouts.SidecarSet {
		return p.sidecarSet(ctx, wanted)
	}
	return p.workload(ctx, live, wanted)
}

// dryRun writes wanted as a dry run, which fills in its defaults and passes it through admission. It returns the object
// as it exists now, or nil.
func (p *planner) dryRun(ctx context.Context, wanted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, strict := &unstructured.Unstructured{}, client.FieldValidation("Strict")
	live.SetGroupVersionKind(wanted.GroupVersionKind())
	if err := p.Get(ctx, client.ObjectKeyFromObject(wanted), live); apierrors.IsNotFound(err) {
		// A manifest that was saved from a cluster has a resourceVersion, which kubectl apply drops too.
		wanted.SetResourceVersion("")
		err := p.Create(ctx, wanted, client.DryRunAll, strict)
		if apierrors.IsNotFound(err) {
			p.note("Namespace " + wanted.GetNamespace() + " does not exist yet, so the cluster has not checked it.")
			return nil, nil
		}
		return nil, err
	} else if err != nil {
		return nil, err
	}
	wanted.SetLabels(labels.Merge(live.GetLabels(), wanted.GetLabels()))
	wanted.SetAnnotations(labels.Merge(live.GetAnnotations(), wanted.GetAnnotations()))
	wanted.SetFinalizers(live.GetFinalizers())
	// An autoscaler and kubectl rollout restart set these. Applying a manifest that lacks them leaves them as they are.
	replicas := []string{"spec", "replicas"}
	restartedAt := []string{"spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"}
	for _, path := range [][]string{replicas, restartedAt} {
		_, given, _ := unstructured.NestedFieldNoCopy(wanted.Object, path...)
		if value, found, _ := unstructured.NestedFieldNoCopy(live.Object, path...); found && !given {
			// It fails only on a manifest of the wrong shape, which the API server then describes.
			_ = unstructured.SetNestedField(wanted.Object, value, path...)
		}
	}
	// An update of a custom resource needs its current resourceVersion, which changes with every write of its status.
	return live, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := p.Get(ctx, client.ObjectKeyFromObject(wanted), live); err != nil {
			return err
		}
		wanted.SetResourceVersion(live.GetResourceVersion())
		return p.Update(ctx, wanted, client.DryRunAll, strict)
	})
}

func (p *planner) note(text string) { p.plan.Notes = append(p.plan.Notes, text) }

func (p *planner) add(pod *corev1.Pod, effect Effect, why string) {
	plan := &p.plan
	i := slices.IndexFunc(plan.Groups, func(group Group) bool { return group.Effect == effect && group.Why == why })
	if i < 0 {
		i = len(plan.Groups)
		plan.Groups = append(plan.Groups, Group{Effect: effect, Why: why})
	}
	plan.Groups[i].Pods = append(plan.Groups[i].Pods, pod.Namespace+"/"+pod.Name)
	for _, covering := range p.budgets.Covering(pod) {
		applies := Budget{
			Name:             covering.Name(),
			Allowed:          covering.Allowed(),
			RequiresEveryPod: covering.RequiresEveryPod(),
			BrokenBy:         covering.BrokenBy(),
		}
		if effect != Unchanged && !slices.Contains(plan.Budgets, applies) {
			plan.Budgets = append(plan.Budgets, applies)
		}
	}
}

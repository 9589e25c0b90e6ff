// Package preview says what applying a manifest would do to running pods. It changes nothing.
package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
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
}

type planner struct {
	rollouts.Cluster
	plan    Plan
	budgets budget.Index
}

// Of previews one object of a manifest.
func Of(ctx context.Context, cluster rollouts.Cluster, wanted *unstructured.Unstructured) (Plan, error) {
	p := &planner{Cluster: cluster, plan: Plan{Object: wanted.GetKind() + " " + wanted.GetName()}}
	kind := wanted.GroupVersionKind()
	isSet := kind.Group == "apps.kruise.io" && kind.Kind == "SidecarSet"
	isWorkload := kind.Group == "apps" && workload.New(kind.Kind) != nil
	if !isSet && !isWorkload {
		p.note("It is no SidecarSet, Deployment, StatefulSet or DaemonSet, and was not looked at.")
		return p.plan, nil
	}
	wanted.SetNamespace(cmp.Or(wanted.GetNamespace(), cluster.Namespace))
	if isSet {
		wanted.SetNamespace("")
	}
	live, err := p.dryRun(ctx, wanted)
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) {
		p.plan.Refusal = err.Error()
		return p.plan, nil
	}
	var budgets policyv1.PodDisruptionBudgetList
	if err = cmp.Or(err, p.Client.List(ctx, &budgets, client.InNamespace(wanted.GetNamespace()))); err != nil {
		return Plan{}, fmt.Errorf("%s: %w", p.plan.Object, err)
	}
	p.budgets = budget.NewIndex(budgets.Items)
	if isSet {
		err = p.sidecarSet(ctx, wanted)
	} else {
		err = p.workload(ctx, live, wanted)
	}
	return p.plan, err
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
		applies := Budget{Name: covering.Name(), Allowed: covering.Allowed()}
		if effect != Unchanged && !slices.Contains(plan.Budgets, applies) {
			plan.Budgets = append(plan.Budgets, applies)
		}
	}
}

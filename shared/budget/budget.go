// Package budget makes in-place updates count against PodDisruptionBudgets.
//
// The API server checks budgets for evictions only, and a short restart hardly shows in one. So an
// update reserves its pod as the eviction API does, with an entry in the budget's disruptedPods.
// That binds every Refit service and node drains alike. The budget's controller lets an entry lapse
// after two minutes, by when a restarted pod's own readiness tells the truth.
package budget

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/patches"
)

// maxEntries leaves room below the 2,000 entries at which the eviction API refuses everyone.
const maxEntries = 1000

// Budget is a PodDisruptionBudget as it was when it was read.
type Budget struct {
	object   *policyv1.PodDisruptionBudget
	name     string
	selector labels.Selector
	// before holds the earlier times of the entries that Update has written, and nil for those that it added.
	before map[string]*metav1.Time
}

// Index holds budgets by namespace.
type Index map[string][]*Budget

// NewIndex indexes budgets, which it does not change.
func NewIndex(budgets []policyv1.PodDisruptionBudget) Index {
	index := Index{}
	for i := range budgets {
		// The API server has validated the selector; the budget's controller would skip a bad one too.
		if selector, err := metav1.LabelSelectorAsSelector(budgets[i].Spec.Selector); err == nil {
			index[budgets[i].Namespace] = append(index[budgets[i].Namespace], &Budget{
				object:   &budgets[i],
				name:     client.ObjectKeyFromObject(&budgets[i]).String(),
				selector: selector,
				before:   map[string]*metav1.Time{},
			})
		}
	}
	return index
}

// Covering returns the budgets that select pod.
func (index Index) Covering(pod *corev1.Pod) []*Budget {
	var covering []*Budget
	for _, budget := range index[pod.Namespace] {
		if budget.selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, budget)
		}
	}
	return covering
}

// Name is the budget's namespace and name.
func (b *Budget) Name() string { return b.name }

// Allowed is how many more pods may be taken down.
func (b *Budget) Allowed() int {
	status := b.object.Status
	if status.ObservedGeneration < b.object.Generation {
		return 0
	}
	return min(int(status.DisruptionsAllowed), b.EntriesLeft())
}

// EntriesLeft is how many more entries it may get.
func (b *Budget) EntriesLeft() int { return maxEntries - len(b.object.Status.DisruptedPods) }

// Met reports whether enough pods are healthy, with those that have entries counted as down.
func (b *Budget) Met() bool {
	status := b.object.Status
	return status.ObservedGeneration >= b.object.Generation && status.CurrentHealthy >= status.DesiredHealthy
}

// ReservedAt returns the time in the pod's entry, or nil if it has none.
func (b *Budget) ReservedAt(pod string) *metav1.Time {
	if at, found := b.object.Status.DisruptedPods[pod]; found {
		return &at
	}
	return nil
}

// Update adds or renews entries for the pods in reserve, and removes those in release. It fails with a conflict
// if anyone has written the budget since it was read.
func (b *Budget) Update(
	ctx context.Context,
	writer client.StatusClient,
	reserve, release []string,
	now time.Time,
) error {
	next := b.object.DeepCopy()
	if next.Status.DisruptedPods == nil {
		next.Status.DisruptedPods = map[string]metav1.Time{}
	}
	// Releasing gives nothing back: only the budget's controller knows whether the pod is healthy.
	for _, pod := range release {
		delete(next.Status.DisruptedPods, pod)
	}
	for _, pod := range reserve {
		if b.before[pod] = b.ReservedAt(pod); b.before[pod] == nil {
			// A pod that is down already gets its entry even if nothing is allowed.
			next.Status.DisruptionsAllowed = max(0, next.Status.DisruptionsAllowed-1)
		}
		next.Status.DisruptedPods[pod] = metav1.NewTime(now)
	}
	err := writer.Status().Patch(ctx, next, patches.IfUnchanged(b.object))
	if err != nil {
		return fmt.Errorf("updating PodDisruptionBudget %s: %w", b.Name(), err)
	}
	b.object = next
	return nil
}

// Abandon takes back what Update has just reserved, for pods that were not touched after all. An entry that it
// only renewed gets its old time back, so that it lapses when it would have. One that has been renewed since
// stays, as another rollout relies on it.
func (b *Budget) Abandon(ctx context.Context, writer client.StatusClient, pods []string) error {
	if len(pods) > 1 && b.restore(ctx, writer, pods) == nil {
		return nil
	}
	// One entry that has changed fails the whole patch.
	var failure error
	for _, pod := range pods {
		if err := b.restore(ctx, writer, []string{pod}); err != nil && !apierrors.IsInvalid(err) {
			failure = errors.Join(failure, fmt.Errorf("releasing pod %s from PodDisruptionBudget %s: %w", pod, b.Name(), err))
		}
	}
	return failure
}

func (b *Budget) restore(ctx context.Context, writer client.StatusClient, pods []string) error {
	type operation struct {
		Op    string       `json:"op"`
		Path  string       `json:"path"`
		Value *metav1.Time `json:"value,omitempty"`
	}
	var patch []operation
	for _, pod := range pods {
		path := "/status/disruptedPods/" + pod
		undo := operation{"replace", path, b.before[pod]}
		if undo.Value == nil {
			undo.Op = "remove"
		}
		patch = append(patch, operation{"test", path, b.ReservedAt(pod)}, undo)
	}
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return writer.Status().Patch(ctx, b.object.DeepCopy(), client.RawPatch(types.JSONPatchType, data))
}

// Package budget makes in-place updates count against PodDisruptionBudgets (PDBs).
//
// The API server checks PDBs only for evictions, and an in-place update is a patch. So before Refit restarts a pod's
// containers, it reserves the pod as the eviction API does: it adds the pod to the PDB's status.disruptedPods, and
// lowers disruptionsAllowed. Node drains and both of Refit's services then see the disruption. The disruption
// controller drops an entry after two minutes, and by then the pod's own readiness shows whether it is down.
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/registry/core/pod/storage/eviction.go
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
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/patches"
)

// maxEntries keeps status.disruptedPods well below 2,000 entries, beyond which the eviction API refuses every eviction.
const maxEntries = 1000

// Budget is a PodDisruptionBudget as it was when it was read.
type Budget struct {
	object   *policyv1.PodDisruptionBudget
	name     string
	selector labels.Selector
	// before has, for each entry that Update has written, the time that it had earlier, or nil if Update added it.
	before map[string]*metav1.Time
}

// Index has PDBs by namespace.
type Index map[string][]*Budget

// NewIndex indexes budgets, which it does not change.
func NewIndex(budgets []policyv1.PodDisruptionBudget) Index {
	index := Index{}
	for i := range budgets {
		// The API server has validated the selector. The disruption controller would skip an invalid one too.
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

// Allowed returns how many more pods may be taken down. Like the eviction API, it allows none while the PDB's status is
// older than its spec.
func (b *Budget) Allowed() int {
	status := b.object.Status
	if status.ObservedGeneration < b.object.Generation {
		return 0
	}
	return min(int(status.DisruptionsAllowed), b.EntriesLeft())
}

// EntriesLeft returns how many more pods Refit may add to status.disruptedPods.
func (b *Budget) EntriesLeft() int { return maxEntries - len(b.object.Status.DisruptedPods) }

// Met reports whether the PDB has as many healthy pods as it requires. Reserved pods do not count as healthy.
func (b *Budget) Met() bool {
	status := b.object.Status
	return status.ObservedGeneration >= b.object.Generation && status.CurrentHealthy >= status.DesiredHealthy
}

// RequiresAllOf reports whether the PDB requires as many pods as a workload has replicas. Unless it also covers other
// pods, it then allows a disruption only while there is an extra pod.
//
// That extra pod must not change the answer, or a rollout would remove it again and again.
func (b *Budget) RequiresAllOf(replicas int) bool {
	if b.hasFixedMinimum() {
		return b.object.Spec.MinAvailable.IntValue() == replicas
	}
	// Just after a scale-up, the status still has the old size.
	status := b.object.Status
	all := max(int(status.ExpectedPods), replicas)
	return status.ObservedGeneration >= b.object.Generation && int(status.DesiredHealthy) == all
}

// RequiresEveryPod reports whether the PDB would allow no disruption even if every pod that it covers were healthy.
func (b *Budget) RequiresEveryPod() bool {
	status := b.object.Status
	upToDate := status.ObservedGeneration >= b.object.Generation
	return upToDate && status.ExpectedPods > 0 && status.DesiredHealthy >= status.ExpectedPods
}

// Uncounted returns how many of a workload's replicas the PDB's status does not know of, as just after a scale-up or
// after the workload was created again. It then requires too few pods, and allows up to so many disruptions too many.
func (b *Budget) Uncounted(replicas int) int {
	if b.hasFixedMinimum() {
		return 0
	}
	return max(0, replicas-int(b.object.Status.ExpectedPods))
}

// hasFixedMinimum reports whether minAvailable is a number. status.expectedPods then counts the pods that exist, and
// otherwise their workloads' replicas.
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/disruption/disruption.go
func (b *Budget) hasFixedMinimum() bool {
	minimum := b.object.Spec.MinAvailable
	return minimum != nil && minimum.Type == intstr.Int
}

// ReservedAt returns the time of the pod's entry in status.disruptedPods, or nil if it has none.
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
	// Removing an entry does not raise disruptionsAllowed. Only the disruption controller knows whether the pod is
	// healthy again.
	for _, pod := range release {
		delete(next.Status.DisruptedPods, pod)
	}
	for _, pod := range reserve {
		b.before[pod] = b.ReservedAt(pod)
		if b.before[pod] == nil {
			// A pod that is already down is reserved even when no disruption is allowed, so stop at zero.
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

// Abandon cancels what Update has just reserved, for pods that were not patched after all. An entry that Update only
// renewed gets its old time back, so that it expires when it would have. An entry that another rollout has renewed
// since is left alone, since that rollout relies on it.
func (b *Budget) Abandon(ctx context.Context, writer client.StatusClient, pods []string) error {
	if len(pods) > 1 && b.restore(ctx, writer, pods) == nil {
		return nil
	}
	// A single changed entry fails the whole patch, so try each pod by itself.
	var failure error
	for _, pod := range pods {
		if err := b.restore(ctx, writer, []string{pod}); err != nil && !apierrors.IsInvalid(err) {
			failure = errors.Join(failure, fmt.Errorf("releasing pod %s from PodDisruptionBudget %s: %w", pod, b.Name(), err))
		}
	}
	return failure
}

// restore puts the pods' entries back as they were before Update. Each "test" operation fails the patch if someone else
// has written the entry since.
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

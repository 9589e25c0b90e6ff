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
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/patches"
)

// maxEntries keeps status.disruptedPods well below 2,000 entries, beyond which the eviction API refuses every eviction.
const maxEntries = 1000

// ReservationLifetime is how long the disruption controller keeps an entry in status.disruptedPods (its
// DeletionTimeout).
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/disruption/disruption.go
const ReservationLifetime = 2 * time.Minute

// Budget is a PodDisruptionBudget as it was when it was read.
type Budget struct {
	object *policyv1.PodDisruptionBudget
	// status is the object's own, or the one that CountDaemonSetPods has worked out. That one is never stored, since it
	// would make the eviction API allow evictions on counts that nothing keeps up to date.
	status   *policyv1.PodDisruptionBudgetStatus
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
				status:   &budgets[i].Status,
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
		if budget.Covers(pod) {
			covering = append(covering, budget)
		}
	}
	return covering
}

// Failing returns the budgets that have a SyncFailure.
func (index Index) Failing() []*Budget {
	var failing []*Budget
	for _, budgets := range index {
		for _, budget := range budgets {
			if budget.SyncFailure() != "" {
				failing = append(failing, budget)
			}
		}
	}
	return failing
}

// Covers reports whether the budget selects pod.
func (b *Budget) Covers(pod *corev1.Pod) bool {
	return pod.Namespace == b.object.Namespace && b.selector.Matches(labels.Set(pod.Labels))
}

// Name is the budget's namespace and name.
func (b *Budget) Name() string { return b.name }

// Allowed returns how many more pods may be taken down. Like the eviction API, it allows none while the PDB's status is
// older than its spec.
func (b *Budget) Allowed() int {
	status := b.status
	if status.ObservedGeneration < b.object.Generation {
		return 0
	}
	return min(int(status.DisruptionsAllowed), b.EntriesLeft())
}

// SyncFailure returns why the disruption controller cannot work out the PDB's status, or "" if it can. The eviction API
// then refuses every eviction of a ready pod.
func (b *Budget) SyncFailure() string {
	condition := meta.FindStatusCondition(b.object.Status.Conditions, policyv1.DisruptionAllowedCondition)
	if condition == nil || condition.Reason != policyv1.SyncFailedReason {
		return ""
	}
	return condition.Message
}

// BrokenBy returns the SyncFailure, unless Refit has made up for it. The PDB then allows no disruption at all.
func (b *Budget) BrokenBy() string {
	if b.CountedByRefit() {
		return ""
	}
	return b.SyncFailure()
}

// CountedByRefit reports whether CountDaemonSetPods has made up for a SyncFailure.
func (b *Budget) CountedByRefit() bool { return b.status != &b.object.Status }

// EntriesLeft returns how many more pods Refit may add to status.disruptedPods.
func (b *Budget) EntriesLeft() int { return maxEntries - len(b.status.DisruptedPods) }

// Met reports whether the PDB has as many healthy pods as it requires. Reserved pods do not count as healthy.
func (b *Budget) Met() bool {
	status := b.status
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
	status := b.status
	all := max(int(status.ExpectedPods), replicas)
	return status.ObservedGeneration >= b.object.Generation && int(status.DesiredHealthy) == all
}

// RequiresEveryPod reports whether the PDB would allow no disruption even if every pod that it covers were healthy.
func (b *Budget) RequiresEveryPod() bool {
	status := b.status
	upToDate := status.ObservedGeneration >= b.object.Generation
	return upToDate && status.ExpectedPods > 0 && status.DesiredHealthy >= status.ExpectedPods
}

// Uncounted returns how many of a workload's replicas the PDB's status does not know of, as just after a scale-up or
// after the workload was created again. It then requires too few pods, and allows up to so many disruptions too many.
func (b *Budget) Uncounted(replicas int) int {
	if b.hasFixedMinimum() {
		return 0
	}
	return max(0, replicas-int(b.status.ExpectedPods))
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
	if at, found := b.status.DisruptedPods[pod]; found {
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
	next.Status.DisruptedPods = map[string]metav1.Time{}
	maps.Copy(next.Status.DisruptedPods, b.status.DisruptedPods)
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
	b.object, b.status = next, &next.Status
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

package rollout

import (
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A controller of large fleets sets Driver.Lookahead, and reads only the pods that Select names. It then has to report
// every change to a rollout's pods with PodChanged or AllPodsChanged, before it enqueues the rollout.

// Select returns the pods that this reconcile has to read, or nil for all. Call it before any pod is read.
func (d *Driver) Select(object client.Object) *Selection {
	set := &d.memories.of(client.ObjectKeyFromObject(object)).workingSet
	set.Lookahead = d.Lookahead
	return set.Select(object, d.clock.Now())
}

// PodChanged notes that one of a rollout's pods was created, changed or deleted.
func (d *Driver) PodChanged(rollout, pod types.NamespacedName) {
	if mem := d.memories.find(rollout); mem != nil {
		mem.workingSet.PodChanged(pod)
	}
}

// AllPodsChanged notes a change that may affect any of a rollout's pods, such as a namespace's new labels. It holds
// until the reconcile that Batched enqueues, by when other handlers of the same event have run.
func (d *Driver) AllPodsChanged(rollout types.NamespacedName) {
	if mem := d.memories.find(rollout); mem != nil {
		mem.workingSet.AllChanged(d.clock.Now().Add(batchWindow))
	}
}

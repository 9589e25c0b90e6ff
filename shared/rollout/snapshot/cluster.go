package snapshot

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/shared/budget"
	"refit.dev/shared/bus"
	"refit.dev/shared/preflight"
)

// Cluster is what a decision depends on besides the rollout itself.
type Cluster struct {
	Now time.Time
	// Verdict is the latest to have arrived, if any.
	Verdict *bus.Verdict
	BusUp   bool
	// GateWaits is set if the Gate asks for an approval, or is outside its windows. It is looked up only for a change
	// that has no pods to be tried on.
	GateWaits bool
	Budgets   budget.Index
	// Refusals has the recent updates that the API server refused, by pod.
	Refusals map[types.UID]Refusal
	// DesiredReplicas has how many pods some workloads with an overdue replacement want, by their UIDs.
	DesiredReplicas map[types.UID]int32
	// InjectionChangedAt is when a status was last stored that changed what the injector gives new pods.
	InjectionChangedAt time.Time
	// WasRecreating is Limits.Recreate as the last stored decision had it.
	WasRecreating bool
	// ReadySince is Decision.ReadySince from the previous reconcile.
	ReadySince map[ContainerRun]time.Time
	// Pulls has the results of preflight requests, by PullKey.
	Pulls map[string]preflight.Result
	// Platform returns a node's operating system and architecture.
	Platform func(node string) string
	// Deployment returns a Deployment's size and limits, or the zero value if there is none. It may be nil.
	Deployment func(namespace, name string) (Deployment, error)
	// NamespaceLabels returns a namespace's labels, if it is known.
	NamespaceLabels func(name string) (labels.Set, bool)
	// WorkloadsInRun has the workloads whose own InPlaceRollouts are being judged by a Gate.
	WorkloadsInRun map[string]bool
	// Namespace is Refit's own.
	Namespace string
	// ParsedPods saves parsing the same pods in every reconcile. It may be nil.
	ParsedPods *ParsedPods
}

// Deployment is what a Deployment allows while its pods are replaced, in numbers of pods.
type Deployment struct {
	Replicas, MaxSurge, MaxUnavailable int
	// Refusal is the API server's answer, if it refuses to create the Deployment's pods.
	Refusal string
}

// Refusal is an update that the API server refused, usually because of an admission policy.
type Refusal struct {
	Revision string
	Message  string
	At       time.Time
}

// ContainerRun is one run of a container. The pod is part of it because a pod's status may claim any ID.
type ContainerRun struct {
	Pod types.UID
	ID  string
}

// RefusalOf says why the API server recently refused to take a pod to revision, or returns "".
func (w *Cluster) RefusalOf(pod types.UID, revision string) string {
	refusal, found := w.Refusals[pod]
	if !found || refusal.Revision != revision {
		return ""
	}
	return "the API server refused the change: " + refusal.Message
}

// Timestamp is Now as the API server will store it, in whole seconds.
func (w *Cluster) Timestamp() *metav1.Time { return new(metav1.NewTime(w.Now.Truncate(time.Second))) }

// Sooner returns the earliest of times that is after Now, or the zero time if none is. The pipeline stages use it to
// work out when to requeue.
func (w *Cluster) Sooner(times ...time.Time) time.Time {
	var soonest time.Time
	for _, at := range times {
		if at.After(w.Now) && (soonest.IsZero() || at.Before(soonest)) {
			soonest = at
		}
	}
	return soonest
}

// PullKey identifies a preflight request by its pod. It includes the namespace, or anyone could answer for a
// request by creating a pod of the same name elsewhere.
func PullKey(namespace, name string) string { return namespace + "/" + name }

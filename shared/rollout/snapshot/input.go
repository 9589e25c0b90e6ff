// Package snapshot defines what the pipeline stages are given: one rollout with its pods (Input, in input.go), and the
// rest of the cluster at one instant (Cluster, in cluster.go). No stage changes either. parsed.go and memo.go save
// reading the same pod object again in every reconcile.
package snapshot

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/preflight"
	"refit.dev/shared/steering"
	"refit.dev/shared/telemetry"
)

// Input is a snapshot of one rollout, in terms that are the same for a SidecarSet and an InPlaceRollout.
type Input struct {
	Ref        refit.RolloutReference
	Generation int64
	Status     refit.RolloutStatus
	// Desired is the revision that the user asks for.
	Desired string
	// InitialStable is the revision to make stable if Status has none yet. The default is Desired.
	InitialStable string
	// AlreadyStable is set if Desired became the stable revision by other means than this rollout.
	AlreadyStable bool
	// NeverReadyStable names the stable revision if none of its pods has ever been ready, and is otherwise empty.
	NeverReadyStable string
	// Gate is the Gate that judges candidates, with its namespace filled in. It is nil if there is none.
	Gate *refit.GateReference
	// Commands are filled in by the Driver.
	Commands steering.Commands
	// Audit has the changes that a workload records. The Driver adds what the rollout records itself.
	Audit []refit.AuditEntry
	// Undo is the request to answer, if there is one.
	Undo *steering.UndoRequest
	Pods []PodInfo
	// Selection is set if the controller has read only some of the pods. Each idle pod that it left out is counted in the
	// Alike of one of Pods.
	Selection *Selection
	// Read has every pod that the controller has read, whether or not it is in Pods. It is needed only by a controller
	// that calls Driver.Select.
	Read []*corev1.Pod
	// Finishing has the pods that run to completion, as a Job's do. They are only counted, and never changed.
	Finishing []PodInfo
	// Detached has the pods that the rollout has taken out of their ReplicaSets, and has yet to evict.
	Detached []PodInfo
	Limits   Limits
	Changes  Changes
	// Priority and Scatter refine the order in which pods are moved.
	Priority *refit.PriorityStrategy
	Scatter  []refit.ScatterTerm
	// Pending is what the controller still has to do once the pods are updated, if anything.
	Pending PendingWork
	// ExpectedChange names the workload if admission has let through a change to it that the cache does not show yet.
	// Until it does, the rollout must not report Complete.
	ExpectedChange string
	// Seed names the change that admission saw, if it saw one, so that its spans join the rollout's trace.
	Seed telemetry.Seed
	// Replacement is set for a workload whose pods are replaced if they cannot be updated in place.
	// It needs Limits.Replicas.
	Replacement *Replacement
}

// PendingWork is work that keeps a rollout from being complete, with the reason and message to show in status.
type PendingWork struct {
	Reason, Message string
	// Always is set if it has to be done even where a partition stops the rollout short.
	Always bool
}

// PodInfo is one of a rollout's pods, with what the rollout's controller knows about it.
type PodInfo struct {
	Pod *corev1.Pod
	// Revision is the one in the pod's spec.
	Revision string
	// Containers names the long-running containers that the rollout answers for.
	Containers []string
	// Excluded is set if the rollout must not update this pod, as when its update selector does not match it.
	Excluded bool
	// Unfinished is set if the pod is half-way to its revision, and needs Changes.FollowUp.
	Unfinished bool
	// Alike is how many idle pods this one stands for, besides itself. Whatever counts pods has to use Count.
	Alike int
	// Precedence puts the pod before those with less, ahead of the default order.
	Precedence int
	// NotInjected is set on a pod that a SidecarSet selects, but that was created without its sidecars. Only recreating
	// the pod can add them.
	NotInjected bool
	// OutsideNamespaces is set on a pod that claims one of the rollout's revisions, in a namespace that the rollout does
	// not select. Such a pod may have to be rolled back. It counts towards no step or check, because anyone who can
	// create pods could otherwise sway the rollout.
	OutsideNamespaces bool
	// NeedsDrain is set if the pod should leave its Services before it is replaced.
	NeedsDrain bool
	// Node is set on a DaemonSet's pod, also before it is scheduled.
	Node string
}

// Limits say how fast a rollout may go.
type Limits struct {
	MaxUnavailable int
	// Replicas is a workload's size. Every pod short of that many available ones counts against MaxUnavailable. It is nil
	// for a SidecarSet: across a fleet some pod is always unready, so only the pods that it took down count.
	Replicas *int
	// MinReady is how long an updated pod must have been ready before the next is updated.
	MinReady time.Duration
	// MinUptime is how long the first pods of a change with no Gate must stay up before the change widens. An updated
	// pod that crashes has to stay up for at least as long.
	MinUptime time.Duration
	// Confirmation is how long an Unfinished pod's containers must stay ready before the pod is changed again.
	Confirmation time.Duration
	Partition    int
	Paused       bool
	// PauseMessage is filled in by the Driver. It says why the rollout is paused, if its spec is not the cause.
	PauseMessage string
	// Drain is set if pods with the readiness gate leave their Services, for Grace, before a restart.
	Drain bool
	Grace time.Duration
	// DrainOnlyIf, if set, limits Drain to some pods and changes.
	DrainOnlyIf func(PodInfo, podupdate.Change) bool
	// Hook is the inPlaceUpdate lifecycle hook, if any. A pod is not updated while it has one of the hook's marks.
	Hook *refit.LifecycleHook
	// TracksLifecycle is set if every update shows in the pod's lifecycle state, even with no Hook.
	TracksLifecycle bool
	// PrePull pulls new images on every affected node ahead of its turn.
	PrePull bool
	// Surplus counts a workload's available pods beyond its size. A scale-down is about to remove them.
	// A PodDisruptionBudget still counts them as healthy, and so allows that many disruptions too many.
	Surplus int
	// IgnoreBudgets leaves PodDisruptionBudgets out of in-place updates.
	IgnoreBudgets bool
	// Recreate allows evicting the pods that cannot reach their revision in place.
	Recreate bool
	// Deadline is how long the rollout may go without progress before it reports Stalled. Zero is DefaultDeadline.
	Deadline time.Duration
}

// Pause says why the rollout is paused, or returns "".
func (l Limits) Pause() string {
	if !l.Paused {
		return ""
	}
	return cmp.Or(l.PauseMessage, "The rollout is paused.")
}

// DefaultDeadline is that of a rollout whose Limits set none.
const DefaultDeadline = 10 * time.Minute

// ProgressDeadline is Deadline, or the default.
func (l Limits) ProgressDeadline() time.Duration { return cmp.Or(l.Deadline, DefaultDeadline) }

// Changes compares pods with revisions. Each kind of rollout implements it, since the engine knows revisions only by
// name.
type Changes interface {
	// Obstacle says why the pod cannot reach a revision in place, or returns "".
	Obstacle(info PodInfo, revision string) string
	// Change returns the in-place update that takes the pod to a revision, given that there is no obstacle.
	Change(info PodInfo, revision string, now time.Time) (podupdate.Change, error)
	// FollowUp returns the rest of an unfinished pod's update, or reports false if it is too early.
	FollowUp(info PodInfo) (podupdate.Change, bool)
	// Pulls returns the images that the pod would need for a revision, and any further pull secrets.
	Pulls(info PodInfo, revision string) ([]preflight.Image, []corev1.LocalObjectReference)
	// EvictionObstacle says why evicting the pod would not get its replacement a revision, or returns "".
	EvictionObstacle(info PodInfo, revision string) string
	// NeedsNewPods reports whether no pod at all may go from one revision to the other in place.
	NeedsNewPods(from, to string) bool
}

// WantsPods reports whether the rollout has pods to try a revision on. A workload goes by its size, since it may have
// no pod for a moment while one is replaced, and a change made in that moment must not skip its Gate.
func (s Input) WantsPods() bool {
	if replicas := s.Limits.Replicas; replicas != nil {
		return *replicas > 0
	}
	// So does a SidecarSet's only pod, while it is recreated.
	if len(s.Detached)+len(s.Status.Evictions) > 0 {
		return true
	}
	return slices.ContainsFunc(s.Pods, func(info PodInfo) bool { return !info.OutsideNamespaces })
}

// RecordOwner is the key of the rollout's update record on a pod.
func (s Input) RecordOwner() string { return RecordOwner(s.Ref.Kind, s.Ref.Name) }

// RecordOwner is the key under which a rollout keeps its update record on a pod. It has the name and not the UID,
// so that a rollout that is deleted and applied again carries on where it was.
func RecordOwner(kind, name string) string { return kind + "/" + name }

// InUse reports whether a revision must be kept, given the rollout's new status.
func (s Input) InUse(status refit.RolloutStatus) func(revision string) bool {
	used := map[string]bool{
		s.Desired:                true,
		status.StableRevision:    true,
		status.CandidateRevision: true,
		status.PreviousRevision:  true,
	}
	for _, infos := range [][]PodInfo{s.Pods, s.Finishing, s.Detached} {
		for _, info := range infos {
			used[info.Revision] = true
		}
	}
	return func(revision string) bool { return used[revision] }
}

// Size is the number of pods that percentages are taken of. It counts an evicted pod until its replacement exists, or
// each eviction would shrink a Gate's step. It leaves out the pods that are OutsideNamespaces.
func (s Input) Size() int {
	size := len(s.UnreplacedEvictions())
	for _, info := range s.Pods {
		if !info.OutsideNamespaces {
			size += info.Count()
		}
	}
	return size
}

// UnreplacedEvictions lists the evictions in status whose replacement pods do not exist yet.
func (s Input) UnreplacedEvictions() []refit.Eviction {
	if len(s.Status.Evictions) == 0 {
		return nil
	}
	pods := map[types.UID]int32{}
	for _, info := range s.Pods {
		pods[info.ControllerUID()]++
	}
	var unreplaced []refit.Eviction
	for _, eviction := range s.Status.Evictions {
		if pods[eviction.Controller.UID] < eviction.Pods {
			pods[eviction.Controller.UID]++
			unreplaced = append(unreplaced, eviction)
		}
	}
	return unreplaced
}

// ControllerUID is the UID of the pod's controller, such as its ReplicaSet, or "" if it has none.
func (m PodInfo) ControllerUID() types.UID {
	if owner := metav1.GetControllerOfNoCopy(m.Pod); owner != nil {
		return owner.UID
	}
	return ""
}

// Count is how many pods this one counts as: itself, and the idle pods that it stands for.
func (m *PodInfo) Count() int { return 1 + m.Alike }

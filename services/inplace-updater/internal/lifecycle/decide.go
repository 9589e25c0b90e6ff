// Package lifecycle takes the pods of managed workloads into service and out of it. It has two controllers.
//
// The first (decide.go) implements OpenKruise's preNormal and preDelete lifecycle hooks. When a preDelete hook blocks a
// pod, admission refuses the workload controller's deletion, and records the request on the pod. This controller then
// waits for the hook, and deletes the pod. A workload's controller never withdraws a request, and may name another pod
// each time it retries. So a request is carried out only while the workload still has a reason to delete that pod
// (deletions.go). The states of the inPlaceUpdate hook are written by the update itself.
//
// The second (readinessgate.go) sets the conditions of Refit's readiness gates.
package lifecycle

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
)

// requestGrace is how long a deletion request is kept although the workload shows no reason for it. The cache may show
// the request before the change to the workload that caused it.
const requestGrace = 3 * time.Second

// snapshot is the state of one workload's pods. Its methods make no API requests.
type snapshot struct {
	now time.Time
	// managed is set if a rollout manages the workload, and hooks are that rollout's.
	managed bool
	hooks   refit.Lifecycle
	pods    []*corev1.Pod

	// The fields below are read only if a deletion has been requested. An object that does not exist is nil or absent.
	replicaSets map[types.UID]*appsv1.ReplicaSet
	statefulSet *appsv1.StatefulSet
	daemonSet   *appsv1.DaemonSet
	// daemonHash is the controller-revision-hash of the DaemonSet's template, or "" if its controller has not recorded
	// it yet.
	daemonHash string
	// nodes has the metadata of the nodes of the DaemonSet's pods, by name.
	nodes map[string]metav1.ObjectMeta
}

// podAction is the next write to one pod: either its deletion, or the state and label that it should have.
type podAction struct {
	pod    *corev1.Pod
	remove bool
	state  podupdate.Lifecycle
	// label is the value of refit.PreDeleteLabel, or "" for none.
	label string
	// dropRequest removes the record of a request for the pod's deletion.
	dropRequest bool
}

func (s podAction) idle() bool {
	return !s.remove && !s.dropRequest && s.state == podupdate.StateOf(s.pod) &&
		s.label == s.pod.Labels[refit.PreDeleteLabel]
}

// decide returns the writes to make, and how soon to reconcile again even if nothing changes, or zero.
func (s snapshot) decide() (actions []podAction, requeueAfter time.Duration) {
	deletionStates := s.deletionStates()
	for _, pod := range s.pods {
		next := podAction{pod: pod, state: podupdate.StateOf(pod), label: pod.Labels[refit.PreDeleteLabel]}
		switch {
		case podhealth.Active(pod):
			next = s.next(pod, deletionStates[pod.UID])
			if deletionRequested(pod) && deletionStates[pod.UID] == unwanted && !next.dropRequest {
				requeueAfter = requestGrace
			}
		// The pod was deleted without being blocked, as by a user or an eviction. The hook's finalizer keeps it, so set
		// the state that tells the hook's controller to do its work.
		case pod.DeletionTimestamp != nil && len(pod.Finalizers) > 0 && podupdate.HasAnyMark(s.hooks.PreDelete, pod):
			next.state = podupdate.PreparingDelete
		}
		if !next.idle() {
			actions = append(actions, next)
		}
	}
	return actions, requeueAfter
}

// next returns the action for a pod that is running or will be.
func (s snapshot) next(pod *corev1.Pod, deletion deletionState) podAction {
	next := podAction{pod: pod, state: podupdate.StateOf(pod), label: s.hooks.PreDeleteValue()}
	if deletion == undecided && podupdate.InPreDelete(pod) {
		return next
	}
	switch {
	case deletion == due && !podupdate.HasAnyMark(s.hooks.PreDelete, pod):
		next.remove = true
	case deletion == due:
		next.state = podupdate.PreparingDelete
	default:
		next.state = s.inService(pod)
		recent := requestedAt(pod).Add(requestGrace).After(s.now)
		mayBeAheadOfCache := recent && s.hooks.PreDelete != nil && !podupdate.InPreDelete(pod)
		next.dropRequest = deletionRequested(pod) && deletion == unwanted && !mayBeAheadOfCache
	}
	return next
}

// inService returns the next lifecycle state of a pod that is not being deleted.
func (s snapshot) inService(pod *corev1.Pod) podupdate.Lifecycle {
	state := podupdate.StateOf(pod)
	records, _ := podupdate.Read(pod)
	switch {
	case !s.managed && (state == podupdate.PreparingNormal || state == podupdate.PreparingDelete):
		return podupdate.Normal
	case state == podupdate.PreparingDelete:
		return podupdate.PreparingNormal
	case !s.managed || records.Hooked():
		return state
	case state == podupdate.PreparingNormal && (!podupdate.HasAllMarks(s.hooks.PreNormal, pod) || pod.Spec.NodeName == ""):
		return state
	// No update is in progress, so an abandoned one has left the pod in this state.
	case state == podupdate.PreparingUpdate || state == podupdate.Updating || state == podupdate.Updated:
		return podupdate.StateAfterUpdate(s.hooks.InPlaceUpdate, pod)
	// This includes a pod with no state, which is older than the rollout and so is in service already.
	default:
		return podupdate.Normal
	}
}

// passesMissingHook reports whether the pod is about to change state only because the snapshot has no such hook.
func (s snapshot) passesMissingHook(pod *corev1.Pod) bool {
	state := podupdate.StateOf(pod)
	entering := state == podupdate.PreparingNormal && s.inService(pod) != state
	guarded := state == podupdate.PreparingDelete || pod.Labels[refit.PreDeleteLabel] != "" || deletionRequested(pod)
	return podhealth.Active(pod) && ((entering && s.hooks.PreNormal == nil) || (guarded && s.hooks.PreDelete == nil))
}

func deletionRequested(pod *corev1.Pod) bool {
	return pod.Annotations[refit.DeletionAskedAnnotation] != ""
}

func requestedAt(pod *corev1.Pod) time.Time {
	at, _ := time.Parse(time.RFC3339, pod.Annotations[refit.DeletionAskedAnnotation])
	return at
}

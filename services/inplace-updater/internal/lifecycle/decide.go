// Package lifecycle takes the pods of managed workloads into service and out of it, through the preNormal
// and preDelete hooks. The states of an update, in between, are written by the update itself.
//
// Admission refuses a workload's controller the deletion of a pod that the preDelete hook holds, and notes
// the request on the pod. A controller never says that it has changed its mind, and each time it tries
// again it may name another pod. So a request counts only as far as the workload still bears it out.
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

// requestGrace is how long a request stands that the workload does not bear out: the cache may show the
// request before the change that led to it.
const requestGrace = 3 * time.Second

// snapshot is what the cluster holds about one workload's pods. Its methods are pure.
type snapshot struct {
	now time.Time
	// managed is set if a rollout manages the workload, and hooks are that rollout's.
	managed bool
	hooks   refit.Lifecycle
	pods    []*corev1.Pod

	// The rest is read only if a deletion has been asked for. What does not exist is missing.
	replicaSets map[types.UID]*appsv1.ReplicaSet
	statefulSet *appsv1.StatefulSet
	daemonSet   *appsv1.DaemonSet
	// daemonHash is the revision of the DaemonSet's template, or "" if its controller has yet to record it.
	daemonHash string
	// nodes holds the metadata of the nodes of the DaemonSet's pods.
	nodes map[string]metav1.ObjectMeta
}

// podAction is what to do to one pod.
type podAction struct {
	pod    *corev1.Pod
	remove bool
	state  podupdate.Lifecycle
	// label is the value of refit.PreDeleteLabel, or "" for none.
	label string
	// dropRequest drops the request for the pod's deletion.
	dropRequest bool
}

func (s podAction) idle() bool {
	return !s.remove && !s.dropRequest && s.state == podupdate.StateOf(s.pod) &&
		s.label == s.pod.Labels[refit.PreDeleteLabel]
}

// decide returns the steps to take, and how soon to look again if nothing changes, or zero.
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
		// Nothing held this deletion. The hook's owner is told all the same, since its finalizer keeps the pod.
		case pod.DeletionTimestamp != nil && len(pod.Finalizers) > 0 && podupdate.Holds(s.hooks.PreDelete, pod):
			next.state = podupdate.PreparingDelete
		}
		if !next.idle() {
			actions = append(actions, next)
		}
	}
	return actions, requeueAfter
}

func (s snapshot) next(pod *corev1.Pod, deletionState deletionState) podAction {
	next := podAction{pod: pod, state: podupdate.StateOf(pod), label: s.hooks.PreDeleteValue()}
	switch {
	case deletionState == due && !podupdate.Holds(s.hooks.PreDelete, pod):
		next.remove = true
	case deletionState == due:
		next.state = podupdate.PreparingDelete
	case deletionState == undecided && podupdate.Leaving(pod):
	default:
		next.state = s.inService(pod)
		mayBeAheadOfCache := s.hooks.PreDelete != nil && !podupdate.Leaving(pod) &&
			requestedAt(pod).Add(requestGrace).After(s.now)
		next.dropRequest = deletionRequested(pod) && deletionState == unwanted && !mayBeAheadOfCache
	}
	return next
}

// inService returns the next state of a pod that is staying.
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
	case state == podupdate.PreparingNormal && (!podupdate.Marked(s.hooks.PreNormal, pod) || pod.Spec.NodeName == ""):
		return state
	// An update that was let go of has left the pod so.
	case state == podupdate.PreparingUpdate || state == podupdate.Updating || state == podupdate.Updated:
		return podupdate.AtRest(s.hooks.InPlaceUpdate, pod)
	// This takes in a pod that is older than the rollout, and so in service already.
	default:
		return podupdate.Normal
	}
}

// passesMissingHook reports whether the pod is about to move on only because some hook is not set.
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

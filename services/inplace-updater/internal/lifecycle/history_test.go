package lifecycle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
)

// history is a ReplicaSet or a DaemonSet with its controller, its hook's owner and a cache that lags.
// A pod is never changed but replaced by a copy, so its address does for a resourceVersion.
type history struct {
	t            *testing.T
	dice         *rand.Rand
	live, cached snapshot
	// replicas is also the number of a DaemonSet's nodes. Only a DaemonSet has a budget.
	replicas, budget int
	born             int
	removed          map[types.UID]bool
}

func TestRandomHistories(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := newHistory(t, seed)
			for range 150 {
				turns := []func(){
					h.edit,
					h.control,
					h.control,
					h.tend,
					h.tend,
					h.tend,
					h.tend,
					h.pass,
					h.pass,
					h.pass,
					h.refresh,
					h.refresh,
				}
				turns[h.dice.IntN(len(turns))]()
			}
			for range 100 {
				h.control()
				for range h.live.pods {
					h.tend()
				}
				h.refresh()
				h.pass()
			}
			h.checkEnd()
		})
	}
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{t: t, dice: rand.New(rand.NewPCG(seed, 0)), removed: map[types.UID]bool{}}
	h.replicas, h.budget = 2+h.dice.IntN(5), h.dice.IntN(2)*(1+h.dice.IntN(2))
	h.live = snapshotOf(slices.Repeat([]string{"Normal"}, h.replicas)...).replicas(int32(h.replicas))
	if h.budget > 0 {
		h.live = h.live.daemons(int32(h.replicas), int32(h.budget), nil)
	}
	h.refresh()
	return h
}

func (h *history) refresh() {
	h.cached = h.live
	h.cached.pods = slices.Clone(h.live.pods)
}

func (h *history) change(i int) *corev1.Pod {
	h.live.pods[i] = h.live.pods[i].DeepCopy()
	return h.live.pods[i]
}

// edit scales a ReplicaSet. It edits or reverts a DaemonSet, or fails one of its pods.
func (h *history) edit() {
	switch {
	case h.budget == 0:
		h.replicas = h.dice.IntN(7)
		h.live = h.live.replicas(int32(h.replicas))
	case len(h.live.pods) > 0 && h.dice.IntN(2) == 0:
		give(h.change(h.dice.IntN(len(h.live.pods))), "unready", h.live.now)
	default:
		h.live.daemonHash = []string{"old", "new", "newer"}[h.dice.IntN(3)]
	}
}

// control is a turn of the workload's controller, which names any pod that it could do without.
func (h *history) control() {
	for i := 0; len(h.live.pods) < h.replicas; i++ {
		node := fmt.Sprint("web-", i)
		if !slices.ContainsFunc(h.live.pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node }) {
			pod := snapshotOf("PreparingNormal released unready").pods[0]
			h.born++
			pod.Name, pod.Spec.NodeName, pod.Labels[appsv1.ControllerRevisionHashLabelKey] = fmt.Sprint(
				"born-",
				h.born,
			), node, h.live.daemonHash
			pod.UID, h.live.pods = types.UID(pod.Name), append(h.live.pods, pod)
		}
	}
	for i, pod := range h.live.pods {
		if h.spare(pod) && pod.Labels["mark"] != "" && !deletionRequested(pod) && h.dice.IntN(2) == 0 {
			give(h.change(i), "just-asked", h.live.now)
		}
	}
}

func (h *history) spare(pod *corev1.Pod) bool {
	return len(h.live.pods) > h.replicas ||
		(h.budget > 0 && pod.Labels[appsv1.ControllerRevisionHashLabelKey] != h.live.daemonHash)
}

// tend has the kubelet and the hook's owner see to one pod.
func (h *history) tend() {
	if len(h.live.pods) == 0 {
		return
	}
	i := h.dice.IntN(len(h.live.pods))
	switch pod, leaving := h.live.pods[i], podupdate.StateOf(h.live.pods[i]) == podupdate.PreparingDelete; {
	case len(pod.Status.Conditions) == 0:
		h.change(i).Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	case leaving && pod.Labels["mark"] != "":
		give(h.change(i), "released", h.live.now)
	case !leaving && pod.Labels["mark"] == "":
		h.change(i).Labels["mark"] = "on"
	}
}

// pass takes each step as the controller does, under the optimistic lock of the pod that it was decided on.
func (h *history) pass() {
	h.live.now = h.live.now.Add(time.Second)
	h.cached.now = h.live.now
	actions, _ := h.cached.decide()
	for _, next := range actions {
		switch i := slices.Index(h.live.pods, next.pod); {
		case i < 0:
		case next.remove:
			h.checkRemoval(next.pod)
			h.live.pods, h.removed[next.pod.UID] = slices.Delete(h.live.pods, i, i+1), true
		default:
			pod := h.change(i)
			pod.Labels[podupdate.LifecycleLabel], pod.Labels[refit.PreDeleteLabel] = string(next.state), next.label
			if next.dropRequest {
				delete(pod.Annotations, refit.DeletionAskedAnnotation)
			}
		}
	}
}

// checkRemoval holds the planner to what it could see, and to its own deletions whether it saw them or not.
func (h *history) checkRemoval(pod *corev1.Pod) {
	var left, serving int
	for _, other := range h.cached.pods {
		if other != pod && !h.removed[other.UID] {
			left, serving = left+1, serving+len(other.Status.Conditions)
		}
	}
	switch {
	case pod.Labels["mark"] != "" || !deletionRequested(pod):
		h.t.Fatalf("%s was deleted while its hook held it, or unasked", pod.Name)
	case h.budget == 0 && left < int(*h.cached.replicaSets["owner"].Spec.Replicas):
		h.t.Fatalf("deleting %s leaves the ReplicaSet only %d pods", pod.Name, left)
	case h.budget > 0 && pod.Labels[appsv1.ControllerRevisionHashLabelKey] == h.cached.daemonHash:
		h.t.Fatalf("%s was deleted, and is up to date", pod.Name)
	case h.budget > 0 && len(pod.Status.Conditions) > 0 && serving < h.replicas-h.budget:
		h.t.Fatalf("deleting %s leaves %d of %d pods serving, with a budget of %d", pod.Name, serving, h.replicas, h.budget)
	}
}

func (h *history) checkEnd() {
	for _, pod := range h.live.pods {
		if h.spare(pod) || deletionRequested(pod) || podupdate.StateOf(pod) != podupdate.Normal {
			h.t.Errorf(
				"of %d pods for %d replicas, %s is left with %v and %v",
				len(h.live.pods),
				h.replicas,
				pod.Name,
				pod.Labels,
				pod.Annotations,
			)
		}
	}
	if actions, requeueAfter := h.live.decide(); len(actions) > 0 || requeueAfter != 0 {
		h.t.Errorf("it goes on with %q, and again in %s", describe(actions), requeueAfter)
	}
}

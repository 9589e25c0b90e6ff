package workingset

import (
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/shared/rollout/snapshot"
)

// members has each of a rollout's pods, either as active or in one group of idle pods. Reconciles read the active ones.
type members struct {
	basis  basis
	byName map[types.NamespacedName]*member
	active map[*member]bool
	idle   map[group][]*member

	// queue has the pods in the order of the last reconcile that read all of them. Every idle pod that awaits its turn
	// is at cursor or after it.
	queue  []*member
	cursor int
	// frontier is the last pod that was taken from the queue, or nil once the queue is used up. If a plan gets as far as
	// this pod, it may have had room for one that was not read.
	frontier *member
	// placeOfNewPods is the place of a pod that is not in the queue.
	placeOfNewPods int

	// workloads and withCandidates are filled in only under a Gate.
	workloads      map[string]*workload
	withCandidates map[string]bool
}

// member is one pod.
type member struct {
	name types.NamespacedName
	// place counts from 1 in the queue. See also placeOfNewPods.
	place int
	// awaitsTurn is set if the pod is ready to be moved, and nothing but the pods ahead of it is in its way.
	awaitsTurn bool

	// isIdle is set if the pod is idle[group][index].
	isIdle bool
	group  group
	index  int

	workload    *workload
	isCandidate bool
}

// workload has the members of one workload.
type workload struct {
	name string
	// members may also have some that have gone since. Those are not idle.
	members    []*member
	candidates int
}

func newMembers(basis basis, pods int) *members {
	return &members{
		basis:          basis,
		byName:         make(map[types.NamespacedName]*member, pods),
		active:         map[*member]bool{},
		idle:           map[group][]*member{},
		queue:          make([]*member, 0, pods),
		workloads:      map[string]*workload{},
		withCandidates: map[string]bool{},
	}
}

// get returns a pod's member, which it adds if there is none.
func (all *members) get(name types.NamespacedName) *member {
	pod := all.byName[name]
	if pod == nil {
		pod = &member{name: name, place: all.placeOfNewPods}
		all.byName[name] = pod
	}
	return pod
}

func (all *members) activate(pod *member) {
	all.leaveGroup(pod)
	all.active[pod] = true
}

func (all *members) makeIdle(pod *member, in group) {
	all.leaveGroup(pod)
	delete(all.active, pod)
	pod.isIdle, pod.group, pod.index = true, in, len(all.idle[in])
	all.idle[in] = append(all.idle[in], pod)
}

func (all *members) remove(pod *member) {
	all.leaveGroup(pod)
	delete(all.active, pod)
	delete(all.byName, pod.name)
	pod.awaitsTurn = false
}

func (all *members) leaveGroup(pod *member) {
	if !pod.isIdle {
		return
	}
	pod.isIdle = false
	peers := all.idle[pod.group]
	last := peers[len(peers)-1]
	peers[pod.index], last.index = last, pod.index
	all.idle[pod.group] = peers[:len(peers)-1]
	if len(peers) == 1 {
		delete(all.idle, pod.group)
	}
}

// standInFor returns the pod that is read for a group. It stays in the group.
func (all *members) standInFor(idle group) *member { return all.idle[idle][0] }

func (all *members) selection() *snapshot.Selection {
	pods := make(map[types.NamespacedName]snapshot.Selected, len(all.active)+len(all.idle))
	for pod := range all.active {
		pods[pod.name] = snapshot.Selected{Place: pod.place}
	}
	for idle, peers := range all.idle {
		pod := all.standInFor(idle)
		pods[pod.name] = snapshot.Selected{Place: pod.place, Alike: len(peers) - 1}
	}
	return &snapshot.Selection{Pods: pods, WithCandidates: all.withCandidates}
}

// takeFromQueue activates the next count pods that await their turn.
func (all *members) takeFromQueue(count int) {
	for ; count > 0 && all.cursor < len(all.queue); all.cursor++ {
		if pod := all.queue[all.cursor]; pod.awaitsTurn {
			all.activate(pod)
			all.frontier = pod
			count--
		}
	}
	if all.cursor == len(all.queue) {
		all.frontier = nil
	}
}

// isQueued reports whether takeFromQueue has yet to reach the pod.
func (all *members) isQueued(pod *member) bool {
	return pod.place > all.cursor && pod.place <= len(all.queue)
}

// joinWorkload notes which workload a pod is in, and whether it is a candidate there. It returns the workload.
func (all *members) joinWorkload(pod *member, name string, isCandidate bool) *workload {
	joined := all.workloads[name]
	if joined == nil {
		joined = &workload{name: name}
		all.workloads[name] = joined
	}
	if pod.workload != joined {
		pod.workload = joined
		joined.members = append(joined.members, pod)
	}
	if isCandidate {
		pod.isCandidate = true
		joined.candidates++
	}
	return joined
}

// regroup moves a workload's idle pods to other groups, if it has got its first candidate or lost its last. If the
// analyzer measures that candidate, the pods are activated instead, so that the next report has stable pods to compare.
func (all *members) regroup(changed *workload, measured bool) {
	hasCandidates := changed.candidates > 0
	if hasCandidates == all.withCandidates[changed.name] {
		return
	}
	if hasCandidates {
		all.withCandidates[changed.name] = true
	} else {
		delete(all.withCandidates, changed.name)
	}
	for _, pod := range changed.members {
		if !pod.isIdle || pod.workload != changed {
			continue
		}
		if measured {
			all.activate(pod)
			continue
		}
		next := pod.group
		next.besideCandidate = hasCandidates
		all.makeIdle(pod, next)
	}
}

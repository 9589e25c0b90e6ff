package plan

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	policyv1 "k8s.io/api/policy/v1"

	"refit.dev/shared/budget"
	"refit.dev/shared/rollout/assess"
	"refit.dev/shared/rollout/revisions"
	"refit.dev/shared/rollout/snapshot"
)

// input is the part of an assessed rollout that the planner reads.
type input struct {
	Goal           revisions.Goal
	Pods           []assess.Pod
	MaxUnavailable int
	Replicas       *int
	Surplus        int
	Partition      int
	Paused         bool
}

// plan returns the indices of the pods that are moved, and of those that are blocked.
func (in input) plan() (moved, blocked []int) {
	rollout := assess.Rollout{Goal: in.Goal}
	rollout.Input.Limits = snapshot.Limits{
		MaxUnavailable: in.MaxUnavailable, Replicas: in.Replicas, Partition: in.Partition, Paused: in.Paused,
		Surplus: in.Surplus,
	}
	rollout.Input.Changes = inPlaceChanges{}
	for i := range in.Pods {
		rollout.Pods = append(rollout.Pods, &in.Pods[i])
	}
	plan := InPlace(rollout, nil)
	for _, move := range plan.Moves {
		moved = append(moved, slices.Index(rollout.Pods, move.Pod))
	}
	for _, pod := range plan.Blocked {
		blocked = append(blocked, slices.Index(rollout.Pods, pod.Pod))
	}
	return moved, blocked
}

type inPlaceChanges struct{ snapshot.Changes }

func (inPlaceChanges) NeedsNewPods(string, string) bool { return false }

func up(revision string) assess.Pod {
	return assess.Pod{PlannedRevision: revision, State: assess.Reliable}
}

func allowing(disruptions int32) []*budget.Budget {
	status := policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: disruptions}
	return budget.NewIndex([]policyv1.PodDisruptionBudget{{Status: status}})[""]
}

func TestInPlace(t *testing.T) {
	forward := revisions.Goal{Stable: "a", Candidate: "b"}
	rejected := revisions.Goal{Stable: "a", Withdrawn: []string{"b"}}
	covered := assess.Pod{PlannedRevision: "a", State: assess.Reliable, ChargedBudgets: allowing(1)}
	spare := assess.Pod{PlannedRevision: "a", State: assess.Reliable, ChargedBudgets: allowing(2)}
	ofTwo := policyv1.PodDisruptionBudget{
		Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: 1, ExpectedPods: 2},
	}
	behind := up("a")
	behind.ChargedBudgets = budget.NewIndex([]policyv1.PodDisruptionBudget{ofTwo})[""]
	for name, c := range map[string]struct {
		in      input
		moves   []int
		blocked []int
	}{
		"uses no disruption that only a surplus pod allows": {
			in:    input{Goal: forward, MaxUnavailable: 2, Surplus: 1, Pods: []assess.Pod{spare, spare}},
			moves: []int{0}, blocked: []int{1},
		},
		"uses no disruption of a budget that has yet to count a replica": {
			in:      input{Goal: forward, MaxUnavailable: 3, Replicas: new(3), Pods: []assess.Pod{behind, behind}},
			blocked: []int{0, 1},
		},
		"uses it once the budget has": {
			in:    input{Goal: forward, MaxUnavailable: 3, Replicas: new(2), Pods: []assess.Pod{behind, behind}},
			moves: []int{0}, blocked: []int{1},
		},
		"takes as many as may be down": {
			in: input{Goal: forward, MaxUnavailable: 2, Pods: []assess.Pod{up("a"), up("a"), up("a")}}, moves: []int{0, 1},
		},
		"pods that it took down use up the budget": {
			in: input{
				Goal:           forward,
				MaxUnavailable: 2,
				Pods:           []assess.Pod{{PlannedRevision: "b", State: assess.TakenDown}, up("a"), up("a")},
			},
			moves: []int{1},
		},
		"unready pods do not all get the candidate at once": {
			in: input{
				Goal:           forward,
				MaxUnavailable: 1,
				Pods:           []assess.Pod{{PlannedRevision: "a"}, {PlannedRevision: "a"}, {PlannedRevision: "a"}},
			},
			moves: []int{0},
		},
		"unready pods get the stable revision for free": {
			in: input{
				Goal:           revisions.Goal{Stable: "b"},
				MaxUnavailable: 1,
				Pods:           []assess.Pod{{PlannedRevision: "a"}, {PlannedRevision: "a"}, up("a"), up("a")},
			},
			moves: []int{0, 1, 2},
		},
		"a workload's other losses keep serving pods up, but not broken ones from a fix": {
			in: input{
				Goal:           forward,
				MaxUnavailable: 1,
				Replicas:       new(2),
				Pods:           []assess.Pod{up("a"), {PlannedRevision: "a"}},
			},
			moves: []int{1},
		},
		"a Gate with no verdict allows nothing": {
			in: input{
				Goal:           revisions.Goal{Stable: "a", Candidate: "b", Quota: new(0)},
				MaxUnavailable: 9,
				Pods:           []assess.Pod{up("a")},
			},
		},
		"the quota counts the pods that have the candidate": {
			in: input{
				Goal:           revisions.Goal{Stable: "a", Candidate: "b", Quota: new(2)},
				MaxUnavailable: 9,
				Pods:           []assess.Pod{up("a"), up("a"), up("b")},
			},
			moves: []int{0},
		},
		"pods that cannot change count towards the partition": {
			in: input{
				Goal:           forward,
				MaxUnavailable: 9,
				Partition:      1,
				Pods:           []assess.Pod{{PlannedRevision: "a", State: assess.Reliable, Obstacle: "env"}, up("a"), up("a")},
			},
			moves: []int{1, 2}, blocked: []int{0},
		},
		"a blocked pod is passed over": {
			in: input{
				Goal:           forward,
				MaxUnavailable: 1,
				Pods:           []assess.Pod{{PlannedRevision: "a", State: assess.Reliable, Busy: "locked"}, up("a")},
			},
			moves: []int{1}, blocked: []int{0},
		},
		"a disruption budget is spent within the reconcile": {
			in:    input{Goal: forward, MaxUnavailable: 9, Pods: []assess.Pod{covered, covered, up("a")}},
			moves: []int{0, 2}, blocked: []int{1},
		},
		"a broken pod goes back with no budget, and the healthy one waits for it": {
			in: input{
				Goal:           rejected,
				MaxUnavailable: 1,
				Pods:           []assess.Pod{up("b"), {PlannedRevision: "b", State: assess.TakenDown, ChargedBudgets: allowing(0)}},
			},
			moves: []int{1},
		},
		"a revert reaches the pods that we broke, whatever the partition": {
			in: input{
				Goal:           revisions.Goal{Stable: "a"},
				MaxUnavailable: 1,
				Partition:      2,
				Pods:           []assess.Pod{up("a"), {PlannedRevision: "b", State: assess.TakenDown}, up("b")},
			},
			moves: []int{1},
		},
		"a workload that allows no downtime still loses a rejected revision, a pod at a time": {
			in: input{Goal: rejected, Pods: []assess.Pod{up("old"), up("b"), up("b")}}, moves: []int{1},
		},
		"a rollback ignores the pause, the partition and the selector": {
			in: input{
				Goal:           rejected,
				MaxUnavailable: 1,
				Paused:         true,
				Partition:      2,
				Pods: []assess.Pod{
					up("old"),
					{PlannedRevision: "b", State: assess.Reliable, PodInfo: snapshot.PodInfo{Excluded: true}},
				},
			},
			moves: []int{1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			moves, blocked := c.in.plan()
			if diff := cmp.Diff([][]int{c.moves, c.blocked}, [][]int{moves, blocked}); diff != "" {
				t.Errorf("moved and blocked pods (-want +got):\n%s", diff)
			}
		})
	}
}

func TestRandomFleetsConvergeWithinTheirBudget(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		in := input{
			Goal:           revisions.Goal{Stable: "a", Candidate: "c", Withdrawn: []string{"b"}},
			MaxUnavailable: 1 + random.IntN(4),
		}
		for range 1 + random.IntN(30) {
			in.Pods = append(in.Pods, up([]string{"a", "b", "old"}[random.IntN(3)]))
		}
		outdated := func(pod assess.Pod) bool { return pod.PlannedRevision != "c" }
		for reconcile := 0; slices.ContainsFunc(in.Pods, outdated); reconcile++ {
			down := in.reconcile(random)
			if down > in.MaxUnavailable || reconcile > 1000 {
				t.Fatalf("seed %d, reconcile %d: %d pods down of %d allowed", seed, reconcile, down, in.MaxUnavailable)
			}
		}
	}
}

// reconcile makes the planned moves, and returns how many pods are down then. About half of them recover afterwards.
func (in input) reconcile(random *rand.Rand) (down int) {
	moved, _ := in.plan()
	for _, i := range moved {
		destination := in.Goal.Destination(in.Pods[i].PlannedRevision)
		in.Pods[i] = assess.Pod{PlannedRevision: destination, State: assess.TakenDown}
	}
	for i, pod := range in.Pods {
		if pod.TakenDown() {
			down++
		}
		if random.IntN(2) == 0 {
			in.Pods[i] = up(pod.PlannedRevision)
		}
	}
	return down
}

package stages

import (
	"cmp"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// Scaling says who sets the primary's size.
type Scaling int

const (
	// ByReplicas gives the primary each number of replicas that the user asks of the target.
	ByReplicas Scaling = iota
	// ByCopiedAutoscaler is Refit's copy of the autoscaler in autoscalerRef.
	ByCopiedAutoscaler
	// ByUsersAutoscaler is an autoscaler that the user has written for the primary. Refit never resizes such a primary.
	ByUsersAutoscaler
)

// newReplicas is the size that the user has asked for and the primary has not been given yet, or zero. Each request
// is carried out once, so a primary that someone has scaled by hand stays as it is.
func (d *decider) newReplicas() int32 {
	if d.PrimaryScaling != ByReplicas || d.Target.AskedReplicas == d.Primary.AskedReplicas {
		return 0
	}
	return d.Target.AskedReplicas
}

// trackCapacity records how many pods the whole load needs, which is the primary's size while it has all the traffic.
// A run can wait hours for its confirmation, and an autoscaler may change that size meanwhile.
func (d *decider) trackCapacity() {
	beforeTraffic := d.inStage(flagger.StageConfirming, flagger.StageRecycling, flagger.StageStarting)
	if beforeTraffic && d.run.Route.Weight == 0 && d.Primary.Exists {
		d.run.Capacity = d.Primary.Wanted
	}
	d.run.Capacity = cmp.Or(d.newReplicas(), d.run.Capacity)
}

// planSizes says how large the primary should be, and which request for replicas the target should have on record.
func (d *decider) planSizes() {
	plan, run := &d.Plan, d.run
	plan.PrimaryReplicas = d.newReplicas()

	// The primary's autoscaler would shrink it as traffic moves to the canary, but a rollback returns all of that traffic
	// at once.
	hasTraffic := d.canaryMayHaveTraffic() && (run.Route != (flagger.Route{}) || run.Pending != nil)
	if hasTraffic && d.PrimaryScaling != ByUsersAutoscaler {
		plan.PrimaryMinReplicas = run.Capacity
	}

	plan.AskedReplicas = d.askedReplicas()
}

// askedReplicas is the request that the target should have on record. While an autoscaler scales the primary, a request
// lasts only as long as one apply: Helm sets the replicas first and deletes the autoscaler afterwards. An older request
// must not resize the primary when the autoscaler is removed.
func (d *decider) askedReplicas() int32 {
	asked, ignoredSince := d.Target.AskedReplicas, &d.status.ReplicasIgnoredSince
	autoscaled := d.PrimaryScaling != ByReplicas
	if !autoscaled || asked == 0 {
		*ignoredSince = nil
	}
	switch {
	case autoscaled && asked > 0 && d.timerExpired(ignoredSince, sameApply):
		return 0
	case !autoscaled && d.targetSizedByUser():
		return d.Target.Wanted
	default:
		return asked
	}
}

// targetSizedByUser reports whether the target's replicas are a request that admission has not noted. That is so when
// the Canary first takes over, and after `kubectl scale` between runs.
func (d *decider) targetSizedByUser() bool {
	if !d.Target.Scales || d.Target.Wanted == 0 {
		return false
	}
	if !d.TargetMarked {
		return d.run.Stage == flagger.StageSwitching
	}
	stored := d.Canary.Status.Run
	return stored != nil && stored.Stage == flagger.StageEnded
}

// canarySize is the fewest pods that the target may have while it gets this weight.
func (d *decider) canarySize(weight int32) int32 {
	if d.ScalerMin == 0 {
		return max(1, d.run.Capacity)
	}
	// An A/B route has the weight 100, and nothing says what share of the requests match it.
	if d.Settings.Strategy == ABTesting && d.run.Stage != flagger.StageCovering {
		weight = 0
	}
	// An autoscaler adds pods only after the load has arrived, so the step's share of the capacity comes first.
	share := (d.run.Capacity*weight + 99) / 100
	return max(share, d.ScalerMin)
}

// canaryReady reports whether the canary has the pods for this weight.
func (d *decider) canaryReady(weight int32) bool {
	largeEnough := !d.Target.Scales || d.Target.Wanted >= d.canarySize(weight)
	return largeEnough && d.Target.serving(d.Settings.CanaryReady)
}

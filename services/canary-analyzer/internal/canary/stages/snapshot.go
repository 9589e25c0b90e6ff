// Package stages decides what a Canary does next. It is pure.
//
// A run is a sequence of stages, kept in status. Each stage says what the cluster should look like, and
// ends when it does. In every one the order is the same: capacity ready, route changed, drained, pods removed.
package stages

import (
	"time"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/steering"
)

// Snapshot is what the cluster holds about one Canary.
type Snapshot struct {
	Canary   *flagger.Canary
	Settings Settings
	Now      time.Time
	// Live is the revision of the target and its configs, and Configs are their checksums. If they cannot
	// be read, Live is empty and Unreadable says why.
	Live       string
	Configs    map[string]string
	Unreadable Problem
	// Unstartable says why no run may start, if anything does.
	Unstartable Problem
	// Halt says why no run may advance. Its checks go on, and so does a promotion or rollback that has begun.
	Halt string
	// Undo is the request to answer, if there is one.
	Undo *steering.UndoRequest

	Target, Primary Pods
	// PrimaryRevision is the one that the primary was last given.
	PrimaryRevision string
	// PrimaryInherited is set until Refit has given it one.
	PrimaryInherited bool
	// Guarded is set if changes to the target's template are being held.
	Guarded bool
	// Recreates is set if the primary loses all its pods when it is updated.
	Recreates bool
	// ScalerMin is the least that the target's autoscaler allows, or zero if there is none.
	ScalerMin int32
	// Answer is that to the run's latest Call, if it has come.
	Answer *Answer
	// Gate is the status of the run's GateRun, if there is one.
	Gate refit.GateRunStatus
}

// Problem is something that the user has to put right.
type Problem struct{ Reason, Message string }

// Pods counts the pods of the target or of the primary.
type Pods struct {
	Exists bool
	// Scales is set if their number can be chosen, and Stopped if there are to be none.
	Scales, Stopped bool
	// Observed is set once their controller has seen the latest spec, and Stuck if it has given up on that.
	Observed, Stuck                   bool
	Wanted, Total, Updated, Available int32
}

// needed is how many of so many pods a threshold asks for. It is never none of some.
func needed(pods, threshold int32) int32 { return min(pods, max(1, pods*threshold/100)) }

func (p Pods) ready(threshold int32) bool {
	return p.Exists && p.Observed && p.Updated >= p.Wanted && p.Total <= p.Updated &&
		p.Available >= needed(p.Wanted, threshold)
}

// serving is ready, with at least one pod.
func (p Pods) serving(threshold int32) bool {
	return p.ready(threshold) && !p.Stopped && p.Available > 0
}

// Side is what the apex Service leads to.
type Side int

// The sides. Until a primary is ready, the Service is left as the user made it.
const (
	Untouched Side = iota
	ToPrimary
	ToTarget
)

// Size is what becomes of the target's pods.
type Size int

// The sizes.
const (
	AsIs Size = iota
	Running
	Stopped
)

// Plan is what the cluster should look like now. Carrying it out twice changes nothing.
type Plan struct {
	// Frozen leaves everything as it is.
	Frozen bool
	// Primary is the revision that the primary should have, and Trial the one behind the canary's Service.
	Primary, Trial string
	// PrimaryReplicas is its size when it is given that revision, or zero to keep the one that it has.
	PrimaryReplicas int32
	// Floor is the size that neither it nor its autoscaler may go below.
	Floor int32
	// RefreshScaler copies the target's autoscaler anew.
	RefreshScaler bool
	// Apex also says what the route does: ToPrimary applies the run's, and ToTarget restores the user's.
	Apex Side
	// Target has at least TargetReplicas if it is Running.
	Target         Size
	TargetReplicas int32
	Guard          bool
	Call           *Call
	// Finish lets a deleted Canary go. With Keep, its objects stay and go on serving.
	Finish, Keep bool
}

// Call is one round of webhooks and metrics, in this order. It stops at the first that does not pass.
type Call struct {
	// Token tells it from the run's other calls.
	Token string
	Phase flagger.Phase
	// Rollback asks the rollback hooks.
	Rollback bool
	Hooks    flagger.HookType
	Metrics  bool
	Confirm  flagger.HookType
}

// Answer is what a Call came to.
type Answer struct {
	Token string
	// RollBack, Failure, NoData and Refusal each say which hook or metric, and why.
	RollBack, Failure, NoData, Refusal string
	// Muted is set if that refusal raises no alert.
	Muted    bool
	Readings []flagger.Reading
}

// Event is something to tell people of.
type Event struct {
	Reason, Message string
	// Severity is empty for one that raises no alert.
	Severity refit.Severity
	Warning  bool
}

// Decision is what follows from a snapshot.
type Decision struct {
	// Status lacks its conditions, which Conclude adds.
	Status flagger.CanaryStatus
	Plan   Plan
	Events []Event
	// Waiting says what for. Stalled is set if only the user can end that.
	Waiting Problem
	Stalled bool
	// WakeAt is when time alone changes the decision, or zero.
	WakeAt time.Time
}

package stages

import (
	"cmp"
	"slices"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
)

// evidence is what the metrics have said in favour of one run, counted apart from its status.
type evidence struct{ passes, topWeight int32 }

// checkRoute comes before each write of the route.
func (h *history) checkRoute(apex Destination, run *flagger.Run) {
	// The planner answers for what it has done itself, seen or not, but cannot know of a fault that is on its way.
	canary, primary := h.target.up(), h.primary.up()
	if h.cache.blind {
		canary, primary = h.cache.target.Available, h.cache.primary.Available
	}
	more, less := run.Route.Weight > h.route.Weight, run.Route.Weight < h.route.Weight
	advances := more && run.Outcome == ""
	switch {
	case h.overtaken:
	case canary == 0 && (more || (apex == ToTarget && h.apex != ToTarget)):
		h.fail("a canary with no ready pods got more traffic")
	case more && canary < h.podsFor(run):
		h.fail("the canary got more traffic than it has pods for")
	case primary == 0 && less:
		h.fail("a primary with no ready pods got more traffic")
	case advances && !h.cache.blind && h.target.count(func(p pod) bool { return p.revision != run.Revision }) > 0:
		h.fail("a step sent traffic to pods of another revision")
	case advances && h.Canary.Spec.Suspend:
		h.fail("a suspended run took a step")
	}
}

// podsFor is the least that has to be ready for a run's route. Only an autoscaled canary is sized by its share,
// which is not known for requests that match. And any pod is better than a primary that has none.
func (h *history) podsFor(run *flagger.Run) int32 {
	if h.ScalerMin == 0 || run.Stage == flagger.StageUpdating || (h.Settings.Strategy == ABTesting && run.Outcome == "") {
		return 1
	}
	return h.primary.Wanted * run.Route.Weight / 100 * h.Settings.CanaryReady / 100
}

// checkTarget comes before each write of the target.
func (h *history) checkTarget(replicas int32, guarded bool) {
	run := h.run()
	handedBackByHand := h.Canary.DeletionTimestamp != nil && h.Canary.Annotations[refit.PromoteAnnotation] == run.Name
	switch {
	case replicas > h.target.Wanted && run.Outcome == flagger.OutcomeRejected && h.target.template == run.Revision &&
		h.target.template != h.Canary.Status.LastPromotedSpec && !handedBackByHand:
		h.fail("a rejected revision got more pods")
	case replicas == 0 && h.target.Wanted > 0 && (h.route.Weight > 0 || h.apex == ToTarget):
		h.fail("a canary that has traffic lost its pods")
	case replicas == 0 && h.target.Wanted > 0 && h.Settings.HasRouter && h.Now.Before(h.routedAt.Add(h.Settings.Drain)):
		h.fail("the canary lost its pods before its traffic had drained")
	case !guarded && h.target.guarded && h.route.Weight > 0 && h.primary.up() > 0 && h.run().Outcome != "":
		h.fail("a canary that has traffic was opened to edits")
	}
}

// checkPrimary comes before each write of the primary.
func (h *history) checkPrimary(revision string, replicas int32) {
	run := h.run()
	switch {
	case replicas != h.primary.Wanted && h.PrimaryScaling == ByUsersAutoscaler:
		h.fail("a primary that the user's autoscaler scales was resized")
	case revision == h.primary.template:
	case revision == h.Canary.Status.LastPromotedSpec && slices.Contains(h.proven, revision):
	case revision == run.Revision && (h.forced[revision] || h.Canary.Spec.SkipAnalysis || h.passed(run)):
		h.proven = append(h.proven, revision)
	default:
		h.fail("the primary got " + revision + ", which neither passed nor was forced")
	}
}

// checkRelease comes before each change of what the user's tools are told.
func (h *history) checkRelease(release canarytarget.Release) {
	live, run := h.target.template, h.run()
	switch {
	case release.State == canarytarget.Served && h.primary.template != live:
		h.fail("tools were told that " + live + " is out, and the primary does not have it")
	case release.State == canarytarget.Rejected && (run.Outcome != flagger.OutcomeRejected || run.Revision != live):
		h.fail("tools were told that " + live + " was rejected")
	}
}

func (h *history) passed(run *flagger.Run) bool {
	analysis, got := h.Canary.Spec.Analysis, h.evidence[run.Name]
	switch {
	case h.Canary.Annotations[refit.GateAnnotation] != "" && h.gates[run.Name].State != gate.Passed:
		return false
	case analysis.Iterations > 0:
		return got.passes >= analysis.Iterations
	case len(analysis.StepWeights) > 0:
		return got.topWeight >= slices.Max(analysis.StepWeights)
	default:
		return got.topWeight >= cmp.Or(analysis.MaxWeight, 100)
	}
}

// checkWaitingDeletion is for a deleted Canary that has come to rest, with a target that was not promoted.
func (h *history) checkWaitingDeletion() {
	switch {
	case !h.last.Stalled:
		h.fail("a deletion waits, and does not say so")
	case h.apex != ToPrimary || h.route != (flagger.Route{}) || h.primary.up() == 0:
		h.fail("a deletion waits, and the primary does not serve")
	}
}

// checkEnd is for a history that has nothing left to wake it.
func (h *history) checkEnd() {
	run, status, live := h.run(), h.Canary.Status, h.target.template
	switch {
	case h.Canary.DeletionTimestamp != nil:
		h.fail("a deleted Canary stayed")
	case run.Stage != flagger.StageEnded:
		h.fail("it fell asleep in the middle of a run")
	case h.route != (flagger.Route{}) || len(h.target.pods) > 0 || h.target.guarded:
		h.fail("the canary was left with traffic, pods or a guard")
	case h.primary.template != status.LastPromotedSpec || h.primary.up() == 0:
		h.fail("the primary does not serve the promoted revision")
	case live != status.LastPromotedSpec && (run.Outcome != flagger.OutcomeRejected || run.Revision != live):
		h.fail(live + " was neither promoted nor rejected")
	case h.target.release.State == canarytarget.Pending:
		h.fail("tools were left waiting for " + live)
	case h.target.AskedReplicas > 0 && h.primary.Wanted != h.target.AskedReplicas:
		h.fail("the primary lacks the replicas that the user asked for")
	}
	canary, target, primary := h.Canary, h.target.version, h.primary.version
	h.Now = h.Now.Add(24 * time.Hour)
	h.pass()
	if h.Canary != canary || h.target.version != target || h.primary.version != primary || h.last.Plan.Call != nil ||
		len(h.last.Events) > 0 ||
		!h.last.WakeAt.IsZero() {
		h.fail("another pass, a day later, was not silent")
	}
}

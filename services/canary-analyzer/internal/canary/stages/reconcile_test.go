package stages

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/canarytarget"
	"refit.dev/shared/steering"
)

// cache is the controller's. Each kind has an informer of its own, so a Canary and its Deployments lag
// apart, and neither goes back in time.
type cache struct {
	canary          *flagger.Canary
	target, primary fleet
	// blind is set while it has yet to show what a user or a crash has done to the pods.
	blind bool
	// behind is set while it has yet to show the controller's own write to a Deployment, as consistency.Writes tells.
	behind bool
}

// pass does what package canary does with a decision. It stores it before it acts, and writes nothing at
// all from a Canary that has changed since it was read.
func (h *history) pass() {
	seen, snapshot := h.cache, h.Snapshot
	if seen.behind {
		return
	}
	snapshot.Canary, snapshot.TargetRevision, snapshot.TargetHeld = seen.canary, seen.target.template, seen.target.guarded
	snapshot.Target, snapshot.Primary = seen.target.Pods, seen.primary.Pods
	snapshot.PrimaryRevision, snapshot.TargetRelease = seen.primary.template, seen.target.release
	snapshot.Gate = h.gates[seen.canary.Status.Run.Name]
	if seen.canary.DeletionTimestamp == nil {
		snapshot.Undo = steering.PendingUndo(
			seen.canary.Annotations,
			seen.canary.Status.Undo,
			snapshot.TargetRevision,
			func(string) bool { return true },
		)
	}
	decision := Decide(snapshot)
	if call := decision.Plan.Call; call == nil {
		h.asked = nil
	} else if snapshot.Answer = h.await(*call, decision.Status.Run); snapshot.Answer != nil {
		decision = Decide(snapshot)
	}
	if h.last, h.woken = decision, false; seen.canary != h.Canary {
		return
	}
	if !equality.Semantic.DeepEqual(decision.Status, h.Canary.Status) || len(decision.Events) > 0 {
		h.save(&decision)
	}
	if h.Now.Before(h.killedUntil) {
		h.woken = true
		return
	}
	h.gone = decision.Plan.Action.Finalizes()
	if decision.Plan.Action == Apply {
		h.act(&decision)
	}
	if decision.Plan.Action == OnlyReport && h.cache.target.version == h.target.version {
		h.report(decision.Plan.Release)
	}
	h.save(&decision)
}

// await makes a call in the background, and only for a stage that has been stored.
func (h *history) await(call Call, run *flagger.Run) *Answer {
	if stored := h.cache.canary.Status.Run; stored.Name != run.Name || stored.Stage != run.Stage {
		return nil
	}
	if h.asked == nil || h.asked.Token != call.Token {
		h.asked, h.answeredAt = new(h.reply(call, run)), h.Now.Add(time.Duration(1+h.dice.IntN(3))*time.Second)
		h.asked.Token = call.Token
	}
	if h.Now.Before(h.answeredAt) {
		return nil
	}
	return h.asked
}

func (h *history) save(decision *Decision) {
	status := decision.StatusWithConditions(
		Snapshot{Canary: h.Canary, TargetRevision: h.cache.target.template, Now: h.Now},
	)
	if decision.Status = *status.DeepCopy(); !equality.Semantic.DeepEqual(status, h.Canary.Status) {
		h.edit().Status = status
		h.note(string(status.Run.Stage), status.Run.Name, status.Run.Revision, status.Run.Reason, decision.Waiting.Reason)
	}
}

// act writes a Deployment only if the cache shows it to differ, and under that copy's optimistic lock.
func (h *history) act(decision *Decision) {
	plan, run := decision.Plan, decision.Status.Run
	if written := h.writePrimary(plan); !written && run.Stage != flagger.StageReturning {
		return
	}

	h.checkRoute(plan.Apex, run)
	if run.Route != h.route {
		h.route, h.routedAt = run.Route, h.Now
		h.note("routed", fmt.Sprint(h.route))
	}
	h.apex, h.overtaken = plan.Apex, false
	decision.RecordRouted("", h.Settings, h.Now)

	seen := h.cache.target
	if seen.version != h.target.version {
		return
	}
	replicas := map[Size]int32{AsIs: seen.Wanted, Running: max(seen.Wanted, plan.TargetReplicas)}[plan.Target]
	if replicas != seen.Wanted || plan.HoldTarget != seen.guarded || plan.AskedReplicas != seen.AskedReplicas {
		h.checkTarget(replicas, plan.HoldTarget)
		h.target.write(h.target.template, replicas, plan.HoldTarget)
		h.target.AskedReplicas = plan.AskedReplicas
		h.cache.behind = true
	}
	h.report(plan.Release)
}

// writePrimary reports false after a conflict.
func (h *history) writePrimary(plan Plan) bool {
	seen := h.cache.primary
	replicas, asked := max(cmp.Or(plan.PrimaryReplicas, seen.Wanted), plan.PrimaryMinReplicas), seen.AskedReplicas
	if plan.PrimaryReplicas > 0 || plan.AskedReplicas == 0 {
		asked = plan.PrimaryReplicas
	}
	if plan.PrimaryRevision == seen.template && replicas == seen.Wanted && asked == seen.AskedReplicas {
		return true
	}
	if seen.version != h.primary.version {
		return false
	}
	h.checkPrimary(plan.PrimaryRevision, replicas)
	h.primary.write(plan.PrimaryRevision, replicas, false)
	h.primary.AskedReplicas = asked
	h.cache.behind = true
	h.note("primary written", plan.PrimaryRevision, fmt.Sprint(replicas))
	return true
}

func (h *history) report(release canarytarget.Release) {
	if release == h.target.release {
		return
	}
	h.checkRelease(release)
	h.target.release = release
	h.target.version++
	h.cache.behind = true
}

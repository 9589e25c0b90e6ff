package stages

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/canary-analyzer/internal/gate"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
	"refit.dev/shared/steering"
)

// flaw is what is wrong with a revision.
type flaw string

const (
	sound        flaw = ""
	breaches     flaw = "breaches"
	deadAsCanary flaw = "dead as the canary"
	deadAsStable flaw = "dead as the primary"
)

// disturb does one thing that a user or a fault might.
func (h *history) disturb() {
	switch roll := h.dice.IntN(24); {
	case roll < 4:
		h.release()
	case roll < 6:
		h.setTemplate(fmt.Sprint("v", 1+h.dice.IntN(len(h.flaws))))
	case roll < 10:
		key := oneOf(
			h.dice,
			refit.AbortAnnotation,
			refit.AbortAnnotation,
			refit.RetryAnnotation,
			refit.RetryAnnotation,
			refit.PromoteAnnotation,
		)
		h.forced[h.run().Revision] = h.forced[h.run().Revision] || key == refit.PromoteAnnotation
		h.command(key, h.run().Name)
	case roll < 11:
		to := slices.DeleteFunc(
			slices.Clone(h.proven),
			func(revision string) bool { return h.flaws[revision] == deadAsStable },
		)
		h.command(
			refit.UndoAnnotation,
			steering.NewUndo(h.target.template, oneOf(h.dice, to...), h.Now.Format("150405")).Text,
		)
	case roll < 13:
		h.edit().Spec.Suspend = h.dice.IntN(3) == 0
		h.note("suspend", fmt.Sprint(h.Canary.Spec.Suspend))
	case roll < 14:
		h.Pause, h.woken = oneOf(h.dice, "", "", "Frozen."), true
		h.note("halt", h.Pause)
	case roll < 16:
		side := oneOf(h.dice, "canary", "primary")
		map[string]*fleet{"canary": &h.target, "primary": &h.primary}[side].crash()
		h.cache.blind, h.overtaken = true, h.run().Route != h.route
		h.note("crash", side)
	case roll < 17:
		// The process dies between storing a decision and acting on it, and forgets its call.
		h.killedUntil, h.asked, h.woken = h.Now.Add(3*time.Second), nil, true
		h.note("killed")
	case roll < 18 && h.dice.IntN(3) == 0:
		h.edit().DeletionTimestamp = new(metav1.NewTime(h.Now))
		h.note("deleted")
	case roll >= 20:
		h.editApp()
	}
}

// editApp changes the target's replicas, its autoscaler or its Service.
func (h *history) editApp() {
	switch h.dice.IntN(4) {
	case 0:
		// Admission keeps the replicas of an apply, and notes them.
		h.setAskedReplicas(1 + h.dice.Int32N(6))
	case 1:
		// It lets `kubectl scale` through only for a target that the primary serves.
		if h.target.Wanted == 0 && h.target.release.State == canarytarget.Served {
			h.target.write(h.target.template, 1+h.dice.Int32N(6), h.target.guarded)
			h.note("scaled", fmt.Sprint(h.target.Wanted))
		}
	case 2:
		h.setScaling(oneOf(h.dice, ByReplicas, ByCopiedAutoscaler, ByUsersAutoscaler))
	case 3:
		h.MovesPort, h.woken = !h.MovesPort, true
		h.note("port moved", fmt.Sprint(h.MovesPort))
	}
}

func (h *history) setAskedReplicas(replicas int32) {
	if replicas != h.target.AskedReplicas && h.target.release.State == canarytarget.Served {
		h.target.release.State = canarytarget.Pending
	}
	h.target.AskedReplicas = replicas
	h.target.version++
	h.note("replicas applied", fmt.Sprint(replicas))
}

func (h *history) setScaling(scaling Scaling) {
	h.PrimaryScaling, h.ScalerMin, h.woken = scaling, 0, true
	if scaling == ByCopiedAutoscaler {
		h.ScalerMin = 1 + h.dice.Int32N(2)
	}
	h.note("scaling", fmt.Sprint(scaling))
}

func (h *history) release() {
	revision := fmt.Sprint("v", len(h.flaws)+1)
	h.flaws[revision] = oneOf(h.dice, sound, sound, sound, sound, breaches, breaches, deadAsCanary, deadAsStable)
	h.setTemplate(revision)
}

func (h *history) setTemplate(revision string) {
	if revision != h.target.template {
		h.target.release = canarytarget.Release{State: canarytarget.Pending}
	}
	h.target.write(revision, h.target.Wanted, h.target.guarded)
	h.cache.blind = true
	h.note("edited", revision, string(h.flaws[revision]))
}

func (h *history) command(key, value string) {
	metav1.SetMetaDataAnnotation(&h.edit().ObjectMeta, key, value)
	h.note(key, value)
}

// reply is that of hooks and metrics, which tell the truth once the history is left in peace.
func (h *history) reply(call Call, run *flagger.Run) (answer Answer) {
	switch {
	case call.Rollback && len(h.Canary.Spec.Analysis.Hooks(flagger.Rollback)) > 0 && h.mishap(30):
		return Answer{RollBack: "Go back."}
	case call.Hooks != "" && h.mishap(12), call.Metrics && h.flaws[run.Revision] == breaches:
		return Answer{Failure: "It failed."}
	case call.Metrics && h.mishap(h.outages):
		answer.NoData = "No data."
	}
	if len(h.Canary.Spec.Analysis.Hooks(call.Confirm)) > 0 && call.Confirm != "" && h.mishap(3) {
		answer.Refusal = "Not yet."
	}
	// To proceed without data is the user's own choice.
	got := h.evidence[run.Name]
	if call.Metrics && (answer.NoData == "" || h.Settings.OnInconclusive == refit.InconclusiveProceed) {
		h.evidence[run.Name] = evidence{got.passes + 1, max(got.topWeight, h.route.Weight)}
	}
	return answer
}

// judge moves a run's Gate on by one phase.
func (h *history) judge() {
	run := h.run()
	result := h.gates[run.Name]
	switch {
	case run.Gate == "" || run.Outcome != "" || result.State.Final():
		return
	case result.State == gate.NotStarted:
		result.State = gate.Judging
	case run.Stage != flagger.StageAnalysing:
		return
	case h.mishap(20):
		result = gate.Result{State: gate.Failed, Reason: "Worse"}
	case run.Passed:
		result.State = gate.Passed
	default:
		return
	}
	h.gates[run.Name] = result
	h.woken = true
}

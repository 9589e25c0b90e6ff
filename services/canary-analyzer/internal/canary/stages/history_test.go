package stages

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"refit.dev/services/canary-analyzer/internal/gate"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// history takes an initialized cluster through whatever its seed brings. A pass is made only when something
// would wake the controller, so a decision that forgets to ask for that shows as a run that never ends.
type history struct {
	*cluster
	dice *rand.Rand
	// lag and outages are the odds against a cache that falls behind, and a check with no data.
	lag, outages int
	peace        bool
	flaws        map[string]flaw
	log          []string

	target, primary fleet
	gates           map[string]gate.Result
	apex            Destination
	routedAt        time.Time
	gone            bool
	// overtaken is set if pods were lost between the storing of a route and its writing.
	overtaken bool

	cache                   cache
	woken                   bool
	asked                   *Answer
	answeredAt, killedUntil time.Time

	evidence map[string]evidence
	forced   map[string]bool
	proven   []string
}

func TestRandomHistories(t *testing.T) {
	const seeds = 400
	var ends []string
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := newHistory(t, seed)
			h.play()
			ends = append(ends, h.run().Reason)
		})
	}
	// Histories that never got far would hold every invariant. One that is replayed alone need not get anywhere.
	for _, reason := range []string{
		"Passed",
		ReasonSkipped,
		"Aborted",
		"Reverted",
		"Deleted",
		"ThresholdReached",
		"CanaryNotReady",
		"PromotionFailed",
		flagger.ReasonUndone,
	} {
		if len(ends) == seeds && !slices.Contains(ends, reason) {
			t.Errorf("no history ended with %s", reason)
		}
	}
}

func oneOf[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func randomAnalysis(dice *rand.Rand, routes bool) flagger.Analysis {
	analysis := flagger.Analysis{Iterations: 1 + dice.Int32N(3)}
	if routes {
		analysis = oneOf(dice, analysis, flagger.Analysis{Iterations: analysis.Iterations, Match: []flagger.Match{{}}},
			flagger.Analysis{StepWeight: 20 + dice.Int32N(40), MaxWeight: oneOf[int32](dice, 0, 50)},
			flagger.Analysis{StepWeights: []int32{1 + dice.Int32N(50), oneOf[int32](dice, 60, 100)}})
	}
	analysis.Mirror, analysis.StepWeightPromotion, analysis.Threshold = dice.IntN(
		4,
	) == 0, oneOf[int32](
		dice,
		0,
		0,
		40,
	), dice.Int32N(
		4,
	)
	analysis.PrimaryReadyThreshold, analysis.CanaryReadyThreshold = new(
		oneOf[int32](dice, 100, 50, 0),
	), new(
		oneOf[int32](dice, 100, 50, 0),
	)
	for _, kind := range []flagger.HookType{
		flagger.ConfirmRollout,
		flagger.ConfirmTrafficIncrease,
		flagger.ConfirmPromotion,
		flagger.Rollback,
		flagger.PostRollout,
	} {
		if dice.IntN(4) == 0 {
			analysis.Webhooks = append(analysis.Webhooks, flagger.Webhook{Type: kind})
		}
	}
	return analysis
}

func newHistory(t *testing.T, seed uint64) *history {
	t.Helper()
	dice := rand.New(rand.NewPCG(seed, 0))
	routes := dice.IntN(8) > 0
	w := newCluster(
		t,
		randomAnalysis(dice, routes),
		oneOf(dice, nil, nil, nil, map[string]string{refit.GateAnnotation: "gate"}),
	)
	w.Canary.Spec.SkipAnalysis = dice.IntN(12) == 0
	w.Canary.Spec.RevertOnDeletion = new(dice.IntN(4) > 0)
	w.Recreates = dice.IntN(4) == 0
	if dice.IntN(3) == 0 {
		w.PrimaryScaling, w.ScalerMin = ByCopiedAutoscaler, 1+dice.Int32N(2)
	}
	w.Settings, w.Answer = SettingsOf(w.Canary, routes, Defaults{Drain: oneOf(dice, 0, 2*time.Second, 4*time.Second)}), nil
	w.Settings.Interval, w.Settings.ProgressDeadline, w.Settings.NoDataDeadline = 3*time.Second, oneOf(
		dice,
		20*time.Second,
		time.Minute,
	), 10*time.Second
	w.Settings.OnInconclusive = oneOf(
		dice,
		w.Settings.OnInconclusive,
		refit.InconclusiveProceed,
		refit.InconclusiveRollBack,
	)
	return &history{
		cluster: w,
		dice:    dice,
		lag:     oneOf(dice, 1000, 20, 6),
		outages: oneOf(dice, 1000, 4, 1),
		flaws:   map[string]flaw{w.TargetRevision: sound},
		target: newFleet(
			w.TargetRevision,
			w.Target,
			w.Recreates,
		),
		primary:  newFleet(w.TargetRevision, w.Primary, w.Recreates),
		gates:    map[string]gate.Result{},
		evidence: map[string]evidence{},
		forced:   map[string]bool{},
		proven:   []string{w.TargetRevision},
	}
}

func (h *history) play() {
	h.refresh(true, true)
	h.release()
	var canaryAt, fleetsAt int
	calm := oneOf(h.dice, 4, 12)
	for second := range h.dice.IntN(120) {
		if h.dice.IntN(calm) == 0 {
			h.disturb()
		}
		for _, at := range []*int{&canaryAt, &fleetsAt} {
			if *at < second && h.mishap(h.lag) {
				*at = second + 1 + h.dice.IntN(6)
			}
		}
		h.second(canaryAt <= second, fleetsAt <= second)
		if h.gone {
			return
		}
	}
	h.peace, h.Pause, h.edit().Spec.Suspend = true, "", false
	h.note("peace")
	for range 1000 {
		busy, stable := h.second(true, true), h.Canary.Status.LastPromotedSpec
		switch {
		case h.gone:
			return
		case busy:
		case h.Canary.DeletionTimestamp != nil && h.target.template != stable:
			h.checkWaitingDeletion()
			h.setTemplate(stable)
		default:
			h.checkEnd()
			return
		}
	}
	h.fail("it never came to rest")
}

// second lets one go by, and reports whether anything is still to come.
func (h *history) second(showCanary, showFleets bool) bool {
	h.Now = h.Now.Add(time.Second)
	before := h.target.version + h.primary.version
	for _, side := range []struct {
		*fleet
		fatal flaw
	}{{&h.target, deadAsCanary}, {&h.primary, deadAsStable}} {
		if !h.mishap(4) {
			side.turn(func(revision string) bool { return h.flaws[revision] != side.fatal && !h.mishap(3) })
		}
	}
	h.judge()
	h.refresh(showCanary, showFleets)
	timed := !h.last.WakeAt.IsZero()
	if h.woken || (timed && !h.Now.Before(h.last.WakeAt)) || (h.asked != nil && h.Now.Equal(h.answeredAt)) {
		h.pass()
		return true
	}
	return timed || h.Now.Before(h.answeredAt) || before != h.target.version+h.primary.version || h.creating()
}

// creating reports whether a pod may yet get ready.
func (h *history) creating() bool {
	return h.target.count(func(p pod) bool { return !p.ready && h.flaws[p.revision] != deadAsCanary })+
		h.primary.count(func(p pod) bool { return !p.ready && h.flaws[p.revision] != deadAsStable }) > 0
}

func (h *history) refresh(canary, fleets bool) {
	if canary && h.cache.canary != h.Canary {
		h.cache.canary, h.woken = h.Canary, true
	}
	if fleets {
		h.woken = h.woken || h.cache.target.version != h.target.version || h.cache.primary.version != h.primary.version
		h.cache.target, h.cache.primary, h.cache.blind, h.cache.behind = h.target, h.primary, false, false
	}
}

// edit returns the next version of the Canary. The cache keeps the one that it has.
func (h *history) edit() *flagger.Canary {
	h.Canary = h.Canary.DeepCopy()
	return h.Canary
}

func (h *history) mishap(odds int) bool { return !h.peace && h.dice.IntN(odds) == 0 }

func (h *history) note(words ...string) {
	stale := ""
	if h.cache.target.version != h.target.version || h.cache.primary.version != h.primary.version {
		stale = " (stale)"
	}
	h.log = append(h.log, fmt.Sprint(h.Now.Unix()%1e4, " ", strings.Join(words, " "), stale))
}

func (h *history) fail(violation string) {
	h.t.Helper()
	h.t.Fatalf(
		"%s\n%+v, recreating: %t\ncanary %+v\nprimary %+v\n%s",
		violation,
		h.Settings,
		h.Recreates,
		h.target,
		h.primary,
		strings.Join(h.log[max(0, len(h.log)-25):], "\n"),
	)
}

package rollout_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/preflight"
	"refit.dev/shared/rollout"
)

// newPodsAlways is a history in which every change needs new pods.
type newPodsAlways struct{ rollout.Changes }

func (newPodsAlways) Obstacle(rollout.PodInfo, string) string { return "env differs" }
func (newPodsAlways) NeedsNewPods(_, _ string) bool           { return false }

func (newPodsAlways) Pulls(rollout.PodInfo, string) ([]preflight.Image, []corev1.LocalObjectReference) {
	return nil, nil
}

type simulatedPod struct {
	*corev1.Pod
	revision string
	// place is the ordinal or node of a set's pod.
	place int
}

func (p *simulatedPod) serves() bool {
	records, _ := podupdate.Read(p.Pod)
	return podupdate.Available(p.Pod, records)
}

// replacedWorkload stands in for a workload's controller, its kubelets and the analyzer. A revision whose name starts
// with "bad" never gets ready.
type replacedWorkload struct {
	*testing.T
	random      *rand.Rand
	replacement rollout.Replacement
	replicas    int
	gated       bool
	paused      bool
	desired     string
	unchecked   string

	now     time.Time
	status  refit.RolloutStatus
	verdict *bus.Verdict
	pods    []*simulatedPod
	made    int
	// candidatePlaces are those of a set whose next pod gets the candidate.
	candidatePlaces map[int]bool
	log             []string
}

func newReplacedWorkload(t *testing.T, seed uint64) *replacedWorkload {
	random := rand.New(rand.NewPCG(seed, 0))
	w := &replacedWorkload{
		T: t, random: random, replicas: 1 + random.IntN(7), gated: random.IntN(3) > 0, desired: "good-0",
		now: time.Unix(1e9, 0), candidatePlaces: map[int]bool{},
	}
	w.replacement = []rollout.Replacement{
		{MaxSurge: 1 + random.IntN(3), MaxUnavailable: random.IntN(3)},
		{MaxUnavailable: 1 + random.IntN(3)},
		{Recreate: true, MaxUnavailable: w.replicas},
		{Identity: rollout.Ordinals, MaxUnavailable: 1 + random.IntN(2)},
		{Identity: rollout.Nodes, MaxUnavailable: 1 + random.IntN(3)},
		{Identity: rollout.Nodes, MaxSurge: 1 + random.IntN(2)},
	}[seed%6]
	w.replacement.Required = "env differs"
	for place := range w.replicas {
		w.create(w.desired, place).Status.Conditions[0].Status = corev1.ConditionTrue
	}
	return w
}

func (w *replacedWorkload) isSet() bool { return w.replacement.Identity != 0 }

func (w *replacedWorkload) create(revision string, place int) *simulatedPod {
	w.made++
	name := fmt.Sprintf("pod-%d", w.made)
	pod := &simulatedPod{revision: revision, place: place, Pod: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         "shop",
			Name:              name,
			UID:               types.UID(name),
			CreationTimestamp: metav1.NewTime(w.now),
		},
		Status: corev1.PodStatus{
			Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}},
			ContainerStatuses: []corev1.ContainerStatus{{Name: "app"}},
		},
	}}
	w.pods = append(w.pods, pod)
	return pod
}

func (w *replacedWorkload) count(matches func(*simulatedPod) bool) int {
	return len(slices.DeleteFunc(slices.Clone(w.pods), func(pod *simulatedPod) bool { return !matches(pod) }))
}

func (w *replacedWorkload) on(revision string) int {
	return w.count(func(pod *simulatedPod) bool { return pod.revision == revision })
}

func (w *replacedWorkload) find(pod *corev1.Pod) *simulatedPod {
	return w.pods[slices.IndexFunc(w.pods, func(other *simulatedPod) bool { return other.UID == pod.UID })]
}

func (w *replacedWorkload) at(place int) int {
	return w.count(func(pod *simulatedPod) bool { return pod.place == place })
}

func (w *replacedWorkload) decide() rollout.Decision {
	input := rollout.Input{
		Ref: refit.RolloutReference{
			Kind:      "InPlaceRollout",
			Namespace: "shop",
			Name:      "web",
		},
		Status:           w.status,
		Desired:          w.desired,
		NeverReadyStable: w.unchecked,
		Changes:          newPodsAlways{},
		Replacement:      &w.replacement,
		Limits:           rollout.Limits{Replicas: &w.replicas, Paused: w.paused},
	}
	if w.gated {
		input.Gate = &refit.GateReference{Name: "gate"}
	}
	for _, pod := range w.pods {
		info := rollout.PodInfo{
			Pod:        pod.Pod,
			Revision:   pod.revision,
			Containers: []string{"app"},
			Node:       fmt.Sprint(pod.place),
		}
		if w.replacement.Identity == rollout.Ordinals {
			info.Precedence = pod.place
		}
		input.Pods = append(input.Pods, info)
	}
	decision, err := rollout.Decide(
		&rollout.WorkingSet{},
		input,
		rollout.Cluster{Now: w.now, BusUp: true, Verdict: w.verdict},
	)
	if err != nil {
		w.Fatal(err)
	}
	return decision
}

// reconcile makes one, and fails if it breaks a limit.
func (w *replacedWorkload) reconcile() rollout.Decision {
	w.now = w.now.Add(time.Second)
	serving, total := w.serving(), len(w.pods)
	decision := w.decide()
	w.status = decision.Status
	candidates := w.on(w.status.CandidateRevision)
	w.carryOut(decision)
	w.log = append(w.log, w.describe())

	limits := w.replacement
	if now := w.serving(); now < serving && now < w.replicas-limits.MaxUnavailable && !limits.Recreate {
		w.fail("took a pod below maxUnavailable")
	}
	if len(w.pods) > total && len(w.pods) > w.replicas+limits.MaxSurge {
		w.fail("went above maxSurge")
	}
	if limits.Recreate && len(w.pods) > total && w.on(w.pods[0].revision) != len(w.pods) {
		w.fail("ran two revisions under Recreate")
	}
	if now := w.on(
		w.status.CandidateRevision,
	); rollout.HasGatedCandidate(w.status) && now > candidates &&
		now > w.allowed() {
		w.fail("gave the candidate more pods than the Gate allows")
	}
	return decision
}

// serving counts the pods that serve, or in a set the places that have one.
func (w *replacedWorkload) serving() int {
	places := map[int]bool{}
	for i, pod := range w.pods {
		if pod.serves() {
			places[map[bool]int{true: pod.place, false: i}[w.isSet()]] = true
		}
	}
	return len(places)
}

func (w *replacedWorkload) allowed() int {
	verdict := w.status.Run.Verdict
	switch {
	case verdict == nil || verdict.Action != refit.ActionAllow:
		return 0
	case w.replacement.Recreate:
		return w.replicas
	default:
		return int(verdict.Pods)
	}
}

func (w *replacedWorkload) carryOut(decision rollout.Decision) {
	for _, write := range decision.Writes {
		text, err := podupdate.Records{write.Write.Owner: write.Write.Record}.Encode()
		if err != nil {
			w.Fatal(err)
		}
		pod := w.find(write.Pod)
		pod.Pod = pod.DeepCopy()
		pod.Annotations = map[string]string{refit.UpdateStateAnnotation: text}
	}
	replacing := decision.Replacing
	candidate := w.status.CandidateRevision
	for _, leaving := range replacing.Leaving {
		if pod := w.find(leaving.Pod); leaving.Drained {
			w.candidatePlaces[pod.place] = leaving.To == candidate
			w.pods = slices.DeleteFunc(w.pods, func(other *simulatedPod) bool { return other == pod })
		}
	}
	if w.isSet() {
		w.fillPlaces(replacing)
		return
	}
	for _, revision := range []string{w.status.StableRevision, candidate} {
		for range replacing.Add[revision] {
			w.create(revision, 0)
		}
	}
}

func (w *replacedWorkload) fillPlaces(replacing *rollout.Replacing) {
	for place := range w.replicas {
		if w.at(place) > 0 {
			continue
		}
		revision := w.status.StableRevision
		if w.candidatePlaces[place] && w.replacement.MaxSurge == 0 {
			revision = w.status.CandidateRevision
		}
		w.create(revision, place)
		replacing.Add[revision]--
	}
	clear(w.candidatePlaces)
	for _, waiting := range replacing.Waiting {
		if pod := w.find(waiting.Pod); w.replacement.MaxSurge > 0 && replacing.Add[waiting.To] > 0 && w.at(pod.place) == 1 {
			replacing.Add[waiting.To]--
			w.create(waiting.To, pod.place)
		}
	}
}

// startPods lets some of the pods that can get ready do so.
func (w *replacedWorkload) startPods(chance float64) {
	for _, pod := range w.pods {
		if !strings.HasPrefix(pod.revision, "bad") && w.random.Float64() < chance {
			pod.Pod = pod.DeepCopy()
			pod.Status.Conditions[0].Status, pod.Status.ContainerStatuses[0].Ready = corev1.ConditionTrue, true
		}
	}
}

// judge allows one more pod each time all that it has allowed are ready, and promotes after three.
func (w *replacedWorkload) judge(progress *bus.Progress) {
	if progress == nil || progress.Run.Withdrawn || progress.Run.Ended() {
		return
	}
	verdict := refit.Verdict{Sequence: 1, Action: refit.ActionAllow, Pods: 1, Reason: "Judged"}
	if last := progress.Run.Verdict; last != nil {
		verdict.Sequence, verdict.Pods = last.Sequence+1, min(last.Pods, max(1, progress.Total))
		switch candidates := progress.Health.Candidate; {
		case candidates.Pods > 0 && strings.HasPrefix(progress.Run.Revision, "bad"):
			verdict.Action = refit.ActionRollBack
		case candidates.Ready >= min(3, max(1, progress.Total)):
			verdict.Action = refit.ActionPromote
		case candidates.Ready >= verdict.Pods:
			verdict.Pods++
		}
	}
	w.verdict = &bus.Verdict{Run: progress.Run.Name, Verdict: verdict}
}

func (w *replacedWorkload) disturb(step int) {
	switch w.random.IntN(24) {
	case 0:
		w.desired = fmt.Sprintf("good-%d", step)
	case 1:
		w.desired = fmt.Sprintf("bad-%d", step)
	case 2:
		w.desired = w.status.StableRevision
	case 3:
		w.paused = !w.paused
	case 4:
		if !w.isSet() {
			w.replicas = 1 + w.random.IntN(7)
		}
	case 5:
		if len(w.pods) > 0 {
			gone := w.random.IntN(len(w.pods))
			w.pods = slices.Delete(w.pods, gone, gone+1)
		}
	}
}

func (w *replacedWorkload) describe() string {
	text := fmt.Sprintf(
		"%d of %s, paused %v, %s on %s:",
		w.replicas,
		w.desired,
		w.paused,
		w.status.Phase,
		w.status.StableRevision,
	)
	for _, pod := range w.pods {
		text += fmt.Sprintf(" %s@%d(%v)", pod.revision, pod.place, pod.serves())
	}
	return text
}

func (w *replacedWorkload) fail(what string) {
	w.Fatalf(
		"%s, with %+v and gated %v:\n%s",
		what,
		w.replacement,
		w.gated,
		strings.Join(w.log[max(0, len(w.log)-14):], "\n"),
	)
}

func TestAFixEndsWhereTheStableRevisionDoesNotStart(t *testing.T) {
	for seed := range uint64(300) {
		w := newReplacedWorkload(t, seed)
		w.pods, w.desired = nil, "bad-0"
		for place := range w.replicas {
			w.create(w.desired, place)
		}
		// Otherwise the revision served once, and has stopped starting since.
		if surgesOnNodes := w.isSet() && w.replacement.MaxSurge > 0; surgesOnNodes || w.random.IntN(2) == 0 {
			w.unchecked = w.desired
		}
		w.reconcile()
		// The first fix is cut short at any point by the second.
		for fix, reconciles := range []int{w.random.IntN(8), 80} {
			w.desired = fmt.Sprintf("good-%d", fix+1)
			for range reconciles {
				w.startPods(1)
				w.judge(w.reconcile().Progress)
			}
		}
		if w.status.Phase != refit.PhaseComplete || w.on("good-2") != w.replicas || len(w.pods) != w.replicas {
			w.fail(fmt.Sprintf("seed %d did not end with every pod fixed", seed))
		}
	}
}

func TestReplacementKeepsItsLimitsAndEnds(t *testing.T) {
	for seed := range uint64(300) {
		w := newReplacedWorkload(t, seed)
		w.reconcile()
		for step := range 60 {
			w.disturb(step + 1)
			w.startPods(0.5)
			w.judge(w.reconcile().Progress)
		}

		// With no Gate, only a fix ends a bad revision.
		if w.paused = false; !w.gated && strings.HasPrefix(w.desired, "bad") {
			w.desired = "good-fix"
		}
		for range 60 {
			w.startPods(1)
			w.judge(w.reconcile().Progress)
		}
		want := refit.PhaseComplete
		if strings.HasPrefix(w.desired, "bad") {
			want = refit.PhaseRolledBack
		}
		if w.status.Phase != want || w.on(w.status.StableRevision) != w.replicas ||
			w.count((*simulatedPod).serves) != len(w.pods) ||
			len(w.pods) != w.replicas {
			w.fail(fmt.Sprintf("seed %d did not end %s with every pod stable", seed, want))
		}
		made, last := w.made, w.reconcile()
		if len(last.Writes)+len(last.Replacing.Leaving) > 0 || w.made != made {
			w.fail("went on after its end")
		}
	}
}

package rollout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/undo"
)

// crashing is the revision on which no pod gets ready.
const crashing = "x"

// simPod is a pod as it is, and as the controller's cache shows it. Either may be nil.
type simPod struct {
	real, cached *corev1.Pod
	running      string
	// taken is set from a write that will stop it while it serves, until it serves again.
	taken bool
}

// simulation plays users, kubelets, a lagging cache and an unreliable bus around Decide. It judges by its own
// books, and by none of the planner's.
type simulation struct {
	dice    *rand.Rand
	subject Subject
	world   World
	pods    []*simPod
	// sent holds every verdict so far. Any may arrive again.
	sent []bus.Verdict
	// limit is the most pods that may be taken at once.
	limit int
	// budget is nil in half of the histories.
	budget *simBudget
	// dying makes the controller stop between the budget's write and the pods'.
	dying bool
	story []string
}

func newSimulation(seed uint64) *simulation {
	s := &simulation{dice: rand.New(rand.NewPCG(seed, 0)), world: World{Now: time.Unix(1000, 0), BusUp: true, ParsedPods: &ParsedPods{}}}
	s.limit = 1 + s.dice.IntN(3)
	s.subject = Subject{Ref: refit.RolloutReference{Kind: "Kind", Name: "name"}, Desired: "a", Changes: imagePerRevision{}, Limits: Limits{MaxUnavailable: s.limit}}
	if s.dice.IntN(2) == 0 {
		s.subject.Gate = &refit.GateReference{Name: "gate"}
	}
	for range 1 + s.dice.IntN(10) {
		s.create("a").cached = s.pods[len(s.pods)-1].real
	}
	if s.dice.IntN(2) == 0 {
		s.addBudget(1 + s.dice.IntN(2))
	}
	return s
}

func (s *simulation) note(format string, pod *simPod) {
	s.story = append(s.story, fmt.Sprintf(format, pod.real.Name, pod.real.Spec.Containers[0].Image))
}

func (s *simulation) create(revision string) *simPod {
	name := fmt.Sprint(len(s.pods))
	pod := &simPod{real: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Annotations: map[string]string{}, CreationTimestamp: metav1.NewTime(s.world.Now)},
		Spec:       corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "app", Image: revision}}},
		Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "app", RestartCount: -1}}},
	}}
	s.pods = append(s.pods, pod)
	s.kubelet(pod)
	s.kubelet(pod)
	return pod
}

// kubelet takes one step: it starts what the spec asks for, or sees that get ready.
func (s *simulation) kubelet(pod *simPod) {
	if pod.real == nil {
		return
	}
	next := pod.real.DeepCopy()
	image, status := next.Spec.Containers[0].Image, &next.Status.ContainerStatuses[0]
	switch {
	case image != pod.running:
		pod.running, status.ImageID, status.Ready = image, image, false
		status.RestartCount++
		status.ContainerID, status.State.Running = fmt.Sprint("id", status.RestartCount), &corev1.ContainerStateRunning{}
		s.note("pod %s starts %s", pod)
	case !status.Ready && image != crashing:
		status.Ready, pod.taken = true, false
		s.note("pod %s is ready on %s", pod)
	default:
		return
	}
	ready := map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[status.Ready]
	next.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.NewTime(s.world.Now)}}
	pod.real = next
}

func (s *simulation) replace(pod *simPod) {
	if pod.real == nil {
		return
	}
	s.note("pod %s is deleted on %s", pod)
	pod.real, pod.taken = nil, false
	if status := s.subject.Status; s.subject.Gate != nil || status.UndoneRevision != "" {
		s.create(status.StableRevision)
	} else {
		s.create(s.subject.Desired)
	}
	// No budget is to blame for a deletion that its controller has yet to see.
	s.countBudget()
}

// judge sends the open run a verdict. It never promotes a candidate that cannot work.
func (s *simulation) judge(action refit.Action) {
	run := s.subject.Status.Run
	if run == nil || run.Ended() {
		return
	}
	if action == refit.ActionPromote && run.Revision == crashing {
		action = refit.ActionRollBack
	}
	s.sent = append(s.sent, bus.Verdict{Run: run.Name, Verdict: refit.Verdict{Sequence: int64(len(s.sent) + 1), Action: action, Pods: s.dice.Int32N(5), Reason: string(action)}})
	s.world.Verdict = &s.sent[len(s.sent)-1]
	s.story = append(s.story, fmt.Sprintf("verdict %+v", *s.world.Verdict))
}

func (s *simulation) edit(revision string) {
	s.subject.Desired, s.story = revision, append(s.story, "the spec asks for "+revision)
}

func (s *simulation) undo() {
	status := s.subject.Status
	to := status.StableRevision
	if s.subject.Desired == to {
		to = status.PreviousRevision
	}
	if to != "" && to != s.subject.Desired {
		s.subject.Undo, s.story = new(undo.New(s.subject.Desired, to, fmt.Sprint(len(s.story)))), append(s.story, "undo to "+to)
	}
}

func (s *simulation) disturb() {
	pod := s.pods[s.dice.IntN(len(s.pods))]
	switch roll := s.dice.IntN(130); {
	case roll < 40:
		s.kubelet(pod)
	case roll < 75:
		pod.cached = pod.real
	case roll < 78:
		s.replace(pod)
	case roll < 83:
		s.edit([]string{"a", "b", "c", crashing}[s.dice.IntN(4)])
	case roll < 85:
		s.undo()
	case roll < 87:
		s.subject.Limits.Paused = !s.subject.Limits.Paused
	case roll < 95:
		s.judge([]refit.Action{refit.ActionAllow, refit.ActionAllow, refit.ActionPromote, refit.ActionRollBack}[s.dice.IntN(4)])
	case roll < 105:
		s.countBudget()
	case roll < 120:
		s.syncBudget()
	case roll < 123:
		s.drain(pod)
	case roll < 125:
		s.dying = true
	case len(s.sent) > 0:
		s.world.Verdict = &s.sent[s.dice.IntN(len(s.sent))]
	}
}

// pass decides on what the cache shows. A write takes effect only if its pod has not changed since.
func (s *simulation) pass() (Decision, error) {
	s.world.Now, s.subject.Members = s.world.Now.Add(300*time.Millisecond), nil
	for _, pod := range s.pods {
		if pod.cached != nil {
			s.subject.Members = append(s.subject.Members, Member{Pod: pod.cached, Revision: pod.cached.Spec.Containers[0].Image, Containers: []string{"app"}})
		}
	}
	s.world.Budgets = s.budgets()
	decision, err := Decide(s.subject, s.world)
	s.world.ParsedPods.Sweep()
	s.subject.Status, s.subject.Undo = decision.Status, nil
	reserved := s.writeBudget(decision)
	if s.dying && len(decision.Writes) > 0 {
		s.dying, s.story = false, append(s.story, "the controller dies")
		return decision, err
	}
	for _, write := range decision.Writes {
		pod := s.pods[slices.IndexFunc(s.pods, func(pod *simPod) bool { return pod.cached == write.Pod })]
		if err == nil && pod.real == pod.cached && (reserved || len(write.Reserve) == 0) {
			err = s.write(pod, write.Write)
		}
	}
	return decision, err
}

func (s *simulation) write(pod *simPod, write podupdate.Write) error {
	next := pod.real.DeepCopy()
	next.Annotations[refit.UpdateStateAnnotation], _ = podupdate.Records{write.Owner: write.Record}.Encode()
	pod.real, pod.cached = next, next
	image, changes := write.Change.Images["app"]
	if !changes {
		return nil
	}
	next.Spec.Containers[0].Image = image
	s.note("pod %s is given %s", pod)
	serving := next.Status.ContainerStatuses[0].Ready
	if serving {
		pod.taken = image != pod.running
	}
	return s.check(image, serving && pod.taken)
}

func (s *simulation) check(given string, disrupted bool) error {
	taken, trying := 0, 0
	for _, pod := range s.pods {
		taken += int(one(pod.taken))
		trying += int(one(pod.real != nil && pod.real.Spec.Containers[0].Image == given && pod.real.Annotations[refit.UpdateStateAnnotation] != ""))
	}
	status := s.subject.Status
	switch forward := given != status.StableRevision; {
	case disrupted && taken > s.limit:
		return fmt.Errorf("%d pods are taken, and %d may be", taken, s.limit)
	case disrupted && s.checkBudget() != nil:
		return s.checkBudget()
	case forward && (given != s.subject.Desired || given == status.UndoneRevision || s.subject.Limits.Paused):
		return fmt.Errorf("%s is not wanted now", given)
	case forward && s.subject.Gate != nil && (status.Run.Verdict == nil || status.Run.Verdict.Action != refit.ActionAllow || trying > int(status.Run.Verdict.Pods)):
		return fmt.Errorf("%d pods have %s under the verdict %+v", trying, given, status.Run.Verdict)
	default:
		return nil
	}
}

// settle leaves the rollout in peace with a revision that works. It has to get there, and then fall silent.
func (s *simulation) settle() error {
	s.edit("good")
	s.subject.Limits.Paused, s.dying = false, false
	var decision Decision
	var err error
	// That is long enough for the entries that a dying controller has left to lapse.
	for i := 0; i < 600 && err == nil && (i == 0 || decision.Status.Phase != refit.PhaseComplete); i++ {
		for _, pod := range s.pods {
			s.kubelet(pod)
			pod.cached = pod.real
		}
		s.syncBudget()
		if decision, err = s.pass(); s.subject.Status.CandidateRevision != "" {
			s.judge(refit.ActionPromote)
		}
	}
	if err != nil {
		return err
	}
	if decision.Status.Phase != refit.PhaseComplete || slices.ContainsFunc(s.pods, func(pod *simPod) bool { return pod.real != nil && (pod.running != "good" || pod.taken) }) {
		return fmt.Errorf("some pod never got there: %+v", SummaryOf(decision.Status))
	}
	s.world.Now = s.world.Now.Add(time.Hour)
	again, err := s.pass()
	if err == nil && (len(again.Writes)+len(again.Releases) > 0 || !again.WakeAt.IsZero() || again.Progress != nil || !equality.Semantic.DeepEqual(again.Status, decision.Status)) {
		return fmt.Errorf("it is not silent: %+v", again)
	}
	return err
}

func (s *simulation) play() error {
	for range 150 {
		if _, err := s.pass(); err != nil {
			return err
		}
		for range s.dice.IntN(6) {
			s.disturb()
		}
	}
	return s.settle()
}

const simulations = 300

func TestAnyHistoryKeepsTheBudgetAndConverges(t *testing.T) {
	for seed := range uint64(simulations) {
		s := newSimulation(seed)
		if err := s.play(); err != nil {
			t.Fatalf("seed %d: %v, after:\n%s", seed, err, strings.Join(s.story[max(0, len(s.story)-40):], "\n"))
		}
	}
}

func TestTheSimulationSeesABudgetBroken(t *testing.T) {
	for seed := range uint64(simulations) {
		s := newSimulation(seed)
		s.subject.Limits.MaxUnavailable++
		if err := s.play(); err != nil && strings.Contains(err.Error(), "are taken") {
			return
		}
	}
	t.Error("a planner that takes one pod too many went unnoticed")
}

func TestTheSimulationSeesAPodDisruptionBudgetBroken(t *testing.T) {
	for seed := range uint64(simulations) {
		s := newSimulation(seed)
		s.addBudget(2)
		s.budget.limit--
		if err := s.play(); err != nil && strings.Contains(err.Error(), "PodDisruptionBudget") {
			return
		}
	}
	t.Error("a budget that lets one pod too many go went unnoticed")
}

func one(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}

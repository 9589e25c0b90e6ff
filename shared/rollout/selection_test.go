package rollout

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/budget"
	"refit.dev/shared/bus"
	"refit.dev/shared/podhealth"
)

const (
	largeFleetPods       = 60
	largeFleetNamespaces = 6
)

// largeFleet is a fleet whose reconciles read only the pods that a WorkingSet selects. Each namespace is one workload.
type largeFleet struct {
	*fleet
	random *rand.Rand
	set    WorkingSet
	object metav1.ObjectMeta
	// restarting has the pods whose kubelets have yet to act on a new image.
	restarting map[*corev1.Pod]bool
	created    int
	// forgets keeps changes to pods from the WorkingSet.
	forgets bool
	// reconciles counts all reconciles, partial those that were decided on some of the pods, and read the pods of those.
	reconciles, partial, read int
}

func newLargeFleet(t *testing.T, seed uint64) *largeFleet {
	f := &largeFleet{
		fleet:      newFleet(t, 0),
		random:     rand.New(rand.NewPCG(seed, 0)),
		set:        WorkingSet{Lookahead: 8},
		restarting: map[*corev1.Pod]bool{},
	}
	for range largeFleetPods {
		f.restart(f.create("a"), true)
	}
	f.cluster.NamespaceLabels = func(name string) (labels.Set, bool) { return labels.Set{"name": name}, true }
	f.input.Limits.MaxUnavailable = 1 + f.random.IntN(4)
	f.input.Limits.Partition = f.random.IntN(2) * f.random.IntN(20)
	f.input.Limits.MinUptime = time.Duration(f.random.IntN(2)) * 5 * time.Second
	f.input.Limits.Deadline = 40 * time.Second
	if f.random.IntN(2) == 0 {
		f.input.Gate = &refit.GateReference{Name: "gate"}
	}
	if f.random.IntN(2) == 0 {
		f.cluster.Budgets = budget.NewIndex([]policyv1.PodDisruptionBudget{{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ns0", Name: "exhausted"},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
		}})
	}
	f.cluster.Now = f.cluster.Now.Add(time.Hour)
	return f
}

// create adds a pod that is not ready yet, and returns its index.
func (f *largeFleet) create(revision string) int {
	f.created++
	name := fmt.Sprint("pod", f.created)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: fmt.Sprint("ns", f.random.IntN(largeFleetNamespaces)), Name: name, UID: types.UID(name),
			Annotations: map[string]string{}, Labels: map[string]string{"priority": fmt.Sprint(f.random.IntN(3))},
			CreationTimestamp: metav1.NewTime(f.cluster.Now),
		},
		Spec:   corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "app", Image: revision}}},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "app", RestartCount: -1}}},
	}
	info := PodInfo{Pod: pod, Revision: revision, Containers: []string{"app"}, Excluded: f.random.IntN(10) == 0}
	f.input.Pods = append(f.input.Pods, info)
	i := len(f.input.Pods) - 1
	f.restart(i, false)
	f.changed(i)
	return i
}

func (f *largeFleet) changed(i int) {
	if !f.forgets {
		f.set.PodChanged(client.ObjectKeyFromObject(f.pod(i)))
	}
}

func (f *largeFleet) setReady(i int, ready bool) {
	f.pod(i).Status.ContainerStatuses[0].Ready = ready
	f.fleet.set(i, corev1.PodReady, ready)
	f.changed(i)
}

// runKubelets takes each pod that is not up one step further, half of the time.
func (f *largeFleet) runKubelets() {
	for i, info := range f.input.Pods {
		switch {
		case f.random.IntN(2) == 0:
		case f.restarting[info.Pod]:
			delete(f.restarting, info.Pod)
			f.restart(i, false)
			f.changed(i)
		case !podhealth.Ready(info.Pod):
			f.setReady(i, true)
		}
	}
}

func (f *largeFleet) disturb() {
	i := f.random.IntN(len(f.input.Pods))
	switch roll := f.random.IntN(100); {
	case roll < 10:
		f.setReady(i, false)
	case roll < 13:
		status := &f.pod(i).Status.ContainerStatuses[0]
		now := metav1.NewTime(f.cluster.Now)
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: 1, ContainerID: status.ContainerID, StartedAt: now, FinishedAt: now,
		}
		f.restart(i, false)
		f.changed(i)
	case roll < 20:
		f.changed(i)
		f.input.Pods = slices.Delete(f.input.Pods, i, i+1)
		f.create(f.input.Status.StableRevision)
	case roll < 22:
		f.input.Desired = []string{"a", "b", "c"}[f.random.IntN(3)]
		f.object.Generation++
	case roll < 24:
		f.input.Limits.Paused = !f.input.Limits.Paused && f.random.IntN(2) == 0
	case roll < 30:
		f.judge()
	}
}

func (f *largeFleet) judge() {
	run := f.input.Status.Run
	if run == nil || run.Ended() {
		return
	}
	verdict := refit.Verdict{Sequence: int64(f.reconciles), Action: refit.ActionAllow, Pods: 1 + f.random.Int32N(50)}
	switch f.random.IntN(8) {
	case 0:
		verdict.Action = refit.ActionPromote
	case 1:
		verdict.Action = refit.ActionRollBack
	case 2:
		verdict.Namespaces = []metav1.LabelSelector{
			{MatchLabels: map[string]string{"name": "ns1"}}, {MatchLabels: map[string]string{"name": "ns2"}},
		}
	}
	f.cluster.Verdict = &bus.Verdict{Run: run.Name, Verdict: verdict}
}

// decideOnSelection does what a controller does with a WorkingSet.
func (f *largeFleet) decideOnSelection() (Decision, *Selection) {
	input := f.input
	input.Selection = f.set.Select(&f.object, f.cluster.Now)
	input.Pods = nil
	for _, info := range f.input.Pods {
		if isSelected(input.Selection, info.Pod) {
			input.Pods, input.Read = append(input.Pods, info), append(input.Read, info.Pod)
		}
	}
	input.Selection.Describe(input.Pods)
	if input.Selection != nil {
		// The set goes on changing its own map.
		input.Selection.WithCandidates = maps.Clone(input.Selection.WithCandidates)
	}
	decision, err := Decide(&f.set, input, f.cluster)
	if errors.Is(err, ErrNeedsAllPods) && input.Selection != nil {
		return f.decideOnSelection()
	}
	if err != nil {
		f.t.Fatal(err)
	}
	return decision, input.Selection
}

func isSelected(selection *Selection, pod *corev1.Pod) bool {
	if selection == nil {
		return true
	}
	_, selected := selection.Pods[client.ObjectKeyFromObject(pod)]
	return selected
}

// reconcile decides on the selected pods, and returns how that differs from a decision on all.
func (f *largeFleet) reconcile() error {
	f.reconciles++
	want, err := Decide(&WorkingSet{}, f.input, f.cluster)
	if err != nil {
		return err
	}
	got, selection := f.decideOnSelection()
	if selection != nil {
		f.partial++
		f.read += len(selection.Pods)
	}
	sameWorkloads := selection == nil || maps.Equal(selection.WithCandidates, f.workloadsWithCandidates(got.Status))
	if a, b := essentials(got, sameWorkloads), essentials(want, sameWorkloads); a != b {
		return fmt.Errorf("on some pods it decides\n%s\nand on all\n%s", a, b)
	}
	f.input.Status = got.Status
	for _, write := range got.Writes {
		i := slices.IndexFunc(f.input.Pods, func(info PodInfo) bool { return info.Pod == write.Pod })
		f.store(i, write.Write.Owner, write.Write.Record)
		if image, changed := write.Write.Change.Images["app"]; changed {
			write.Pod.Spec.Containers[0].Image, f.input.Pods[i].Revision = image, image
			f.restarting[write.Pod] = true
		}
	}
	return nil
}

func (f *largeFleet) workloadsWithCandidates(status refit.RolloutStatus) map[string]bool {
	workloads := map[string]bool{}
	for _, info := range f.input.Pods {
		namespace := info.Pod.Namespace
		scoped := status.Run != nil && status.Run.Verdict != nil && len(status.Run.Verdict.Namespaces) > 0
		if info.Revision == status.CandidateRevision && (!scoped || namespace == "ns1" || namespace == "ns2") {
			workloads[namespace] = true
		}
	}
	return workloads
}

// essentials describes what must not depend on the pods that were read. Which pods go next may.
// The stable pods are counted in the workloads that had candidates one reconcile earlier.
func essentials(decision Decision, withStableHealth bool) string {
	status := decision.Status
	text := fmt.Sprintf("%s %s, stable %s, candidate %s, withdrawn %v, started %v, %+v, %d writes, %d withdrawn pods",
		status.Phase, SummaryOf(status).Reason, status.StableRevision, status.CandidateRevision, status.WithdrawnRevisions,
		status.StartedAt, decision.Counts, len(decision.Writes), decision.Withdrawn)
	if progress := decision.Progress; progress != nil {
		text += fmt.Sprintf(", total %d, eligible %d, earlier %d, candidates %+v",
			progress.Total, progress.Eligible, progress.Earlier, progress.Health.Candidate)
		if withStableHealth {
			text += fmt.Sprintf(", stable %+v", progress.Health.Stable)
		}
		if withStableHealth && len(progress.Candidates) > 0 {
			text += fmt.Sprintf(", samples of %d and %d", len(progress.Candidates), len(progress.Stable))
		}
	}
	return text
}

func (f *largeFleet) play() error {
	f.input.Desired = "b"
	for range 300 {
		if err := f.reconcile(); err != nil {
			return fmt.Errorf("in reconcile %d, %w", f.reconciles, err)
		}
		f.cluster.Now = f.cluster.Now.Add(time.Second)
		f.runKubelets()
		f.disturb()
	}
	return nil
}

func TestReadingSomePodsDecidesAsReadingAllDoes(t *testing.T) {
	t.Parallel()
	var reconciles, partial, read int
	for seed := range uint64(60) {
		f := newLargeFleet(t, seed)
		if err := f.play(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		reconciles, partial, read = reconciles+f.reconciles, partial+f.partial, read+f.read
	}
	t.Logf("%d of %d reconciles read only some pods, %d on average", partial, reconciles, read/max(1, partial))
	if partial < reconciles/2 || read > partial*largeFleetPods*2/3 {
		t.Error("too few pods were left out for the comparison to show anything")
	}
}

func TestTheComparisonFindsAChangeThatWasNotReported(t *testing.T) {
	t.Parallel()
	f := newLargeFleet(t, 0)
	f.forgets = true
	if f.play() == nil {
		t.Error("it went unnoticed")
	}
}

func TestPriorityHoldsAcrossReconcilesThatReadSomePods(t *testing.T) {
	t.Parallel()
	f := newLargeFleet(t, 0)
	f.input.Gate, f.cluster.Budgets, f.input.Limits = nil, nil, Limits{MaxUnavailable: 2}
	f.input.Priority = &refit.PriorityStrategy{OrderPriority: []refit.OrderTerm{{OrderedKey: "priority"}}}
	f.input.Desired = "b"
	for f.input.Status.StableRevision != "b" && f.reconciles < 1000 {
		if err := f.reconcile(); err != nil {
			t.Fatal(err)
		}
		lowestUpdated, highestWaiting := "9", "0"
		for _, info := range f.input.Pods {
			if priority := info.Pod.Labels["priority"]; info.Revision == "b" {
				lowestUpdated = min(lowestUpdated, priority)
			} else if !info.Excluded {
				highestWaiting = max(highestWaiting, priority)
			}
		}
		if lowestUpdated < highestWaiting {
			t.Fatalf("a pod of priority %s went before one of %s", lowestUpdated, highestWaiting)
		}
		f.runKubelets()
		if f.input.Status.Phase == refit.PhaseComplete {
			break
		}
	}
	if f.input.Status.Phase != refit.PhaseComplete || f.partial < f.reconciles/2 {
		t.Errorf("%s after %d reconciles, of which %d read only some pods", f.input.Status.Phase, f.reconciles, f.partial)
	}
}

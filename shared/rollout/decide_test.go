package rollout

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/budget"
	"refit.dev/shared/bus"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/preflight"
	"refit.dev/shared/rollout/assess"
	"refit.dev/shared/rollout/snapshot"
)

// imagePerRevision gives the container an image named after the revision.
type imagePerRevision struct{}

func (imagePerRevision) Obstacle(PodInfo, string) string { return "" }

func (imagePerRevision) Change(_ PodInfo, revision string, _ time.Time) (podupdate.Change, error) {
	return podupdate.Change{Images: map[string]string{"app": revision}}, nil
}

func (imagePerRevision) FollowUp(PodInfo) (podupdate.Change, bool) { return podupdate.Change{}, false }

func (imagePerRevision) Pulls(PodInfo, string) ([]preflight.Image, []corev1.LocalObjectReference) {
	return nil, nil
}

func (imagePerRevision) EvictionObstacle(PodInfo, string) string { return "" }

func (imagePerRevision) NeedsNewPods(string, string) bool { return false }

// fleet stores each decision's status and writes, and plays the kubelet when told to.
type fleet struct {
	t       *testing.T
	input   Input
	cluster Cluster
}

func newFleet(t *testing.T, pods int) *fleet {
	f := &fleet{t: t, cluster: Cluster{Now: time.Unix(1000, 0), BusUp: true}, input: Input{
		Ref: refit.RolloutReference{
			Kind: "Kind",
			Name: "name",
		},
		Desired: "a",
		Changes: imagePerRevision{},
		Limits:  Limits{MaxUnavailable: 1},
	}}
	for i := range pods {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i), UID: types.UID(fmt.Sprint(i)), Annotations: map[string]string{}},
			Spec:       corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "app", Image: "a"}}},
			Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "app", RestartCount: -1}}},
		}
		f.input.Pods = append(f.input.Pods, PodInfo{Pod: pod, Revision: "a", Containers: []string{"app"}})
		f.restart(i, true)
	}
	f.decide()
	return f
}

func (f *fleet) pod(i int) *corev1.Pod { return f.input.Pods[i].Pod }

func (f *fleet) restart(i int, ready bool) {
	status := &f.pod(i).Status.ContainerStatuses[0]
	status.RestartCount++
	status.ContainerID, status.Ready, status.State.Running = fmt.Sprint(
		"id",
		status.RestartCount,
	), ready, &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(f.cluster.Now)}
	f.set(i, corev1.PodReady, ready)
}

func (f *fleet) set(i int, kind corev1.PodConditionType, holds bool) {
	condition := corev1.PodCondition{
		Type:               kind,
		Status:             corev1.ConditionFalse,
		LastTransitionTime: metav1.NewTime(f.cluster.Now),
	}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	if current := podhealth.Condition(f.pod(i), kind); current != nil {
		*current = condition
	} else {
		f.pod(i).Status.Conditions = append(f.pod(i).Status.Conditions, condition)
	}
}

func (f *fleet) store(i int, owner string, record podupdate.Record) {
	records, _ := podupdate.Read(f.pod(i))
	if records == nil {
		records = podupdate.Records{}
	}
	records[owner] = record
	f.pod(i).Annotations[refit.UpdateStateAnnotation], _ = records.Encode()
}

func (f *fleet) decide() Decision {
	f.t.Helper()
	decision, err := Decide(&WorkingSet{}, f.input, f.cluster)
	if err != nil {
		f.t.Fatal(err)
	}
	f.cluster.WasRecreating, f.cluster.ReadySince = f.input.Limits.Recreate, decision.ReadySince
	if f.input.Status = decision.Status; decision.InjectionChanged {
		f.cluster.InjectionChangedAt = f.cluster.Now
	}
	for _, write := range decision.Writes {
		i := int(write.Pod.Name[0] - '0')
		f.store(i, write.Write.Owner, write.Write.Record)
		if image, changed := write.Write.Change.Images["app"]; changed {
			write.Pod.Spec.Containers[0].Image, f.input.Pods[i].Revision = image, image
		}
	}
	return decision
}

// expect reconciles once, and checks the revisions of the pods and the reason in status.
func (f *fleet) expect(revisions, reason string) Decision {
	f.t.Helper()
	decision, got := f.decide(), ""
	for _, info := range f.input.Pods {
		got += info.Revision
	}
	if summary := SummaryOf(decision.Status); got != revisions || summary.Reason != reason {
		f.t.Fatalf("got %s and %+v, want %s and %s", got, summary, revisions, reason)
	}
	return decision
}

func (f *fleet) hear(action refit.Action, pods int32) {
	run := f.input.Status.Run
	f.cluster.Verdict = &bus.Verdict{
		Run:     run.Name,
		Verdict: refit.Verdict{Sequence: 1, Action: action, Pods: pods, Reason: string(action)},
	}
	if run.Verdict != nil {
		f.cluster.Verdict.Verdict.Sequence += run.Verdict.Sequence
	}
}

func TestAPodThatStillLooksReadyUsesUpTheBudget(t *testing.T) {
	f := newFleet(t, 2)
	f.input.Desired = "b"
	f.expect("ba", "Updating")
	f.expect("ba", "Updating")
	f.restart(0, true)
	f.expect("bb", "Updating")
	f.restart(1, true)
	if status := f.expect("bb", "Complete").Status; status.StableRevision != "b" || status.StartedAt != nil {
		t.Errorf("got %+v", status)
	}
	// What happens to a pod afterwards is not the rollout's doing.
	f.restart(0, false)
	f.expect("bb", "Complete")
}

func TestAnUpdateThatBreaksTheRestOfThePodStopsTheRollout(t *testing.T) {
	f := newFleet(t, 2)
	f.input.Desired = "b"
	f.expect("ba", "Updating")
	f.restart(0, true)
	f.set(0, corev1.PodReady, false)
	f.expect("ba", "Updating")
}

func TestPodsThatWereDownAnywayGoOneByOneAndDoNotStopTheRollout(t *testing.T) {
	f := newFleet(t, 4)
	f.restart(2, false)
	f.restart(3, false)
	f.input.Desired = "b"
	f.expect("baba", "Updating")
	f.restart(0, true)
	f.expect("bbba", "Updating")
	f.restart(1, true)
	f.decide()
	f.expect("bbbb", "Updating")
	f.expect("bbbb", "Complete")
}

func TestAGateDoesNotWaitForAPodThatCannotStart(t *testing.T) {
	f := newFleet(t, 2)
	f.pod(0).Status = corev1.PodStatus{Phase: corev1.PodPending}
	f.input.Desired, f.input.Gate, f.input.Limits.MaxUnavailable = "b", &refit.GateReference{Name: "gate"}, 2
	f.decide()
	f.hear(refit.ActionAllow, 2)
	if progress := f.expect("ab", "Allow").Progress; progress.Eligible != 1 {
		t.Errorf("got %+v", progress)
	}
}

func TestTheNextPodWaitsForMinReady(t *testing.T) {
	f := newFleet(t, 2)
	f.cluster.Now = f.cluster.Now.Add(time.Hour)
	f.input.Desired, f.input.Limits.MinReady = "b", 30*time.Second
	f.expect("ba", "Updating")
	f.restart(0, true)
	f.cluster.Now = f.expect("ba", "Updating").WakeAt
	f.expect("bb", "Updating")
}

func TestAWorkloadThatIsShortOfPodsLosesNoMore(t *testing.T) {
	f := newFleet(t, 2)
	f.input.Desired, f.input.Limits.Replicas = "b", new(3)
	f.expect("aa", "Updating")
}

func TestAGateTriesWorkingPodsAndReportsTheirCrashes(t *testing.T) {
	f := newFleet(t, 3)
	f.set(0, corev1.PodReady, false)
	f.input.Pods[1].Precedence = 1
	f.input.Pods[0].Precedence = 2
	f.input.Desired, f.input.Gate = "b", &refit.GateReference{Name: "gate"}
	f.expect("aaa", "AwaitingVerdict")
	f.hear(refit.ActionAllow, 1)
	f.expect("aba", "Allow")
	for range 3 {
		f.restart(1, false)
	}
	want := refit.HealthEvidence{
		Candidate: refit.SideHealth{Pods: 1, Crashing: 1},
		Stable:    refit.SideHealth{Pods: 2, Ready: 1},
	}
	if progress := f.expect("aba", "Allow").Progress; progress.Health != want || progress.Candidates[0].Name != "1" {
		t.Errorf("got %+v", progress)
	}

	f.hear(refit.ActionRollBack, 0)
	f.expect("aaa", "RollingBack")
	f.expect("aaa", "RollingBack")
	f.restart(1, true)
	decision := f.expect("aaa", "RollBack")
	if decision.Progress != nil || decision.Status.Phase != refit.PhaseRolledBack {
		t.Errorf("got %+v", decision)
	}
}

func TestTheGracePeriodRunsFromWhenThePodIsSeenUnready(t *testing.T) {
	f := newFleet(t, 1)
	f.pod(0).Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: podupdate.ReadinessGate}}
	f.input.Desired, f.input.Limits.Drain, f.input.Limits.Grace = "b", true, 5*time.Second
	f.expect("a", "Updating")
	f.set(0, podupdate.ReadinessGate, false)
	f.cluster.Now = f.cluster.Now.Add(time.Minute)
	f.expect("a", "Updating")

	f.set(0, corev1.PodReady, false)
	f.cluster.Now = f.cluster.Now.Add(5 * time.Second)
	f.cluster.Now = f.expect("a", "Updating").WakeAt
	f.expect("b", "Updating")
}

func TestAPauseGivesBackADrainedPod(t *testing.T) {
	f := newFleet(t, 1)
	f.pod(0).Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: podupdate.ReadinessGate}}
	f.input.Desired, f.input.Limits.Drain = "b", true
	f.decide()
	f.input.Limits.Paused = true
	f.decide()
	if f.expect("a", "Paused").Draining {
		t.Error("the pod is still draining")
	}
}

func TestAPodGetsOneChangeAtATime(t *testing.T) {
	f := newFleet(t, 2)
	f.store(0, "Other/rollout", podupdate.Record{Draining: true})
	f.input.Desired = "b"
	blocked := f.expect("ab", "Updating").Status.BlockedPods
	if len(blocked) != 1 || !strings.Contains(blocked[0].Reason, "Other/rollout") {
		t.Errorf("got %+v", blocked)
	}
}

func TestAPodWhoseGateIsAboutToOpenIsNotTakenForFree(t *testing.T) {
	f := newFleet(t, 1)
	f.set(0, podupdate.ReadinessGate, false)
	f.set(0, corev1.ContainersReady, true)
	f.set(0, corev1.PodReady, false)
	f.input.Desired = "b"
	f.cluster.Now = f.expect("a", "Updating").WakeAt
	f.expect("b", "Updating")
}

func TestAPodIsNotReservedTwiceInOneSecond(t *testing.T) {
	f := newFleet(t, 1)
	f.cluster.Budgets = budget.NewIndex([]policyv1.PodDisruptionBudget{
		{
			Spec: policyv1.PodDisruptionBudgetSpec{
				Selector: &metav1.LabelSelector{},
			},
			Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: 1},
		},
	})
	f.store(0, "Other/rollout", podupdate.Record{ReservedAt: new(metav1.NewTime(f.cluster.Now))})
	f.input.Desired = "b"
	f.cluster.Now = f.expect("a", "Updating").WakeAt
	f.expect("b", "Updating")
}

func TestASecondChangeWaitsForTheKubeletUnlessItUndoesTheFirst(t *testing.T) {
	f := newFleet(t, 1)
	f.input.Desired = "b"
	f.expect("b", "Updating")
	f.input.Desired = "c"
	f.expect("b", "Updating")
	f.input.Desired = "a"
	f.expect("a", "Updating")
	f.expect("a", "Complete")
}

func TestProgressIsBounded(t *testing.T) {
	f := newFleet(t, 4*bus.SampleSize)
	f.input.Desired, f.input.Gate = "b", &refit.GateReference{Name: "gate"}
	for i := range 2 * bus.SampleSize {
		f.input.Pods[i].Revision = "b"
	}
	f.set(bus.SampleSize, corev1.PodReady, false)
	progress := f.decide().Progress
	if len(progress.Stable) != bus.SampleSize || len(progress.Candidates) != bus.SampleSize ||
		progress.Candidates[0].UnreadySince.IsZero() {
		t.Errorf("got %d and %d pods, the first %+v", len(progress.Stable), len(progress.Candidates), progress.Candidates[0])
	}
}

func TestAKubeletThatNeverActsIsReportedAndNotCountedAsDone(t *testing.T) {
	f := newFleet(t, 2)
	f.input.Desired = "b"
	f.expect("ba", "Updating")
	f.cluster.Now = f.expect("ba", "Updating").WakeAt
	decision := f.expect("ba", "ProgressDeadlineExceeded")
	blocked := decision.Status.BlockedPods
	if decision.Counts.UpdatedReady != 0 || len(blocked) != 1 ||
		!strings.Contains(blocked[0].Reason, "kubelet has not acted") {
		t.Errorf("got %+v", decision)
	}
	f.restart(0, true)
	f.expect("bb", "Updating")
}

func TestAReservationThatLapsedUnderAHookIsMadeAgain(t *testing.T) {
	allow := func(f *fleet, disruptions int32) {
		f.cluster.Budgets = budget.NewIndex([]policyv1.PodDisruptionBudget{
			{
				Spec: policyv1.PodDisruptionBudgetSpec{
					Selector: &metav1.LabelSelector{},
				},
				Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: disruptions},
			},
		})
	}
	f := newFleet(t, 1)
	f.pod(0).Finalizers = []string{"hook"}
	f.input.Desired, f.input.Limits.Hook = "b", &refit.LifecycleHook{FinalizersHandler: []string{"hook"}}
	allow(f, 1)
	f.expect("a", "Updating")

	f.pod(0).Finalizers = nil
	allow(f, 0)
	f.expect("a", "Updating")
	allow(f, 1)
	if writes := f.expect("b", "Updating").Writes; len(writes[0].Reserve) != 1 {
		t.Errorf("got %+v", writes)
	}
}

func TestAReservationIsRenewedUnderAHookAndReleasedAfterIt(t *testing.T) {
	f := newFleet(t, 1)
	pdb := []policyv1.PodDisruptionBudget{
		{
			Spec: policyv1.PodDisruptionBudgetSpec{
				Selector: &metav1.LabelSelector{},
			},
			Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: 1},
		},
	}
	reserve := func() { pdb[0].Status.DisruptedPods = map[string]metav1.Time{"0": metav1.NewTime(f.cluster.Now)} }
	f.pod(0).Finalizers, f.cluster.Budgets = []string{"hook"}, budget.NewIndex(pdb)
	f.input.Desired, f.input.Limits.Hook = "b", &refit.LifecycleHook{FinalizersHandler: []string{"hook"}}
	f.decide()
	reserve()
	started := f.cluster.Now
	if f.cluster.Now = f.decide().WakeAt; f.cluster.Now.Sub(started) >= 2*time.Minute || len(f.decide().Renewals) != 1 {
		t.Fatalf("not renewed after %s", f.cluster.Now.Sub(started))
	}
	reserve()

	f.input.Desired = "a"
	f.decide()
	if decision := f.decide(); len(decision.EndedReservations) != 1 || len(decision.Renewals) != 0 {
		t.Errorf("got %v and %v", decision.EndedReservations, decision.Renewals)
	}
}

func TestAPodThatFailsLongAfterItsUpdateHoldsUpOnlyItsWorkload(t *testing.T) {
	f := newFleet(t, 3)
	for _, i := range []int{0, 1} {
		f.pod(i).OwnerReferences = []metav1.OwnerReference{{UID: "workload", Controller: new(true)}}
	}
	f.input.Desired = "b"
	f.expect("baa", "Updating")
	f.restart(0, true)
	f.cluster.Now = f.cluster.Now.Add(2 * assess.WorkedFor)
	f.set(0, corev1.PodReady, false)
	f.expect("baa", "Updating")
	f.cluster.Now = f.cluster.Now.Add(snapshot.DefaultDeadline)
	f.expect("bab", "Updating")
}

func TestScatterOrdersThePodsThatAreDue(t *testing.T) {
	f := newFleet(t, 6)
	for i := range 6 {
		f.pod(i).Labels = map[string]string{"late": fmt.Sprint(i >= 3)}
	}
	f.input.Desired, f.input.Limits.MaxUnavailable, f.input.Scatter = "b", 2, []refit.ScatterTerm{
		{Key: "late", Value: "true"},
	}
	f.expect("baabaa", "Updating")
}

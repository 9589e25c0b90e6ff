package fleet

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podcache"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/preflight"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
)

// halfWay is a fleet in workloads of 30 pods, of which every second pod has the new sidecar. Each has been
// upgraded before, and at a time of its own, so that no two have the same annotations.
func halfWay(b *testing.B, pods int, gated bool) Snapshot {
	b.Helper()
	now, dice, cache := time.Unix(1e9, 0), rand.New(rand.NewPCG(1, 1)), podcache.New(nil)
	snapshot := Snapshot{
		Now:    now,
		Set:    setWith("log:2"),
		Latest: "2",
		Ref:    refit.RolloutReference{Kind: "SidecarSet", Name: "log"},
	}
	snapshot.Set.Spec.UpdateStrategy.MaxUnavailable = new(intstr.FromString("10%"))
	snapshot.Set.Status.RolloutStatus = refit.RolloutStatus{
		StableRevision:    "1",
		CandidateRevision: "2",
		StartedAt:         new(metav1.NewTime(now)),
	}
	if gated {
		snapshot.Set.Annotations = map[string]string{refit.GateAnnotation: "gate"}
		snapshot.Set.Status.Run = &refit.Run{
			Name:     "run",
			Revision: "2",
			Gate:     refit.GateReference{Name: "gate"},
			Verdict:  &refit.Verdict{Action: refit.ActionAllow, Pods: int32(pods)},
		}
	}
	var revisions []*sidecarset.Revision
	for _, name := range []string{"1", "2"} {
		revision, _ := sidecarset.NewRevision("log", name, sidecarset.TemplateOf(&setWith("log:"+name).Spec))
		data, _ := revision.Template.Encode()
		revisions = append(revisions, revision)
		snapshot.Revisions = append(
			snapshot.Revisions,
			appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: runtime.RawExtension{Raw: data}},
		)
	}
	for i := range pods {
		revision, at, workload := revisions[i%2], metav1.NewTime(
			now.Add(-time.Duration(dice.IntN(1e7))*time.Second),
		), fmt.Sprint(
			"app-",
			i/30,
		)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace:         "shop",
			Name:              fmt.Sprint(workload, "-", i),
			UID:               types.UID(fmt.Sprintf("%036d", i)),
			CreationTimestamp: at,
			Labels:            map[string]string{"app": "web"},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "apps/v1", Kind: "StatefulSet", Name: workload, UID: types.UID(workload), Controller: new(true)},
			},
		}}
		pod.Spec = corev1.PodSpec{NodeName: fmt.Sprint("node-", dice.IntN(5000)), Containers: []corev1.Container{
			{
				Name:  "log",
				Image: "log:" + revision.Name,
				Env:   []corev1.EnvVar{{Name: sidecarset.InjectedEnv, Value: "true"}},
			},
			{Name: "app", Image: "app:1"},
		}}
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: at},
		}
		for _, name := range []string{"app", "log"} {
			running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at}}
			pod.Status.ContainerStatuses = append(
				pod.Status.ContainerStatuses,
				corev1.ContainerStatus{Name: name, ContainerID: name, Ready: true, State: running},
			)
		}
		pod.Annotations, _ = revision.Annotations(pod, at.Time)
		pod.Annotations[refit.UpdateStateAnnotation], _ = podupdate.Records{
			"SidecarSet/log": {Revision: revision.Name, At: at, Containers: podupdate.PreviousContainers{
				{
					Name:    "log",
					Image:   "log:0",
					ID:      fmt.Sprintf("containerd://%064x", i),
					ImageID: fmt.Sprintf("log@sha256:%064x", 0),
				},
			}},
		}.Encode()
		snapshot.Pods = append(snapshot.Pods, cache.Trim(pod))
	}
	dice.Shuffle(pods, func(i, j int) { snapshot.Pods[i], snapshot.Pods[j] = snapshot.Pods[j], snapshot.Pods[i] })
	return snapshot
}

// BenchmarkStep plans a step from cached pods to the patches' content, up to the most pods that Kubernetes supports.
//
//   - "first" is a new leader's reconcile, which has yet to parse any annotation.
//   - "all" reads every pod again, as after a verdict.
//   - "later" is the usual one. It follows a batch whose pods have come back, and plans the next.
func BenchmarkStep(b *testing.B) {
	for _, pods := range []int{15_000, 150_000} {
		for _, gated := range []bool{false, true} {
			b.Run(
				fmt.Sprintf("pods=%d/gated=%t", pods, gated),
				func(b *testing.B) { benchmarkReconciles(b, newStepper(b, halfWay(b, pods, gated))) },
			)
		}
	}
}

func benchmarkReconciles(b *testing.B, s *stepper) {
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			s.forget()
			s.step(b)
		}
	})
	b.Run("all", func(b *testing.B) {
		for b.Loop() {
			s.set.Reset()
			s.step(b)
		}
	})
	b.Run("later", func(b *testing.B) {
		// The first batches after a reading of all pods are larger than the rest.
		for range 3 {
			s.carryOut(b, s.step(b))
		}
		for b.Loop() {
			decision := s.step(b)
			b.StopTimer()
			b.ReportMetric(float64(len(decision.Writes)), "patches")
			s.carryOut(b, decision)
			b.StartTimer()
		}
	})
}

// stepper does what the controller and the Driver do around Input and the engine's decision.
type stepper struct {
	snapshot Snapshot
	cluster  rollout.Cluster
	set      *rollout.WorkingSet
	// cached stands in for the informer's store.
	cached  map[types.NamespacedName]*corev1.Pod
	updated int
}

func newStepper(b *testing.B, snapshot Snapshot) *stepper {
	s := &stepper{snapshot: snapshot, cached: map[types.NamespacedName]*corev1.Pod{}, updated: len(snapshot.Pods) / 2}
	for _, pod := range snapshot.Pods {
		s.cached[client.ObjectKeyFromObject(pod)] = pod
	}
	s.cluster = rollout.Cluster{
		Now:      snapshot.Now,
		BusUp:    true,
		Pulls:    map[string]preflight.Result{},
		Platform: func(string) string { return "" },
	}
	s.forget()
	decision := s.decide(b)
	s.snapshot.Set.Status.RolloutStatus = decision.Status
	for request := range decision.Pulls {
		s.cluster.Pulls[request] = preflight.Result{State: preflight.Passed}
	}
	return s
}

func (s *stepper) forget() {
	s.snapshot.Stamps, s.cluster.ParsedPods = &Stamps{}, &rollout.ParsedPods{}
	s.set = &rollout.WorkingSet{Lookahead: 500}
}

func (s *stepper) step(b *testing.B) rollout.Decision {
	decision := s.decide(b)
	if len(decision.Writes) == 0 || int(decision.Counts.UpdatedReady) != s.updated {
		b.Fatalf("%d writes, with %+v where %d are updated", len(decision.Writes), decision.Counts, s.updated)
	}
	return decision
}

func (s *stepper) decide(b *testing.B) rollout.Decision {
	snapshot := s.snapshot
	snapshot.Selection = s.set.Select(snapshot.Set, snapshot.Now)
	if snapshot.Selection == nil {
		snapshot.Pods = slices.Collect(maps.Values(s.cached))
	} else {
		snapshot.Pods = nil
		for name := range snapshot.Selection.Pods {
			snapshot.Pods = append(snapshot.Pods, s.cached[name])
		}
	}
	input, _, err := Input(snapshot)
	if err != nil {
		b.Fatal(err)
	}
	decision, err := rollout.Decide(s.set, input, s.cluster)
	if snapshot.Selection == nil {
		s.cluster.ParsedPods.Sweep()
	}
	if errors.Is(err, rollout.ErrNeedsAllPods) {
		return s.decide(b)
	}
	if err != nil {
		b.Fatal(err)
	}
	return decision
}

// carryOut stores the decision's writes, and has each pod come back with a new container.
func (s *stepper) carryOut(b *testing.B, decision rollout.Decision) {
	for _, write := range decision.Writes {
		pod := write.Pod.DeepCopy()
		maps.Copy(pod.Annotations, write.Write.Change.Annotations)
		records, err := podupdate.Records{write.Write.Owner: write.Write.Record}.Encode()
		if err != nil {
			b.Fatal(err)
		}
		pod.Annotations[refit.UpdateStateAnnotation] = records
		pod.Spec.Containers[0].Image = write.Write.Change.Images["log"]
		pod.Status.ContainerStatuses[1].ContainerID = "restarted"
		name := client.ObjectKeyFromObject(pod)
		s.cached[name] = pod
		s.set.PodChanged(name)
	}
	s.updated += len(decision.Writes)
}

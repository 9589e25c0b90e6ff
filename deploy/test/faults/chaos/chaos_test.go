package chaos

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/faults/harness"
	"refit.dev/deploy/test/faults/rules"
	"refit.dev/deploy/test/stack/embedded"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestSeedsRepeatAndReachEverything(t *testing.T) {
	faults, workloads := map[FaultKind]bool{}, map[string]bool{}
	var canary, hot, drain, replace, resized, hooked bool
	// replaced holds each kind of workload that gets new pods, with whether the change is good.
	replaced := map[string]bool{}
	countedByRefit := map[bool]bool{}
	for seed := range uint64(100) {
		plan := NewPlan(seed)
		if again := NewPlan(seed); !reflect.DeepEqual(plan, again) {
			t.Errorf("seed %d gave %v, and then %v", seed, plan, again)
		}
		for _, fault := range plan.Faults {
			faults[fault.Kind] = true
		}
		workloads[plan.Workload] = true
		resized, hooked = resized || plan.Resized, hooked || plan.Hooked
		countedByRefit[plan.RefitCountsBudget()] = true
		if plan.NewPods {
			replaced[fmt.Sprint(plan.Workload, " ", plan.Tag == harness.GoodTag)] = true
		}
		canary, hot, drain, replace = canary || plan.Canary, hot || plan.Hot, drain || plan.Drains(), replace || plan.Replace
	}
	for _, kind := range []FaultKind{
		Kill, Freeze, StopNATS, WipeNATS, FailOverNATS, DisturbMessages, StopPrometheus, Recreate, RestartAPIServer,
		FreezeInjector, Partition, LoseNode, EditAgain, RecreateWorkload, RecreateGate,
	} {
		if !faults[kind] {
			t.Errorf("no plan has the fault %q", kind)
		}
	}
	if len(replaced) != 6 {
		t.Errorf("pods are replaced only in %v, and not for a good and a bad change of each kind", replaced)
	}
	for variation, reached := range map[string]bool{
		"a Deployment": workloads[harness.Deployment], "a StatefulSet": workloads[harness.StatefulSet],
		"a DaemonSet": workloads[harness.DaemonSet], "a Canary": canary, "a hot upgrade": hot, "a drain": drain,
		"replaced services": replace, "a resize": resized, "a hook": hooked,
		"a budget that Refit counts": countedByRefit[true],
	} {
		if !reached {
			t.Errorf("no plan has %s", variation)
		}
	}
}

func TestSeedsReachEveryEditByEachMethod(t *testing.T) {
	reached := map[string]bool{}
	for seed := range uint64(200) {
		plan := NewPlan(seed)
		for _, edit := range plan.Edits {
			reached[fmt.Sprint(edit.Kind, ", ", plan.Applied)] = true
		}
	}
	const kinds, methods = 6, 2
	if len(reached) != kinds*methods {
		t.Errorf("the plans have only %v", reached)
	}
}

// These seeds all draw a NATS failover, and so share one stack. Between them they have a drain, a hot upgrade,
// a rollback, a good and a bad change that needs new pods, and most of the faults.
func TestSomeSeeds(t *testing.T) {
	t.Parallel()
	var player Player
	t.Cleanup(player.Close)
	for _, seed := range []uint64{120, 20, 359, 53} {
		plan := NewPlan(seed)
		if !plan.Clustered() {
			t.Fatalf("seed %d has a new plan, so choose the seeds again: %s", seed, plan)
		}
		if _, err := player.Play(t.Context(), plan); err != nil {
			t.Errorf("seed %d: %s: %v", seed, plan, err)
		}
	}
}

// One of these is a rejection with server-side applies, and the other a promotion with client-side applies and an
// autoscaler. Both kill the injector.
func TestSomeCanarySeeds(t *testing.T) {
	t.Parallel()
	var player Player
	t.Cleanup(player.Close)
	for seed, method := range map[uint64]harness.ApplyMethod{69: harness.ServerSide, 14: harness.ClientSide} {
		plan := NewPlan(seed)
		if plan.Applied != method {
			t.Fatalf("seed %d has a new plan, so choose the seeds again: %s", seed, plan)
		}
		if _, err := player.Play(t.Context(), plan); err != nil {
			t.Errorf("seed %d: %s: %v", seed, plan, err)
		}
	}
}

// The real sidecar-upgrader breaks the budget here, because an annotation that the observer does not
// know tells it to.
func TestTheObserverSeesABrokenBudget(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster, err := harness.Open(ctx, "budget", embedded.Options{})
	must(err)
	t.Cleanup(cluster.Close)
	upgrade := func(ignoreBudget string) error {
		t.Helper()
		scenario, err := cluster.NewScenario(
			ctx,
			harness.Change{
				Sidecar:        true,
				Workload:       harness.Deployment,
				Tag:            harness.GoodTag,
				Pods:           4,
				MaxUnavailable: 4,
				Budget:         1,
			},
		)
		must(err)
		patch := `{"metadata": {"annotations": {"` + refit.IgnoreBudgetsAnnotation + `": "` + ignoreBudget + `"}}}`
		set := &kruise.SidecarSet{ObjectMeta: metav1.ObjectMeta{Name: scenario.Namespace}}
		must(cluster.User.Patch(ctx, set, client.RawPatch(types.MergePatchType, []byte(patch))))
		must(scenario.Edit(ctx))
		must(scenario.AwaitEnd(ctx))
		_, err = scenario.Judge(ctx, nil)
		return err
	}
	must(upgrade("false"))
	err = upgrade("true")
	if violation, _ := errors.AsType[rules.Violation](err); violation.Rule != rules.Budgets {
		t.Fatalf("four pods went down under a budget of one, and the observer found: %v", err)
	}
}

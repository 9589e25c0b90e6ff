package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestReplacingPods(t *testing.T) {
	t.Parallel()
	scenarios := forEachKind(map[string]func(target){
		"a change that needs new pods goes step by step":           replacedStepByStep,
		"a rejected change stays out, and its fix is judged":       rejectedThenFixed,
		"with no Gate, a broken pod gets the fix, and undo serves": brokenThenFixedThenUndone,
		"fixes reach a workload that never served":                 fixOfAFirstInstall,
		"a return to the previous revision is not judged":          returnIsNotJudged,
		"a rejection outlasts deleting the workload as an orphan":  rejectionOutlastsOrphaning,
		"a rollout that began before the InPlaceRollout is judged": nativeRolloutIsTakenOver,
		"a PodDisruptionBudget holds":                              replacementKeepsBudget,
		"policy Replace updates nothing in place":                  policyReplace,
	})
	for name, scenario := range map[string]func(*app){
		"a first candidate costs no stable pod":                 as("Deployment", firstCandidateIsExtra),
		"without surge, a Deployment never has an extra pod":    as("Deployment", replacedWithoutSurge),
		"Recreate never runs two revisions":                     as("Deployment", recreated),
		"a Deployment's only replica is judged":                 as("Deployment", oneReplica),
		"a StatefulSet's only replica is judged":                as("StatefulSet", oneReplica),
		"a Deployment scales during a run and after rejection":  as("Deployment", scalesThroughout),
		"a StatefulSet scales during a run and after rejection": as("StatefulSet", scalesThroughout),
		"a full quota makes room within maxUnavailable":         as("Deployment", fullQuota),
		"a rejected revision is not shipped at zero replicas":   as("Deployment", rejectionOutlastsScalingToZero),
		"a Deployment with no replicas needs its approval":      as("Deployment", approvalOutlastsScalingToZero),
		"a StatefulSet with no replicas needs its approval":     as("StatefulSet", approvalOutlastsScalingToZero),
		"a StatefulSet's partition holds":                       as("StatefulSet", replacedDownToPartition),
		"OnDelete waits for the user":                           as("StatefulSet", onDeleteWaits),
		"a late deletion spares a StatefulSet's orphans":        as("StatefulSet", lateDeletionSparesOrphans),
		"a late deletion spares a DaemonSet's orphans":          as("DaemonSet", lateDeletionSparesOrphans),
		"a DaemonSet surges on the candidate's node":            as("DaemonSet", daemonSetSurges),
		"a Deployment surges if its budget requires every pod":  as("Deployment", surgesForItsBudget),
		"a DaemonSet surges if its budget requires every pod":   as("DaemonSet", surgesForItsBudget),
		"a budget that tightens in a run stops no rollback":     as("Deployment", tightenedBeforeAbort),
		"a budget that tightens in a run stops no promotion":    as("Deployment", tightenedBeforePromotion),
		"a budget that tightens in a run stops no revert":       as("Deployment", tightenedBeforeRevert),
		"a budget that loosens again skips no drain":            as("Deployment", loosenedAfterSurge),
		"a DaemonSet keeps its budget's maxUnavailable":         as("DaemonSet", daemonSetKeepsMaxUnavailable),
		"a DaemonSet's maxUnavailable of 0 is named":            as("DaemonSet", daemonSetBudgetRequiresEveryPod),
		"a budget that Kubernetes cannot count is named":        as("Deployment", brokenBudgetIsNamed),
		"a wrong nodeSelector takes no pod off its node":        as("DaemonSet", wrongNodeSelector),
	} {
		scenarios[name] = scenario
	}
	startRig(t, embedded.Options{}).run(t, scenarios)
}

// withEnv is the workload's manifest with a variable, which no running pod can take. Its value is the tag.
func (w target) withEnv(tag string, more ...string) string {
	return strings.Replace(w.yaml(tag, more...), "name: shop,",
		fmt.Sprintf(`name: shop, env: [{name: MODE, value: %q}],`, tag), 1)
}

func awaitsApproval(pods string) refit.GateStep {
	return refit.GateStep{Pods: intstr.Parse(pods), Approval: true}
}

// startGated runs the workload under a Gate whose steps each wait for approval.
func (w target) startGated(pods int32, steps []string, more ...string) {
	w.t.Helper()
	gate := w.gate()
	for _, pods := range steps {
		gate.Spec.Steps = append(gate.Spec.Steps, awaitsApproval(pods))
	}
	w.create(gate)
	w.manage(w.gatedRollout)
	w.submit(w.yaml("1", more...))
	w.settle(pods)
}

// awaitStep waits until a step has all that it needs but approval.
func (w target) awaitStep(number int) {
	w.t.Helper()
	eventually(w.t, func(context.Context) error {
		return says(
			user.Message(w.awaitRollout(waiting("AwaitingApproval")).Status.RolloutStatus),
			fmt.Sprintf("Step %d of", number),
		)
	})
}

func (w target) approveStep(number int) {
	w.t.Helper()
	w.awaitStep(number)
	w.steer("inplacerollout", refit.ApproveAnnotation,
		fmt.Sprintf("%s/%d", w.awaitRollout(waiting("AwaitingApproval")).Status.Run.Name, number))
}

// stableBeside is how many stable pods run beside some candidates. A Deployment's first candidate is an extra pod.
func (w target) stableBeside(candidates int) int {
	if w.kind == "Deployment" {
		return three + 1 - candidates
	}
	return three - candidates
}

// fewestUp is what the default strategy of each kind guarantees for three pods.
func (w target) fewestUp() int { return w.stableBeside(1) }

func replacedStepByStep(w target) {
	w.startGated(three, []string{"1", "2"})
	w.submit(w.withEnv("2"))
	w.awaitStep(1)
	w.awaitTags(map[string]int{"1": w.stableBeside(1), "2": 1})
	w.must(
		says(user.Message(w.awaitRollout(waiting("AwaitingApproval")).Status.RolloutStatus), "Pods are replaced",
			"containers[0].env"),
	)
	w.approveStep(1)
	w.awaitStep(2)
	w.awaitTags(map[string]int{"1": w.stableBeside(2), "2": 2})
	w.approveStep(2)

	w.kubectlWait()
	w.mustKubectl("rollout", "status", w.ref(), "--timeout=1m")
	w.awaitTidy()
	h := w.history()
	w.must(h.AllRun(shop, "2"), h.CreatedWith(shop, "2", three), h.CreatedWith(shop, "1", 0), w.untouched(),
		equal("the fewest pods up", h.FewestUp, w.fewestUp()), equal("the most pods", h.MostPods, w.stableBeside(0)),
		equal("the history", w.historyTags(), "[1 2]"))
	if w.kind == "StatefulSet" {
		w.must(equal("the order", h.Removed[0].Name+h.Removed[1].Name+h.Removed[2].Name, "web-2web-1web-0"))
	}
}

func rejectedThenFixed(w target) {
	w.startGated(three, []string{"1"})
	w.submit(w.withEnv("3-crash"))
	w.awaitRollout(rolledBack(three))
	h := w.history()
	w.must(h.AllRun(shop, "1"), h.CreatedWith(shop, "3-crash", 1), equal("the fewest pods up", h.FewestUp, w.fewestUp()))
	w.must(equal("the replacement's tag", w.replacePod(podWith(h, "1")), "1"), w.inEveryPod(func(pod *corev1.Pod) error {
		return equal("the number of variables", len(pod.Spec.Containers[0].Env), 0)
	}))

	w.mustKubectl("annotate", w.ref(), refit.AllowReplaceAnnotation+"=true")
	w.submit(w.withEnv("2"))
	w.approveStep(1)
	w.kubectlWait()
	w.must(w.history().AllRun(shop, "2"), w.history().CreatedWith(shop, "3-crash", 1), w.untouched())

	w.awaitTidy()
	w.mustKubectl("rollout", "undo", w.ref())
	w.kubectlWait()
	w.must(w.history().AllRun(shop, "1"), w.history().CreatedWith(shop, "3-crash", 1))
}

// fixOfAFirstInstall has the Gate ask for approval, so that a second fix finds the first half-way.
func fixOfAFirstInstall(w target) {
	ordered := map[string][]string{"StatefulSet": {"podManagementPolicy: OrderedReady"}}[w.kind]
	w.create(w.gate(awaitsApproval("1"), step("2", 0)))
	w.manage(w.gatedRollout)
	w.submit(w.yaml("1-unready", ordered...))
	w.awaitRollout(waiting("AwaitingPods"))
	w.until(func(h observe.History) error { return equal("some pod existing", len(h.Now) > 0, true) })
	w.submit(w.withEnv("2", ordered...))
	first := w.awaitRollout(waiting("AwaitingApproval")).Status.Run.Name
	w.submit(w.withEnv("3", ordered...))
	eventually(w.t, func(context.Context) error {
		return equal("a second run having begun", w.awaitRollout(waiting("AwaitingApproval")).Status.Run.Name != first, true)
	})
	w.approveStep(1)
	w.kubectlWait()
	w.must(w.history().AllRun(shop, "3"))
}

func brokenThenFixedThenUndone(w target) {
	// Under OrderedReady, a StatefulSet's own controller would never replace the broken pod.
	ordered := map[string][]string{"StatefulSet": {"podManagementPolicy: OrderedReady"}}[w.kind]
	w.manage()
	w.submit(w.yaml("1", ordered...))
	w.settle(three)
	w.submit(w.withEnv("3-unready", ordered...))
	w.awaitTags(map[string]int{"1": w.stableBeside(1), "3-unready (down)": 1})
	w.submit(w.withEnv("2", ordered...))
	w.kubectlWait()
	w.must(w.history().AllRun(shop, "2"))

	w.plugin(0, "", "undo", web)
	w.awaitRollout(rolledBack(three))
	w.awaitTags(map[string]int{"1": three})
	w.must(w.history().CreatedWith(shop, "3-unready", 1), equal("the fewest pods up", w.history().FewestUp, w.fewestUp()))
}

func returnIsNotJudged(w target) {
	w.startGated(three, []string{"1"})
	w.submit(w.withEnv("2"))
	w.approveStep(1)
	w.settle(three)

	w.mustKubectl("rollout", "undo", w.ref())
	w.mustKubectl("rollout", "status", w.ref(), "--timeout=1m")
	h := w.history()
	w.must(h.AllRun(shop, "1"), equal("the fewest pods up", h.FewestUp, w.fewestUp()),
		equal("the number of runs", w.awaitRollout(complete(three)).Status.Run.Attempt, 1))
}

func rejectionOutlastsOrphaning(w target) {
	w.startGated(three, []string{"1"})
	w.submit(w.withEnv("2"))
	w.awaitStep(1)
	w.plugin(0, "", "abort", web)
	w.awaitRollout(rolledBack(three))

	w.begin()
	w.mustKubectl("delete", w.ref(), "--cascade=orphan")
	w.awaitRollout(stalled("TargetNotFound"))
	w.submit(w.withEnv("2"))
	w.awaitRollout(rolledBack(three))
	w.must(w.history().SamePods(), equal("the replacement's tag", w.replacePod(podWith(w.history(), "1")), "1"))
}

func rejectionOutlastsScalingToZero(w target) {
	w.startGated(three, []string{"1"})
	w.submit(w.withEnv("3-crash"))
	w.awaitRollout(rolledBack(three))
	w.submit(w.yaml("1", "replicas: 0"))
	w.awaitRollout(complete(0))

	w.begin()
	w.submit(w.withEnv("3-crash", "replicas: 0"))
	w.awaitRollout(waiting("WaitingForPods"))
	w.submit(w.withEnv("3-crash"))
	w.awaitRollout(rolledBack(three))
	w.must(w.history().AllRun(shop, "1"), w.history().CreatedWith(shop, "3-crash", 1))
}

func approvalOutlastsScalingToZero(w target) {
	w.startGated(three, []string{"1"})
	w.submit(w.yaml("1", "replicas: 0"))
	w.awaitRollout(complete(0))

	w.begin()
	w.submit(w.withEnv("2", "replicas: 0"))
	w.awaitRollout(waiting("WaitingForPods"))
	w.submit(w.withEnv("2"))
	w.awaitRollout(waiting("AwaitingApproval"))
	w.must(w.history().CreatedWith(shop, "2", 1))
}

func nativeRolloutIsTakenOver(w target) {
	w.create(w.gate(step("1", 0)))
	w.submit(w.yaml("1"))
	w.awaitTags(map[string]int{"1": three})
	w.submit(w.withEnv("3-unready"))
	w.awaitTags(map[string]int{"1": w.stableBeside(1), "3-unready (down)": 1})
	w.manage(w.gatedRollout)
	w.awaitRollout(waiting("WaitingForPods"))
	w.plugin(0, "", "abort", web)
	w.awaitRollout(rolledBack(three))
	w.must(w.history().AllRun(shop, "1"))
}

func replacementKeepsBudget(w target) {
	strategy := map[string]string{
		"Deployment":  "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 3}}",
		"StatefulSet": "updateStrategy: {type: RollingUpdate}",
		"DaemonSet":   "updateStrategy: {rollingUpdate: {maxUnavailable: 3}}",
	}[w.kind]
	w.manage()
	w.submit(w.yaml("1", strategy))
	w.settle(three)
	budget := w.budget(0)
	budget.Spec.MaxUnavailable, budget.Spec.MinAvailable = nil, new(intstr.FromInt32(three))
	w.create(budget)
	w.awaitBudget("0")
	w.must(says(w.plugin(0, w.withEnv("2", strategy), "plan", "-f", "-"), "waits until the budget is loosened"))
	w.submit(w.withEnv("2", strategy))
	eventually(w.t, func(context.Context) error {
		status := w.awaitRollout(waiting("Updating")).Status
		return errors.Join(
			says(fmt.Sprint(status.BlockedPods), "allows no disruption"),
			says(user.Message(status.RolloutStatus), w.name+"/"+web+" requires every pod", "Loosen it"),
		)
	})
	w.must(w.history().SamePods())

	w.mustKubectl("patch", "poddisruptionbudget", web, "--patch", `{"spec": {"minAvailable": 2}}`)
	w.kubectlWait()
	w.must(w.history().AllRun(shop, "2"), equal("the fewest pods up", w.history().FewestUp, 2))
}

// A new image would be changed in place, were it not for the budget.
func surgesForItsBudget(w target) {
	strategy := map[string]string{
		"Deployment": "strategy: {type: RollingUpdate}",
		"DaemonSet":  "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}",
	}[w.kind]
	w.create(w.gate(step("1", 0)))
	w.manage(
		w.gatedRollout,
		func(rollout *refit.InPlaceRollout) { rollout.Spec.MaxUnavailable = new(intstr.FromInt32(1)) },
	)
	w.submit(w.yaml("1", strategy))
	w.settle(three)
	budget := w.budget(0)
	if w.kind == "DaemonSet" {
		budget.Spec.MaxUnavailable, budget.Spec.MinAvailable = nil, new(intstr.FromInt32(three))
	}
	w.create(budget)
	w.awaitBudget("0")
	w.must(says(w.plugin(0, w.yaml("2", strategy), "plan", "-f", "-"), "PodDisruptionBudget", "requires as many pods"))

	w.submit(w.yaml("3-crash", strategy))
	w.awaitRollout(rolledBack(three))
	w.must(w.history().SamePods())

	w.submit(w.yaml("2", strategy))
	w.awaitRollout(complete(three))
	h := w.history()
	w.must(
		h.AllRun(shop, "2"),
		equal("the number of pods kept", kept(h), 0),
		equal("the fewest pods up", h.FewestUp, three),
	)
}

// tightenBudgetInARun updates one pod in place, and then requires every pod, as after a scale-down to minAvailable.
func (w target) tightenBudgetInARun(edits ...func(*refit.InPlaceRollout)) {
	w.t.Helper()
	w.hold("1", edits...)
	w.begin()
	budget := w.budget(0)
	budget.Spec.MaxUnavailable, budget.Spec.MinAvailable = nil, new(intstr.FromInt32(three))
	w.create(budget)
	w.mustKubectl("wait", "poddisruptionbudget/"+web, "--for=jsonpath={.status.desiredHealthy}=3", "--timeout=1m")
}

func tightenedBeforeAbort(w target) {
	w.tightenBudgetInARun()
	w.plugin(0, "", "abort", web)
	w.awaitRollout(rolledBack(three))
	w.awaitTags(map[string]int{"1": three})
	w.must(equal("the fewest pods up", w.history().FewestUp, three), w.history().CreatedWith(shop, "1", 1))
}

func tightenedBeforeRevert(w target) {
	w.tightenBudgetInARun()
	w.submit(w.yaml("1"))
	w.awaitTags(map[string]int{"1": three})
	w.awaitRollout(complete(three))
	w.must(equal("the fewest pods up", w.history().FewestUp, three), w.history().CreatedWith(shop, "1", 1))
}

func tightenedBeforePromotion(w target) {
	w.tightenBudgetInARun()
	w.plugin(0, "", "promote", web)
	w.awaitRollout(complete(three))
	w.awaitTags(map[string]int{"2": three})
	w.must(equal("the fewest pods up", w.history().FewestUp, three))
}

func loosenedAfterSurge(w target) {
	w.tightenBudgetInARun(
		func(rollout *refit.InPlaceRollout) { *rollout.Spec.InPlaceUpdateStrategy.GracePeriodSeconds = 1 },
	)
	w.awaitTags(map[string]int{"1": three, "2": 1})
	w.mustKubectl("patch", "poddisruptionbudget", web, "--patch", `{"spec": {"minAvailable": 2}}`)
	eventually(w.t, func(context.Context) error {
		return says(user.Message(w.awaitRollout(waiting("Holding")).Status.RolloutStatus), "already added")
	})

	w.plugin(0, "", "promote", web)
	w.awaitRollout(complete(three))
	w.awaitTags(map[string]int{"2": three})
	w.mustHaveDrained()
}

// mustHaveDrained checks that pods were deleted, and each only after it had left its Services.
func (w target) mustHaveDrained() {
	w.t.Helper()
	h := w.history()
	if len(h.Removed) == 0 {
		w.t.Fatal("no pod was deleted")
	}
	for _, pod := range h.Removed {
		w.must(equal("the readiness gate of "+pod.Name+" when it was deleted", pod.Gate, corev1.ConditionFalse))
	}
}

func (w target) awaitBudget(allowed string) {
	w.t.Helper()
	w.mustKubectl("wait", "poddisruptionbudget/"+web, "--for=jsonpath={.status.expectedPods}=3", "--timeout=1m")
	w.mustKubectl("wait", "poddisruptionbudget/"+web, "--for=jsonpath={.status.disruptionsAllowed}="+allowed,
		"--timeout=1m")
}

func policyReplace(w target) {
	w.start(func(rollout *refit.InPlaceRollout) {
		rollout.Spec.Policy, *rollout.Spec.InPlaceUpdateStrategy.GracePeriodSeconds = refit.Replace, 1
	})
	w.setImage("2")
	w.kubectlWait()
	h := w.history()
	w.must(h.AllRun(shop, "2"), h.Reached(shop, "2", 0), equal("the number of pods kept", kept(h), 0))
	w.mustHaveDrained()
}

func firstCandidateIsExtra(w target) {
	// The workload would allow a stable pod to go at once.
	const strategy = "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}"
	w.startGated(three, []string{"1"}, strategy)
	w.submit(w.withEnv("3-crash", strategy))
	w.awaitRollout(rolledBack(three))
	w.must(w.history().SamePods(), equal("the fewest pods up", w.history().FewestUp, three))
}

func replacedWithoutSurge(w target) {
	const strategy = "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}"
	w.startGated(three, []string{"1"}, strategy)
	w.submit(w.withEnv("2", strategy))
	w.approveStep(1)
	w.kubectlWait()
	h := w.history()
	w.must(
		h.AllRun(shop, "2"),
		equal("the most pods", h.MostPods, three),
		equal("the fewest pods up", h.FewestUp, 2),
		h.CreatedWith(shop, "1", 0),
	)
}

func recreated(w target) {
	const strategy = "strategy: {type: Recreate}"
	w.startGated(three, []string{"1"}, strategy)
	mixed := make(chan string, 1)
	_, err := observe.WatchPods(w.t.Context(), w.User, w.name, func(pods []observe.Pod) {
		for _, pod := range pods {
			if pod.Containers[shop].Tag != pods[0].Containers[shop].Tag && len(mixed) == 0 {
				mixed <- pod.Name
			}
		}
	})
	w.must(err)
	w.submit(w.withEnv("3-crash", strategy))
	w.awaitRollout(rolledBack(three))
	w.submit(w.yaml("2", strategy))
	w.awaitStep(1)
	w.awaitTags(map[string]int{"2": three})
	w.must(refused(w.rolloutStatus("2s"), "timed out"))
	w.approveStep(1)
	w.must(
		w.rolloutStatus("1m"),
		equal("two revisions having run at once", len(mixed), 0),
		w.history().CreatedWith(shop, "2", three),
	)
}

func (w target) rolloutStatus(timeout string) error {
	_, err := w.kubectl("rollout", "status", w.ref(), "--timeout="+timeout)
	return err
}

func oneReplica(w target) {
	const one = "replicas: 1"
	w.startGated(1, []string{"1"}, one)
	w.submit(w.yaml("3-crash", one))
	w.awaitRollout(rolledBack(1))
	w.submit(w.yaml("2", one))
	w.awaitStep(1)
	w.must(refused(w.rolloutStatus("2s"), "timed out"))
	w.approveStep(1)
	w.must(w.rolloutStatus("1m"), w.history().AllRun(shop, "2"))
	if w.kind == "Deployment" {
		w.must(equal("the fewest pods up", w.history().FewestUp, 1))
	}
}

func scalesThroughout(w target) {
	scale := func(replicas int, want map[string]int) {
		w.t.Helper()
		w.mustKubectl("scale", w.ref(), fmt.Sprintf("--replicas=%d", replicas))
		w.awaitTags(want)
	}
	extra := w.stableBeside(0) - three
	w.startGated(three, []string{"1"})
	w.submit(w.withEnv("2"))
	w.awaitStep(1)
	scale(6, map[string]int{"1": 5 + extra, "2": 1})
	scale(2, map[string]int{"1": 1 + extra, "2": 1})

	w.plugin(0, "", "abort", web)
	w.awaitRollout(rolledBack(2))
	w.begin()
	scale(4, map[string]int{"1": 4})
	scale(0, map[string]int{})
	scale(2, map[string]int{"1": 2})
	w.must(w.history().CreatedWith(shop, "2", 0))
}

func fullQuota(w target) {
	const strategy = "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}"
	w.startGated(three, []string{"1"}, strategy)
	w.create(
		&corev1.ResourceQuota{
			ObjectMeta: w.meta(web),
			Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("3")}},
		},
	)
	w.mustKubectl("wait", "resourcequota/"+web, "--for=jsonpath={.status.used.pods}=3", "--timeout=1m")
	w.submit(w.withEnv("2", strategy))
	w.approveStep(1)
	w.kubectlWait()
	w.must(w.history().AllRun(shop, "2"), equal("the fewest pods up", w.history().FewestUp, 2))
}

func replacedDownToPartition(w target) {
	partition := func(n int) string { return fmt.Sprintf("updateStrategy: {rollingUpdate: {partition: %d}}", n) }
	w.startGated(three, []string{"1"})
	w.submit(w.withEnv("2", partition(1)))
	w.approveStep(1)
	w.must(
		w.rolloutStatus("1m"),
		running(w.history(), shop, map[string]int{"1": 1, "2": 2}),
		equal("web-0's tag", w.replacePod("web-0"), "1"),
	)

	w.submit(w.withEnv("2", partition(0)))
	w.kubectlWait()
	w.must(w.history().AllRun(shop, "2"), w.untouched())
}

func onDeleteWaits(w target) {
	const strategy = "updateStrategy: {type: OnDelete}"
	w.create(w.gate(awaitsApproval("1")))
	w.manage(w.gatedRollout)
	w.submit(w.yaml("1", strategy))
	w.awaitRollout(complete(three))
	w.begin()
	w.submit(w.withEnv("2", strategy))
	eventually(w.t, func(context.Context) error {
		return errors.Join(
			says(user.Message(w.awaitRollout(waiting("WaitingForPods")).Status.RolloutStatus), "delete pod web-2"),
			says(w.field(`{.metadata.annotations.refit\.dev/hold}`), "web-2"),
		)
	})
	w.must(
		w.history().SamePods(),
		equal("web-0's tag", w.replacePod("web-0"), "1"),
		equal("web-2's tag", w.replacePod("web-2"), "2"),
	)
	w.approveStep(1)
	w.awaitRollout(user.Want{Phase: refit.PhaseComplete, Reason: "PartlyUpdated"})
	w.must(running(w.history(), shop, map[string]int{"1": 2, "2": 1}), equal("web-0's tag", w.replacePod("web-0"), "2"))
}

func daemonSetSurges(w target) {
	const strategy = "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"
	w.startGated(three, []string{"1"}, strategy)
	w.submit(w.yaml("3-crash", strategy))
	w.awaitRollout(rolledBack(three))
	w.must(w.history().SamePods(), w.history().CreatedWith(shop, "3-crash", 1))

	w.submit(w.yaml("2", strategy))
	w.awaitStep(1)
	w.awaitTags(map[string]int{"1": 2, "2": 1})
	w.plugin(0, "", "abort", web)
	w.awaitRollout(rolledBack(three))
	w.submit(w.yaml("3", strategy))
	w.approveStep(1)
	w.must(w.rolloutStatus("1m"))
	h := w.history()
	w.must(
		h.AllRun(shop, "3"),
		equal("the fewest pods up", h.FewestUp, three),
		equal("the most pods", h.MostPods, three+1),
	)
}

func wrongNodeSelector(w target) {
	w.startGated(three, []string{"1"})
	w.submit(
		strings.Replace(w.yaml("2"), "      containers:", "      nodeSelector: {no-such: label}\n      containers:", 1),
	)
	w.awaitRollout(waiting("WaitingForPods"))
	eventually(w.t, func(context.Context) error {
		return says(w.mustKubectl("events", "--for="+w.ref()), "Refit holds DaemonSet web")
	})
	w.submit(w.yaml("1"))
	w.must(w.rolloutStatus("1m"), w.history().SamePods())
}

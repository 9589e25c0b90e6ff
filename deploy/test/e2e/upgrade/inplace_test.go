package upgrade

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	sidecarSet  = "SidecarSet"
	deployment  = "Deployment"
	statefulSet = "StatefulSet"
	daemonSet   = "DaemonSet"
)

// inPlace is a SidecarSet, or an InPlaceRollout of a kind of workload.
type inPlace struct{ kind string }

func inPlaceScenarios() []scenario {
	scenarios := []scenario{inPlace{deployment}.rejectedAndPaused()}
	for _, kind := range []string{sidecarSet, deployment, statefulSet, daemonSet} {
		r := inPlace{kind}
		scenarios = append(scenarios, r.atRest(), r.halfWay(), r.halfWayUngated(), r.awaitingApproval(), r.rejected())
	}
	return scenarios
}

func (r inPlace) atRest() scenario {
	return scenario{
		name: r.name("at-rest"),
		prepare: func(a *app) {
			a.values.Gated = true
			r.install(a)
		},
		stands: func(a *app) { r.await(a, refit.PhaseComplete, "Complete") },
		finish: func(a *app) {
			r.release(a, "2")
			r.checkCompletedInPlace(a)
			r.checkPromoted(a)
		},
	}
}

// halfWay is in its Gate's second step, which a PodDisruptionBudget keeps from taking another pod.
func (r inPlace) halfWay() scenario {
	return scenario{
		name: r.name("half-way"),
		prepare: func(a *app) {
			r.awaitingApproval().prepare(a)
			a.apply("budget")
			awaitExhaustedBudget(a)
			r.approve(a)
		},
		stands: func(a *app) { r.await(a, refit.PhaseProgressing, "WaitingForPods") },
		finish: func(a *app) {
			a.kubectl("delete", "poddisruptionbudget", web)
			r.checkCompletedInPlace(a)
			r.checkPromoted(a)
		},
	}
}

func (r inPlace) halfWayUngated() scenario {
	const left = replicas / 2
	return scenario{
		name: r.name("half-way-ungated"),
		prepare: func(a *app) {
			a.values.Partition = left
			r.install(a)
			r.release(a, "2")
			a.awaitPods(r.container(), map[string]int{"1": left, "2": replicas - left})
		},
		stands: func(a *app) { r.await(a, refit.PhaseComplete, "PartlyUpdated") },
		finish: func(a *app) {
			a.values.Partition = 0
			a.apply(r.rolloutManifest())
			r.checkCompletedInPlace(a)
		},
	}
}

func (r inPlace) awaitingApproval() scenario {
	stands := func(a *app) { r.await(a, refit.PhaseProgressing, "AwaitingApproval") }
	return scenario{
		name: r.name("awaiting-approval"),
		prepare: func(a *app) {
			a.values.Gated, a.values.Approval = true, true
			r.install(a)
			r.release(a, "2")
			stands(a)
			a.awaitPods(r.container(), map[string]int{"1": replicas - 1, "2": 1})
		},
		stands: stands,
		finish: func(a *app) {
			r.approve(a)
			r.checkCompletedInPlace(a)
			r.checkPromoted(a)
		},
	}
}

func (r inPlace) rejected() scenario {
	stands := func(a *app) { r.await(a, refit.PhaseRolledBack, "PodsCrashing") }
	return scenario{
		name: r.name("rejected"),
		prepare: func(a *app) {
			// The approval keeps the first step from ending before the pod has crashed.
			a.values.Gated, a.values.Approval = true, true
			r.install(a)
			r.release(a, "2-crash")
			stands(a)
			a.awaitPods(r.container(), map[string]int{"1": replicas})
		},
		stands: stands,
		finish: func(a *app) {
			a.checkNewPodIsStable(r.container())
			stands(a)
			r.release(a, "1")
			r.await(a, refit.PhaseComplete, "Complete")
			checkHandedBack(a)
			a.checkUndisturbed()
		},
	}
}

// rejectedAndPaused is a Deployment that its user paused while Refit held it. It has to stay paused.
func (r inPlace) rejectedAndPaused() scenario {
	s := r.rejected()
	s.name = r.name("rejected-and-paused")
	s.prepare = func(a *app) {
		r.rejected().prepare(a)
		a.values.Paused = true
		a.apply("workload")
	}
	return s
}

func (r inPlace) name(state string) string { return strings.ToLower(r.kind) + "-" + state }

// container is the one that the rollout updates.
func (r inPlace) container() string {
	if r.kind == sidecarSet {
		return proxy
	}
	return shop
}

func (r inPlace) rolloutManifest() string {
	if r.kind == sidecarSet {
		return "sidecarset"
	}
	return "inplacerollout"
}

// install creates the rollout before its workload, so that the first pods get the sidecar or the readiness gate.
func (r inPlace) install(a *app) {
	a.t.Helper()
	a.apply("gate")
	if r.kind == sidecarSet {
		a.apply("sidecarset")
		a.must(a.AwaitSidecars(a.t.Context(), a.values.Namespace, map[string]string{"app": web}))
	} else {
		a.values.Kind = r.kind
		a.apply("inplacerollout")
		a.must(a.AwaitReadinessGate(a.t.Context(), a.values.Namespace, refit.TargetReference{Kind: r.kind, Name: web}))
	}
	a.apply("workload")
	r.await(a, refit.PhaseComplete, "Complete")
	a.kubectl("rollout", "status", a.values.Kind+"/"+web, "--timeout=2m")
}

func (r inPlace) release(a *app, tag string) {
	a.t.Helper()
	if r.kind == sidecarSet {
		a.values.ProxyTag = tag
		a.apply("sidecarset")
		return
	}
	a.values.ShopTag = tag
	a.apply("workload")
}

// await waits for a phase and a reason, with every pod ready.
func (r inPlace) await(a *app, phase refit.RolloutPhase, reason string) refit.RolloutStatus {
	a.t.Helper()
	want := user.Want{Phase: phase, Reason: reason, Ready: replicas}
	if r.kind == sidecarSet {
		set, err := a.AwaitSidecarSet(a.t.Context(), a.values.Namespace, want)
		a.must(err)
		return set.Status.RolloutStatus
	}
	rollout, err := a.AwaitRollout(a.t.Context(), a.key(), want)
	a.must(err)
	return rollout.Status.RolloutStatus
}

func (r inPlace) approve(a *app) {
	a.t.Helper()
	run := r.await(a, refit.PhaseProgressing, "AwaitingApproval").Run.Name
	rollout := a.render(r.rolloutManifest())
	a.kubectl("annotate", rollout.GetKind(), rollout.GetName(), refit.ApproveAnnotation+"="+run+"/1")
}

// checkCompletedInPlace checks that the same pods end on tag 2, and that only the ones that lacked it restarted, once.
func (r inPlace) checkCompletedInPlace(a *app) {
	a.t.Helper()
	a.awaitPods(r.container(), map[string]int{"2": replicas})
	r.await(a, refit.PhaseComplete, "Complete")
	checkHandedBack(a)
	h := a.history()
	a.must(h.SamePods(), h.AllRun(r.container(), "2"), h.AtMostDown(1))
	for _, pod := range h.Now {
		for name, container := range pod.Containers {
			want := int32(0)
			if name == r.container() {
				want = 1
			}
			if container.Restarts != want {
				a.t.Errorf("container %s of pod %s restarted %d times, not %d", name, pod.Name, container.Restarts, want)
			}
		}
	}
}

// checkPromoted checks that the Gate passed the change in its first run, so the upgrade did not start it over.
func (r inPlace) checkPromoted(a *app) {
	a.t.Helper()
	run := r.await(a, refit.PhaseComplete, "Complete").Run
	if run == nil || run.Attempt != 1 || run.Verdict == nil || run.Verdict.Action != refit.ActionPromote {
		a.t.Errorf("the first run did not promote the change: %+v", run)
	}
}

// checkHandedBack checks that the workload has the user's own settings, and that its controller finds nothing to do.
func checkHandedBack(a *app) {
	a.t.Helper()
	manifest := a.render("workload")
	a.must(user.Await(a.t.Context(), func(ctx context.Context) error {
		stored := &unstructured.Unstructured{}
		stored.SetGroupVersionKind(manifest.GroupVersionKind())
		if err := a.Get(ctx, a.key(), stored); err != nil {
			return err
		}
		if diff := cmp.Diff(updateSettings(manifest), updateSettings(stored)); diff != "" {
			return fmt.Errorf("the workload's settings (-manifest +stored):\n%s", diff)
		}
		return nil
	}))
	a.kubectl("rollout", "status", a.values.Kind+"/"+web, "--timeout=2m")
	a.apply("workload")
}

func updateSettings(workload *unstructured.Unstructured) map[string]any {
	spec, _, _ := unstructured.NestedMap(workload.Object, "spec")
	return map[string]any{
		"paused":         spec["paused"] == true,
		"strategy":       spec["strategy"],
		"updateStrategy": spec["updateStrategy"],
	}
}

func awaitExhaustedBudget(a *app) {
	a.t.Helper()
	a.must(user.Await(a.t.Context(), func(ctx context.Context) error {
		var budget policyv1.PodDisruptionBudget
		if err := a.Get(ctx, a.key(), &budget); err != nil {
			return err
		}
		if budget.Status.CurrentHealthy != replicas {
			return fmt.Errorf("the budget counts %d healthy pods", budget.Status.CurrentHealthy)
		}
		return nil
	}))
}

package rules

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// replay is the cluster as of one write.
type replay struct {
	History
	version int64

	pods    map[types.UID]*pod
	budgets map[types.UID]disruptionBudget
	specs   map[types.UID]any
	// replicaSetSizes has the spec.replicas of each ReplicaSet.
	replicaSetSizes map[types.UID]int
	// found is the workload as it was when the observer started.
	workload, found workload
	// templates has each pod template that the workload has had.
	templates []corev1.PodTemplateSpec
	// orphaned is set once the user has deleted the workload, and left its pods.
	orphaned          bool
	gates             gates
	sidecars, inPlace *rollout
	// canary is set for a history with a Canary, and sidecars and inPlace are then unused.
	canary *canaryRun
	// lost names the pods that were deleted without an eviction.
	lost []string
	// extraPods counts the pods that Kubernetes has created by mistake, and has yet to remove.
	extraPods int
	// created counts the pods that were created after the observer started.
	created int

	violations []Violation
}

// Judge returns the rules that any write of a history broke.
func Judge(history History) []Violation { return play(history).violations }

func play(history History) *replay {
	r := &replay{
		History: history, canary: newCanaryRun(history),
		pods: map[types.UID]*pod{}, budgets: map[types.UID]disruptionBudget{}, specs: map[types.UID]any{},
		replicaSetSizes: map[types.UID]int{},
		sidecars:        newRollout("the SidecarSet"),
		inPlace:         newRollout("the InPlaceRollout"),
		gates:           newGates(),
	}
	for _, write := range history.Writes {
		r.version = write.Version
		if r.canary != nil {
			r.applyCanaryWrite(write)
		} else {
			r.apply(write)
		}
		if r.version <= r.Start {
			r.found = r.workload
			r.sidecars.promote()
			r.inPlace.promote()
		}
	}
	r.version = 0
	r.checkApplies()
	return r
}

func (r *replay) rollouts() []*rollout { return []*rollout{r.sidecars, r.inPlace} }

func (r *replay) report(rule Rule, format string, args ...any) {
	if r.version == 0 || r.version > r.Start {
		r.violations = append(r.violations, Violation{Rule: rule, Version: r.version, Detail: fmt.Sprintf(format, args...)})
	}
}

func (r *replay) apply(write Write) {
	switch object := write.Object.(type) {
	case *corev1.Pod:
		r.applyPod(object, write.Gone)
	case *appsv1.Deployment:
		r.applyWorkload(readDeployment(object))
	case *appsv1.StatefulSet:
		r.applyWorkload(readStatefulSet(object))
	case *appsv1.DaemonSet:
		r.applyWorkload(readDaemonSet(object))
	case *appsv1.ReplicaSet:
		r.replicaSetSizes[object.UID] = int(*object.Spec.Replicas)
	case *policyv1.PodDisruptionBudget:
		r.applyBudget(object)
		if write.Gone {
			delete(r.budgets, object.UID)
		}
	case *kruise.SidecarSet:
		r.checkSpecUntouched(object, object.Spec)
		r.sidecars.readSidecarSet(object)
		r.checkStatus(r.sidecars, object.DeletionTimestamp == nil)
	case *refit.InPlaceRollout:
		r.checkSpecUntouched(object, object.Spec)
		r.inPlace.readInPlace(object)
		r.checkStatus(
			r.inPlace,
			object.DeletionTimestamp == nil && r.workload.Object != nil &&
				object.Status.TargetGeneration == r.workload.GetGeneration(),
		)
	case *appsv1.ControllerRevision:
		r.gates.revisions[object.Name] = object.Data.Raw
	case *refit.Gate:
		r.gates.spec = &object.Spec
	case *refit.GateRun:
		r.applyVerdict(object, write)
	}
}

func (r *replay) applyWorkload(next workload) {
	r.excusePause(next)
	r.checkSpecUntouched(next, next.spec)
	// A DaemonSet that was created again has no status at first.
	next.replicas = cmp.Or(next.replicas, r.workload.replicas)
	r.workload = next
	r.orphaned = r.orphaned || next.GetDeletionTimestamp() != nil
	r.inPlace.ask(imagesOf(next.template.Spec.Containers))
	if len(r.templates) == 0 || !equality.Semantic.DeepEqual(r.templates[len(r.templates)-1], next.template) {
		r.templates = append(r.templates, next.template)
	}
	r.checkSuccessIsTrue()
}

func (r *replay) applyPod(object *corev1.Pod, gone bool) {
	if _, preflight := object.Labels[refit.PreflightLabel]; preflight {
		return
	}
	p, known := r.pods[object.UID]
	if !known {
		p = newPod(object)
		r.pods[object.UID] = p
		if r.createdByMistakeOfKubernetes(object) {
			r.extraPods++
		} else {
			r.checkAllowed(p, r.rollouts())
			r.checkNewPod(p)
		}
	}
	r.checkUntouched(p.Pod, object)
	resized := !slices.EqualFunc(p.Spec.Containers, object.Spec.Containers, sameSettings)
	changed, took := p.advance(object)
	r.gates.notePod(p)
	r.checkRest(p, !known || took || resized || len(changed) > 0)
	if !known || resized {
		r.checkSettingsAllowed(p)
	}
	var updaters []*rollout
	for _, rollout := range r.rollouts() {
		for _, container := range changed {
			if rollout.owns(container) {
				updaters = append(updaters, rollout)
				break
			}
		}
	}
	r.checkAllowed(p, updaters)
	r.checkRolloutBudgets(p, updaters)
	if took {
		r.checkDisruptionBudgets(p)
		r.checkMaxUnavailable(p)
		r.checkHook(p)
	}
	if gone {
		r.removePod(p)
	}
}

func (r *replay) removePod(p *pod) {
	delete(r.pods, p.UID)
	switch {
	case p.condition(corev1.DisruptionTarget) == corev1.ConditionTrue:
	case r.extraPods > 0 && !p.served:
		// Kubernetes may remove either of the two pods that it created for one place.
		r.extraPods--
	default:
		r.lost = append(r.lost, p.Name)
	}
}

func (r *replay) count(matches func(*pod) bool) (count int) {
	for _, p := range r.pods {
		if matches(p) {
			count++
		}
	}
	return count
}

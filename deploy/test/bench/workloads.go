package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/stack/embedded"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	podsPerWorkload, workloadsPerNamespace = 3, 5
	teamsGate                              = "teams"
	// stuckWorkload has fewer pods than its PodDisruptionBudget requires. It is edited first, and must delay no other.
	stuckWorkload = "stuck"
)

// workloadsResult has the costs of three kinds of work on a fleet as teams have them.
type workloadsResult struct {
	pods                        int
	creation, sidecars, updates cost
}

func measureWorkloads(ctx context.Context, c *cluster, report *Report) (err error) {
	result := workloadsResult{pods: c.Workloads * podsPerWorkload}
	if err := c.createWorkloads(ctx); err != nil {
		return err
	}

	c.say("Scaling them from no pods to %d", podsPerWorkload)
	scale := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, podsPerWorkload))
	result.creation, err = c.costOf(ctx, "creation", func() error {
		return c.patchWorkloads(ctx, scale, func(status refit.InPlaceRolloutStatus) bool {
			return status.UpdatedReadyPods == podsPerWorkload
		})
	})
	if err != nil {
		return fmt.Errorf("creating pods: %w", err)
	}

	c.say("Upgrading their sidecars")
	result.sidecars, err = c.costOf(ctx, "sidecars", func() error { return c.upgradeWorkloadsSidecars(ctx, result.pods) })
	if err != nil {
		return fmt.Errorf("the sidecar rollout: %w", err)
	}

	c.say("Updating every app in place, beside one that is stuck")
	update := replaceImage("/spec/template/spec/containers", image(app, "2"))
	stuck := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: stuckWorkload}}
	result.updates, err = c.costOf(ctx, "updates", func() error {
		if err := c.Patch(ctx, stuck, update); err != nil {
			return err
		}
		return c.patchWorkloads(ctx, update, func(status refit.InPlaceRolloutStatus) bool { return status.Run != nil })
	})
	if err != nil {
		return fmt.Errorf("the apps' updates: %w", err)
	}
	report.workloads = &result
	return nil
}

func workloadMeta(i int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: fmt.Sprint("team-", i/workloadsPerNamespace), Name: fmt.Sprint("web-", i)}
}

// createWorkloads creates the Gate, the SidecarSet and the workloads, which have no pods yet.
func (c *cluster) createWorkloads(ctx context.Context) error {
	c.say("Creating %d workloads", c.Workloads)
	set := newSet(namespace)
	set.Spec.Namespace, set.Annotations = "", map[string]string{refit.GateAnnotation: teamsGate}
	gate := &refit.Gate{
		ObjectMeta: metav1.ObjectMeta{Namespace: embedded.Namespace, Name: teamsGate},
		Spec: refit.GateSpec{
			Steps: []refit.GateStep{{Pods: intstr.FromInt32(1), Hold: &metav1.Duration{Duration: 5 * time.Second}}},
		},
	}
	if err := errors.Join(c.Create(ctx, gate), c.Create(ctx, set), c.awaitContainers(ctx, 2)); err != nil {
		return err
	}
	stuck := metav1.ObjectMeta{Namespace: namespace, Name: stuckWorkload}
	unmet := policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(podsPerWorkload + 1))}
	if err := c.createWorkload(ctx, stuck, stuckWorkload, podsPerWorkload, unmet); err != nil {
		return err
	}
	oneAtATime := policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(1))}
	err := inParallel(ctx, c.Workloads, func(ctx context.Context, i int) error {
		meta := workloadMeta(i)
		err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: meta.Namespace}})
		return errors.Join(client.IgnoreAlreadyExists(err), c.createWorkload(ctx, meta, app, 0, oneAtATime))
	})
	if err != nil {
		return err
	}
	anyStatus := func(refit.InPlaceRolloutStatus) bool { return true }
	return errors.Join(c.awaitRollouts(ctx, anyStatus), c.pause(ctx, afterwards))
}

// createWorkload creates a Deployment, with a PodDisruptionBudget and a gated InPlaceRollout.
func (c *cluster) createWorkload(
	ctx context.Context,
	meta metav1.ObjectMeta,
	appLabel string,
	replicas int32,
	budget policyv1.PodDisruptionBudgetSpec,
) error {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": appLabel, "workload": meta.Name}}
	budget.Selector = selector
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector.MatchLabels}, Spec: newPod("").Spec}
	return errors.Join(
		c.Create(ctx, &appsv1.Deployment{
			ObjectMeta: meta,
			Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector, Template: template},
		}),
		c.Create(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: budget}),
		c.Create(ctx, &refit.InPlaceRollout{ObjectMeta: meta, Spec: refit.InPlaceRolloutSpec{
			TargetRef: refit.TargetReference{Kind: "Deployment", Name: meta.Name},
			GateRef:   &refit.GateReference{Namespace: embedded.Namespace, Name: teamsGate},
		}}),
	)
}

// patchWorkloads patches every Deployment, and waits until each rollout is complete with a status that is done.
func (c *cluster) patchWorkloads(
	ctx context.Context,
	patch client.Patch,
	done func(refit.InPlaceRolloutStatus) bool,
) error {
	err := inParallel(ctx, c.Workloads, func(ctx context.Context, i int) error {
		return c.Patch(ctx, &appsv1.Deployment{ObjectMeta: workloadMeta(i)}, patch)
	})
	if err != nil {
		return err
	}
	return c.awaitRollouts(ctx, done)
}

func (c *cluster) awaitRollouts(ctx context.Context, done func(refit.InPlaceRolloutStatus) bool) error {
	return c.awaitWork(ctx, func(ctx context.Context) error {
		var rollouts refit.InPlaceRolloutList
		if err := c.List(ctx, &rollouts); err != nil {
			return err
		}
		for _, rollout := range rollouts.Items {
			finished := rollout.Status.Phase == refit.PhaseComplete && done(rollout.Status)
			if !finished && rollout.Name != stuckWorkload {
				return fmt.Errorf("InPlaceRollout %s is not done: %v", rollout.Name, rollout.Status.Conditions)
			}
		}
		return nil
	})
}

func (c *cluster) upgradeWorkloadsSidecars(ctx context.Context, pods int) error {
	if err := c.Patch(ctx, newSet(namespace), replaceImage("/spec/containers", image(sidecar, "2"))); err != nil {
		return err
	}
	return c.awaitWork(ctx, func(ctx context.Context) error {
		var set kruise.SidecarSet
		if err := c.Get(ctx, client.ObjectKey{Name: namespace}, &set); err != nil {
			return err
		}
		status := set.Status
		if status.Run == nil || status.Phase != refit.PhaseComplete || int(status.UpdatedReadyPods) != pods {
			return fmt.Errorf("the SidecarSet is %s, with %d of %d pods updated", status.Phase, status.UpdatedReadyPods, pods)
		}
		return nil
	})
}

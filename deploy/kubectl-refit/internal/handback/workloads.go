package handback

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/patches"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets;daemonsets;replicasets,verbs=get;list;patch
// +kubebuilder:rbac:groups=apps,resources=controllerrevisions,verbs=get;list
// +kubebuilder:rbac:groups=apps,resources=daemonsets/status,verbs=patch

const webhookRemovalTimeout = 30 * time.Second

var errStillAdmitted = errors.New("an injector is still running, and keeps the hold out of the workload's spec")

// eachWorkload visits the workloads that an InPlaceRollout manages, and the Canary targets that have traffic.
func (j *job) eachWorkload(ctx context.Context, visit func(context.Context, workload.Workload) error) (failure error) {
	lists := []client.ObjectList{&appsv1.DeploymentList{}, &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{}}
	for _, list := range lists {
		for _, label := range []string{refit.ManagedLabel, refit.ServingLabel} {
			failure = errors.Join(failure, j.each(ctx, list, func(object client.Object) error {
				return j.retryOnConflict(ctx, object, func() error { return visit(ctx, workload.Of(object)) })
			}, client.HasLabels{label}))
		}
	}
	return failure
}

func (j *job) factsOf(ctx context.Context, w workload.Workload) (facts holdFacts, err error) {
	namedBy := func(label string) client.ObjectKey {
		return client.ObjectKey{Namespace: w.GetNamespace(), Name: w.GetLabels()[label]}
	}
	facts = holdFacts{
		workload: w,
		rollout:  j.rollouts.inPlace[namedBy(refit.ManagedLabel)],
		canary:   j.rollouts.canaries[namedBy(refit.ServingLabel)],
	}
	if facts.rollout != nil {
		facts.stable, err = workload.ReadRevision(ctx, j.Client, w.GetNamespace(), facts.rollout.Status.StableRevision)
	} else if record, _ := hold.Of(w); record.Stable.Hash != "" {
		var history workload.History
		history, err = w.History(ctx, j.Client)
		facts.stable = history.Template(record.Stable.Hash)
	}
	return facts, err
}

// keepHold moves a hold that has to stay into the workload's spec, where it lasts without admission.
func (j *job) keepHold(ctx context.Context, w workload.Workload) error {
	facts, err := j.factsOf(ctx, w)
	if err != nil || facts.reasonToKeep() == "" || hold.InSpec(w) {
		return err
	}
	// The API server may go on calling a webhook for a moment after it was removed. If the injector is down, the write
	// is then refused. If the injector is still stopping, it takes the hold out of the spec again. So retry until the
	// hold is in the spec.
	var failure error
	_ = wait.PollUntilContextTimeout(
		ctx,
		pollInterval,
		webhookRemovalTimeout,
		true,
		func(ctx context.Context) (bool, error) {
			failure = j.Client.Get(ctx, client.ObjectKeyFromObject(w), w.Object)
			if failure == nil {
				failure = patchKeepingOwners(ctx, j.Client, w.Object, func(next client.Object) { hold.MoveIntoSpec(next) })
			}
			if failure == nil && !hold.InSpec(w) {
				failure = errStillAdmitted
			}
			return failure == nil || apierrors.IsNotFound(failure), nil
		},
	)
	return failure
}

// handBackWorkload lifts a workload's hold and removes Refit's labels, unless the hold has to stay.
func (j *job) handBackWorkload(ctx context.Context, w workload.Workload) error {
	facts, err := j.factsOf(ctx, w)
	if err != nil {
		return err
	}
	if err := j.unmarkReplicaSets(ctx, w); err != nil {
		return err
	}
	if message := facts.keepMessage(); message != "" {
		j.reportLeft(w.Object, message)
		return nil
	}
	if err := j.clearStalled(ctx, w); err != nil {
		return err
	}
	message := "Its own strategy makes its next update."
	if hold.Held(w) {
		message = "Its own strategy finishes its update."
	}
	err = patchKeepingOwners(ctx, j.Client, w.Object, func(next client.Object) {
		hold.Lift(next)
		delete(next.GetLabels(), refit.ManagedLabel)
		delete(next.GetLabels(), refit.ServingLabel)
	})
	if err != nil {
		return err
	}
	j.reportDone(w.Object, message)
	pod := &corev1.Pod{Spec: w.Template.Spec}
	if podupdate.HasReadinessGate(pod) || podupdate.HasSharedReadinessGate(pod) {
		j.reportLeft(
			w.Object,
			"Its template lists a readiness gate that only Refit opens: remove that, or new pods will never be ready.",
		)
	}
	return nil
}

// clearStalled removes the Stalled condition that admission gave a DaemonSet. The DaemonSet controller keeps conditions
// that it does not know, so Helm and Flux would see the DaemonSet as failed for ever.
func (j *job) clearStalled(ctx context.Context, w workload.Workload) error {
	set, isDaemonSet := w.Object.(*appsv1.DaemonSet)
	isOurs := func(condition appsv1.DaemonSetCondition) bool { return condition.Reason == hold.FailedReason }
	if !isDaemonSet || !slices.ContainsFunc(set.Status.Conditions, isOurs) {
		return nil
	}
	before := set.DeepCopy()
	set.Status.Conditions = slices.DeleteFunc(set.Status.Conditions, isOurs)
	return j.Client.Status().Patch(ctx, set, patches.IfUnchanged(before))
}

// unmarkReplicaSets removes the marks of a hold from a held Deployment's ReplicaSets.
func (j *job) unmarkReplicaSets(ctx context.Context, w workload.Workload) error {
	if !hold.Held(w) || w.Kind != workload.Deployment {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(w.Selector)
	if err != nil {
		return err
	}
	return j.pages(ctx, &appsv1.ReplicaSetList{}, func(object client.Object) error {
		replicaSet, _ := object.(*appsv1.ReplicaSet)
		if !metav1.IsControlledBy(replicaSet, w) || !hold.ReplicaSetMarked(replicaSet) {
			return nil
		}
		return j.retryOnConflict(ctx, replicaSet, func() error {
			return patch(ctx, j.Client, replicaSet, hold.UnmarkReplicaSet)
		})
	}, client.InNamespace(w.GetNamespace()), client.MatchingLabelsSelector{Selector: selector})
}

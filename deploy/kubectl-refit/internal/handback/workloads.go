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

// eachWorkload visits the workloads that Refit has labelled.
func (j *job) eachWorkload(ctx context.Context, visit func(context.Context, workload.Workload) error) (failure error) {
	for _, list := range []client.ObjectList{&appsv1.DeploymentList{}, &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{}} {
		for _, label := range []string{refit.ManagedLabel, refit.ServingLabel} {
			failure = errors.Join(failure, j.each(ctx, list, func(object client.Object) error {
				return j.retryOnConflict(ctx, object, func() error { return visit(ctx, workload.Of(object)) })
			}, client.HasLabels{label}))
		}
	}
	return failure
}

func (j *job) factsOf(ctx context.Context, w workload.Workload) (facts holdFacts, err error) {
	facts = holdFacts{
		workload: w,
		rollout:  j.rollouts.inPlace[client.ObjectKey{Namespace: w.GetNamespace(), Name: w.GetLabels()[refit.ManagedLabel]}],
		canary:   j.rollouts.canaries[client.ObjectKey{Namespace: w.GetNamespace(), Name: w.GetLabels()[refit.ServingLabel]}],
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

// keepHold moves into a workload's spec a hold that has to outlast admission.
func (j *job) keepHold(ctx context.Context, w workload.Workload) error {
	facts, err := j.factsOf(ctx, w)
	if err != nil || facts.keepMessage() == "" || hold.InSpec(w) {
		return err
	}
	// For a moment after its entries are removed, the API server may still call an injector. One that is down refuses
	// the write, and one that is still stopping takes the hold out of the spec again.
	var failure error
	_ = wait.PollUntilContextTimeout(
		ctx,
		pollInterval,
		webhookRemovalTimeout,
		true,
		func(ctx context.Context) (bool, error) {
			if failure = j.Client.Get(ctx, client.ObjectKeyFromObject(w), w.Object); failure == nil {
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

func (j *job) handBackWorkload(ctx context.Context, w workload.Workload) error {
	facts, err := j.factsOf(ctx, w)
	if err != nil {
		return err
	}
	if err := j.unmarkReplicaSets(ctx, w); err != nil {
		return err
	}
	if cause := facts.keepMessage(); cause != "" {
		j.reportLeft(w.Object, cause)
		return nil
	}
	if err := j.clearStalled(ctx, w); err != nil {
		return err
	}
	held := hold.Held(w)
	err = patchKeepingOwners(ctx, j.Client, w.Object, func(next client.Object) {
		hold.Lift(next)
		delete(next.GetLabels(), refit.ManagedLabel)
		delete(next.GetLabels(), refit.ServingLabel)
	})
	if err != nil {
		return err
	}
	j.reportDone(
		w.Object,
		map[bool]string{true: "Its own strategy finishes its update.", false: "Its own strategy makes its next update."}[held],
	)
	if pod := (&corev1.Pod{Spec: w.Template.Spec}); podupdate.HasGate(pod) || podupdate.HasSharedGate(pod) {
		j.reportLeft(
			w.Object,
			"Its template lists a readiness gate that only Refit opens: remove that, or new pods will never be ready.",
		)
	}
	return nil
}

// clearStalled removes the condition that admission gave a DaemonSet. Its controller keeps conditions that it does
// not know, so Helm and Flux would take the DaemonSet for failed from then on.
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

// unmarkReplicaSets keeps a Deployment from taking its live ReplicaSet for an old one, and so from replacing pods that are right.
func (j *job) unmarkReplicaSets(ctx context.Context, w workload.Workload) error {
	if _, held := hold.Of(w); !held || w.Kind != workload.Deployment {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(w.Selector)
	if err != nil {
		return err
	}
	return j.pages(ctx, &appsv1.ReplicaSetList{}, func(object client.Object) error {
		set, _ := object.(*appsv1.ReplicaSet)
		marked := set.Spec.Template.Annotations[refit.RevisionAnnotation] != "" || hold.Held(set) ||
			set.Labels[refit.HeldLabel] != ""
		if !metav1.IsControlledBy(set, w) || !marked {
			return nil
		}
		return j.retryOnConflict(ctx, set, func() error {
			return patch(ctx, j.Client, set, func(next *appsv1.ReplicaSet) {
				delete(next.Labels, refit.HeldLabel)
				delete(next.Annotations, refit.HoldAnnotation)
				delete(next.Spec.Template.Annotations, refit.RevisionAnnotation)
			})
		})
	}, client.InNamespace(w.GetNamespace()), client.MatchingLabelsSelector{Selector: selector})
}

package handback

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/launchorder"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;patch;delete
// +kubebuilder:rbac:groups="",resources=pods/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;create;patch

func (j *job) handBackPods(ctx context.Context) error {
	return j.each(ctx, &corev1.PodList{}, func(object client.Object) error {
		pod, _ := object.(*corev1.Pod)
		switch {
		case pod.Labels[refit.PreflightLabel] != "" && pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
			return client.IgnoreNotFound(j.Client.Delete(ctx, pod))
		case !podhealth.Active(pod):
			return nil
		}
		var freed bool
		err := j.retryOnConflict(ctx, pod, func() error {
			for _, step := range []func(context.Context, *corev1.Pod) (bool, error){j.cancelDeletion, j.abandonUpdates, j.openReadinessGates, j.openBarrier} {
				did, err := step(ctx, pod)
				if err != nil {
					return err
				}
				freed = freed || did
			}
			return nil
		})
		if freed && err == nil {
			j.reportDone(pod, "It no longer waits for Refit.")
		}
		j.reportUnpromoted(pod)
		return err
	})
}

// cancelDeletion leaves the pod to its workload, which nothing stops from deleting it any more.
func (j *job) cancelDeletion(ctx context.Context, pod *corev1.Pod) (bool, error) {
	if pod.Labels[refit.PreDeleteLabel] == "" {
		return false, nil
	}
	leaving := podupdate.Leaving(pod)
	return leaving, patch(ctx, j.Client, pod, func(next *corev1.Pod) {
		delete(next.Labels, refit.PreDeleteLabel)
		delete(next.Annotations, refit.DeletionAskedAnnotation)
		if leaving {
			state, stamp := podupdate.PreparingNormal.Metadata(j.Clock.Now())
			next.Labels, next.Annotations = labels.Merge(next.Labels, state), labels.Merge(next.Annotations, stamp)
		}
	})
}

func (j *job) abandonUpdates(ctx context.Context, pod *corev1.Pod) (did bool, _ error) {
	// No rollout touches a pod whose records cannot be read.
	records, _ := podupdate.Read(pod)
	for _, owner := range slices.Sorted(maps.Keys(records)) {
		if !records[owner].Open() {
			continue
		}
		write := podupdate.Abandon(owner, records[owner], j.Clock.Now())
		data, err := write.Patch(pod, records)
		if err == nil {
			err = j.Client.Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, data))
		}
		if err != nil {
			return did, err
		}
		records[owner], did = write.Record, true
	}
	return did, nil
}

// openReadinessGates does not wait for restarting containers. They keep the pod unready by themselves.
func (j *job) openReadinessGates(ctx context.Context, pod *corev1.Pod) (bool, error) {
	due := podupdate.GateChanges(pod, nil, metav1.NewTime(j.Clock.Now()))
	if len(due) == 0 || !podupdate.KeepsGates(pod) {
		return false, nil
	}
	return true, podupdate.SetCondition(ctx, j.Client, pod, due...)
}

// openBarrier lets every container start at once, since nothing is left to let them through in turn.
func (j *job) openBarrier(ctx context.Context, pod *corev1.Pod) (bool, error) {
	name := launchorder.BarrierOf(pod)
	// OpenKruise may be the one that keeps a barrier with so plain a name.
	if name == "" || name == pod.Name+launchorder.BarrierSuffix ||
		pod.Annotations[launchorder.CompletedAnnotation] == "true" {
		return false, nil
	}
	keys := map[string]string{}
	for _, priority := range launchorder.Ranks(pod) {
		keys[launchorder.Key(priority)] = "true"
	}
	barrier := &corev1.ConfigMap{Data: keys, ObjectMeta: metav1.ObjectMeta{
		Namespace: pod.Namespace,
		Name:      name,
		Labels:    map[string]string{launchorder.BarrierLabel: "true"},
		OwnerReferences: []metav1.OwnerReference{
			{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID, Controller: new(true)},
		},
	}}
	var stored corev1.ConfigMap
	switch err := j.Client.Get(ctx, client.ObjectKeyFromObject(barrier), &stored); {
	case apierrors.IsNotFound(err):
		return true, j.Client.Create(ctx, barrier)
	// A pod can name any ConfigMap, and that must not get it overwritten.
	case err != nil || !metav1.IsControlledBy(&stored, pod) || maps.Equal(stored.Data, keys):
		return false, err
	default:
		return true, patch(ctx, j.Client, &stored, func(next *corev1.ConfigMap) { next.Data = keys })
	}
}

// reportUnpromoted tells of a pod that no workload's controller will take for out of date.
func (j *job) reportUnpromoted(pod *corev1.Pod) {
	records, _ := podupdate.Read(pod)
	for _, owner := range slices.Sorted(maps.Keys(records)) {
		for _, namespace := range []string{"", pod.Namespace} {
			status, known := j.rollouts.statuses[client.ObjectKey{Namespace: namespace, Name: owner}]
			if revision := records[owner].Revision; known && rollout.OnTrial(status, revision) {
				j.reportLeft(
					pod,
					fmt.Sprintf("It runs %s of %s, which was not promoted. It keeps that until it is deleted.", revision, owner),
				)
			}
		}
	}
}

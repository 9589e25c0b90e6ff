package target

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/canarytarget"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=apps,resources=replicasets,verbs=list;patch
// +kubebuilder:rbac:groups=apps,resources=replicasets/status,verbs=patch

// revisionAnnotation is equal on a Deployment and on the ReplicaSet that has its template.
// https://kubernetes.io/docs/reference/labels-annotations-taints/#deployment-kubernetes-io-revision
const revisionAnnotation = "deployment.kubernetes.io/revision"

// markReplicaSets puts canarytarget.RejectedLabel on the ReplicaSet of a target's template if that was rejected, and
// takes it off every other. The Deployment controller would never clean up an old ReplicaSet that kept it.
func (a Access) markReplicaSets(ctx context.Context, target workload.Workload, rejected bool) error {
	if target.Kind != workload.Deployment {
		return nil
	}
	var list appsv1.ReplicaSetList
	err := a.Live.List(
		ctx,
		&list,
		client.InNamespace(target.GetNamespace()),
		client.MatchingLabels(target.Selector.MatchLabels),
	)
	if err != nil {
		return fmt.Errorf("listing the ReplicaSets of %s: %w", target, err)
	}
	for _, replicaSet := range list.Items {
		hasTemplate := replicaSet.Annotations[revisionAnnotation] == target.GetAnnotations()[revisionAnnotation]
		if !metav1.IsControlledBy(&replicaSet, target) {
			continue
		}
		if rejected && hasTemplate {
			err = a.markRejected(ctx, &replicaSet)
		} else if metav1.HasLabel(replicaSet.ObjectMeta, canarytarget.RejectedLabel) {
			err = a.Writer.Patch(ctx, &replicaSet, rejectedLabelPatch("null"))
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("labelling ReplicaSet %s: %w", replicaSet.Name, err)
		}
	}
	return nil
}

// markRejected also lowers the ReplicaSet's observedGeneration, since admission can only keep it low.
func (a Access) markRejected(ctx context.Context, replicaSet *appsv1.ReplicaSet) error {
	if err := a.Writer.Patch(ctx, replicaSet, rejectedLabelPatch(`"true"`)); err != nil {
		return err
	}
	unobserved := client.RawPatch(types.MergePatchType, []byte(`{"status":{"observedGeneration":0}}`))
	return a.Writer.Status().Patch(ctx, replicaSet, unobserved)
}

func rejectedLabelPatch(jsonValue string) client.Patch {
	const format = `{"metadata":{"labels":{%q:%s}}}`
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, canarytarget.RejectedLabel, jsonValue))
}

package rollouts

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/workload"
)

// WithPodTemplates returns the rollout with the revision of each template that its workload has created pods from.
// RevisionOf needs those for a replacement pod, since nothing on such a pod names its revision. After an error the
// rollout is returned as it was.
func (c Cluster) WithPodTemplates(ctx context.Context, r Rollout) (Rollout, error) {
	if r.Kind != InPlaceRollout || r.atRest() {
		return r, nil
	}
	templates, err := c.podTemplates(ctx, r)
	if err != nil {
		return r, fmt.Errorf("reading the pod templates of %s: %w", r.target(), err)
	}
	stored, err := c.Stored(ctx, r.Object)
	if err != nil {
		return r, fmt.Errorf("reading the revisions of %s: %w", r, err)
	}
	r.revisionByHash = map[string]string{}
	for hash, template := range templates {
		for _, revision := range stored {
			if (workload.RevisionContent{Template: template}).Matches(revision.Data.Raw) {
				r.revisionByHash[hash] = revision.Name
			}
		}
	}
	return r, nil
}

// podTemplates returns the templates that the workload's controller keeps, by the hash that it labels their pods with.
func (c Cluster) podTemplates(ctx context.Context, r Rollout) (map[string]*corev1.PodTemplateSpec, error) {
	object := workload.New(r.target().kind)
	if object == nil {
		return nil, nil
	}
	if err := c.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.target().name}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	owner := workload.Of(object)
	templates := map[string]*corev1.PodTemplateSpec{}
	if owner.Kind != workload.Deployment {
		history, err := owner.History(ctx, c.Client)
		for _, revision := range history {
			templates[revision.Hash] = revision.Template
		}
		return templates, err
	}
	selector, err := metav1.LabelSelectorAsSelector(owner.Selector)
	if err != nil {
		return nil, err
	}
	var list appsv1.ReplicaSetList
	err = c.Client.List(ctx, &list, &client.ListOptions{Namespace: r.Namespace, LabelSelector: selector})
	for i := range list.Items {
		if replicaSet := &list.Items[i]; metav1.IsControlledBy(replicaSet, object) {
			templates[replicaSet.Labels[appsv1.DefaultDeploymentUniqueLabelKey]] = workload.TemplateOf(replicaSet)
		}
	}
	return templates, err
}

// createdFrom returns the revision of the template that a pod was created from, or "" if that is not known.
func (r Rollout) createdFrom(pod *corev1.Pod) string {
	if r.target().kind == workload.Deployment {
		return r.revisionByHash[pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]]
	}
	return r.revisionByHash[pod.Labels[appsv1.ControllerRevisionHashLabelKey]]
}

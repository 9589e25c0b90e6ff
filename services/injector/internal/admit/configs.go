package admit

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get

// stableConfigs points a new pod of the stable revision at the copies of the ConfigMaps that a release has changed.
// Package podconfig explains why.
func (h *pods) stableConfigs(ctx context.Context, a *podAdmission, rollout *refit.InPlaceRollout) error {
	records := podconfig.StableRecords(&rollout.Status)
	withdrawn := slices.ContainsFunc(
		records,
		func(record refit.ConfigMapRecord) bool { return record.WithdrawnDigest != "" },
	)
	// With no release in progress, which is nearly always, return before making any API request.
	atRest := rollout.Status.Phase == refit.PhaseComplete && rollout.Status.CandidateRevision == ""
	if len(records) == 0 || (atRest && !withdrawn) {
		return nil
	}
	stable, err := workload.ReadRevision(ctx, h.live, rollout.Namespace, rollout.Status.StableRevision)
	if stable == nil {
		return err
	}
	current, madeFrom, err := h.templatesOf(ctx, a.Pod, rollout.Spec.TargetRef)
	isStable := a.Pod.Annotations[refit.RevisionAnnotation] == rollout.Status.StableRevision ||
		equality.Semantic.DeepEqual(madeFrom, stable)
	if current == nil || !isStable {
		return err
	}
	changing := !equality.Semantic.DeepEqual(current, stable)
	copies := map[string]string{}
	for _, record := range records {
		_, digest, err := podconfig.Read(ctx, h.live, client.ObjectKey{Namespace: rollout.Namespace, Name: record.Name})
		if err != nil {
			return err
		}
		if podconfig.ReadsCopy(record, digest, changing) {
			copies[record.Name] = record.Copy
		}
	}
	a.ConfigCopies(copies)
	return nil
}

// templatesOf returns the present template of a pod's workload, and the template that the pod was made from. Either is
// nil if it no longer exists.
func (h *pods) templatesOf(
	ctx context.Context,
	pod *corev1.Pod,
	target refit.TargetReference,
) (current, madeFrom *corev1.PodTemplateSpec, err error) {
	object := workload.New(target.Kind)
	if err := h.live.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: target.Name}, object); err != nil {
		return nil, nil, client.IgnoreNotFound(err)
	}
	w := workload.Of(object)
	if w.Kind != workload.Deployment {
		history, err := w.History(ctx, h.live)
		if err != nil {
			return nil, nil, err
		}
		return w.Template, history.Template(pod.Labels[appsv1.ControllerRevisionHashLabelKey]), nil
	}
	var replicaSet appsv1.ReplicaSet
	key := client.ObjectKey{Namespace: pod.Namespace, Name: metav1.GetControllerOfNoCopy(pod).Name}
	if err := h.live.Get(ctx, key, &replicaSet); err != nil {
		return nil, nil, client.IgnoreNotFound(err)
	}
	return w.Template, workload.TemplateOf(&replicaSet), nil
}

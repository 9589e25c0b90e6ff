package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// GenerationLabel is a legacy label on a DaemonSet's pods. The DaemonSet controller takes a pod for up to date if
// either this label or controller-revision-hash matches, so Refit has to set both.
const GenerationLabel = "pod-template-generation"

// PrunedHash is the controller-revision-hash that Refit gives a pod whose template the workload's own history no longer
// has. It matches no real hash, so the workload's controller sees the pod as outdated.
const PrunedHash = "pruned"

// Revision is one of the ControllerRevisions that the StatefulSet or DaemonSet controller keeps for a workload.
type Revision struct {
	Object *appsv1.ControllerRevision
	// Hash is the controller-revision-hash label of the revision's pods. Refit reads it and never computes it, since
	// the computation changes between versions of Kubernetes.
	Hash     string
	Template *corev1.PodTemplateSpec
}

// History is a StatefulSet's or DaemonSet's own revisions, newest first.
type History []Revision

// History reads the workload's own revisions.
func (w Workload) History(ctx context.Context, reader client.Reader) (History, error) {
	selector, err := metav1.LabelSelectorAsSelector(w.Selector)
	if err != nil {
		return nil, fmt.Errorf("reading the selector of %s: %w", w, err)
	}
	var list appsv1.ControllerRevisionList
	err = reader.List(ctx, &list, client.InNamespace(w.GetNamespace()), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return nil, fmt.Errorf("listing the revisions of %s: %w", w, err)
	}
	var history History
	for i := range list.Items {
		item := &list.Items[i]
		var data struct {
			Spec struct {
				Template corev1.PodTemplateSpec `json:"template"`
			} `json:"spec"`
		}
		if !metav1.IsControlledBy(item, w) || json.Unmarshal(item.Data.Raw, &data) != nil {
			continue
		}
		revision := Revision{Object: item, Hash: item.Name, Template: &data.Spec.Template}
		if w.Kind == DaemonSet {
			revision.Hash = item.Labels[appsv1.ControllerRevisionHashLabelKey]
		}
		history = append(history, revision)
	}
	slices.SortFunc(history, func(a, b Revision) int { return cmp.Compare(b.Object.Revision, a.Object.Revision) })
	return history, nil
}

// HashOf returns the hash of a template, or "" if the controller has no record of it.
func (h History) HashOf(template *corev1.PodTemplateSpec) string {
	for _, revision := range h {
		if template != nil && equality.Semantic.DeepEqual(revision.Template, template) {
			return revision.Hash
		}
	}
	return ""
}

// Template returns the template with a hash, or nil.
func (h History) Template(hash string) *corev1.PodTemplateSpec {
	for _, revision := range h {
		if revision.Hash == hash {
			return revision.Template
		}
	}
	return nil
}

// HalfWayLabels returns the revision labels for a pod that has had only part of an in-place update. They match no
// revision, so if the hold is lifted meanwhile, the workload's controller replaces the pod and does not take it for up
// to date.
func (w Workload) HalfWayLabels() map[string]string {
	if w.Kind == Deployment {
		return nil
	}
	return w.RevisionLabels("half-way", false)
}

// RevisionLabels returns the labels that tell the workload's controller that a pod runs the revision with this hash.
// current says whether that revision is the workload's present template.
func (w Workload) RevisionLabels(hash string, current bool) map[string]string {
	labels := map[string]string{appsv1.ControllerRevisionHashLabelKey: hash}
	if w.Kind == DaemonSet {
		// No template has generation 0, so this value marks the pod as outdated.
		labels[GenerationLabel] = "0"
		if current {
			labels[GenerationLabel] = w.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
		}
	}
	return labels
}

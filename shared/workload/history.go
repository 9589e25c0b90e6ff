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

// GenerationLabel is the second way in which a DaemonSet knows a pod to be up to date.
const GenerationLabel = "pod-template-generation"

// PrunedHash stands in for the hash of a revision that the workload's own history has dropped.
const PrunedHash = "pruned"

// Revision is one of the templates that a StatefulSet's or DaemonSet's own controller keeps.
type Revision struct {
	Object *appsv1.ControllerRevision
	// Hash is the controller-revision-hash of its pods. It is read and never computed, since how it is
	// computed changes between versions of Kubernetes.
	Hash     string
	Template *corev1.PodTemplateSpec
}

// History holds such revisions, newest first.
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

// HalfWayLabels returns the labels of a pod that is between two revisions. They name neither, so however a
// hold ends, the workload's controller does not take that pod for done.
func (w Workload) HalfWayLabels() map[string]string {
	if w.Kind == Deployment {
		return nil
	}
	return w.RevisionLabels("half-way", false)
}

// RevisionLabels returns the labels by which the workload's controller knows a pod to have the
// revision with this hash. current says whether that is the workload's present template.
func (w Workload) RevisionLabels(hash string, current bool) map[string]string {
	labels := map[string]string{appsv1.ControllerRevisionHashLabelKey: hash}
	if w.Kind == DaemonSet {
		// No template has generation 0.
		if labels[GenerationLabel] = "0"; current {
			labels[GenerationLabel] = w.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
		}
	}
	return labels
}

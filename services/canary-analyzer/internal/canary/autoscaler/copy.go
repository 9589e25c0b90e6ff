package autoscaler

import (
	"cmp"
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// copyOwn gives the primary's autoscaler the spec of the user's.
func (s Scalers) copyOwn(made *unstructured.Unstructured) error {
	ref, target := s.canary.Spec.AutoscalerRef, s.canary.Spec.TargetRef
	spec, _, err := unstructured.NestedMap(s.own.Object, "spec")
	errs := []error{err, unstructured.SetNestedMap(made.Object, spec, "spec"),
		unstructured.SetNestedField(made.Object, target.Name+flagger.PrimarySuffix, "spec", "scaleTargetRef", "name")}
	bounds := ptr.Deref(ref.PrimaryScalerReplicas, flagger.ReplicaBounds{})
	for field, value := range map[string]*int32{s.minField: bounds.MinReplicas, s.maxField: bounds.MaxReplicas} {
		if value != nil {
			errs = append(errs, unstructured.SetNestedField(made.Object, int64(*value), "spec", field))
		}
	}
	if included := labels.Merge(made.GetLabels(), s.rules.Included(s.own.GetLabels())); len(included) > 0 {
		made.SetLabels(included)
	}
	annotations := labels.Merge(made.GetAnnotations(), s.rules.Included(s.own.GetAnnotations()))
	delete(annotations, minAnnotation)
	delete(annotations, pausedAnnotation)
	setAnnotations(made, annotations)
	if ref.Kind == keda {
		errs = append(errs, s.retarget(made))
	}
	return errors.Join(errs...)
}

// retarget makes a ScaledObject's queries and its own HorizontalPodAutoscaler the primary's.
func (s Scalers) retarget(made *unstructured.Unstructured) error {
	var errs []error
	path := []string{"spec", "advanced", "horizontalPodAutoscalerConfig", "name"}
	if name, _, _ := unstructured.NestedString(made.Object, path...); name != "" {
		errs = append(errs, unstructured.SetNestedField(made.Object, name+flagger.PrimarySuffix, path...))
	}
	triggers, _, err := unstructured.NestedSlice(made.Object, "spec", "triggers")
	given := s.canary.Spec.AutoscalerRef.PrimaryScalerQueries
	for _, item := range triggers {
		trigger, _ := item.(map[string]any)
		name, _, _ := unstructured.NestedString(trigger, "name")
		query, _, _ := unstructured.NestedString(trigger, "metadata", "query")
		if len(given) == 0 {
			query = ForPrimary(query, s.canary.Spec.TargetRef.Name)
		}
		if query = cmp.Or(given[name], query); query != "" {
			errs = append(errs, unstructured.SetNestedField(trigger, query, "metadata", "query"))
		}
	}
	return errors.Join(append(errs, err, unstructured.SetNestedSlice(made.Object, triggers, "spec", "triggers"))...)
}

// ForPrimary renames the target in a query. It leaves alone a namespace of the same name, and longer names
// that merely contain it.
func ForPrimary(query, target string) string {
	mention := regexp.MustCompile(`(namespace\s*[=!~]+\s*["'])?[\w-]+`)
	return mention.ReplaceAllStringFunc(query, func(word string) string {
		switch word {
		case target, target + "-canary":
			return target + flagger.PrimarySuffix
		// As in a pattern for its pods' names.
		case target + "-":
			return target + flagger.PrimarySuffix + "-"
		default:
			return word
		}
	})
}

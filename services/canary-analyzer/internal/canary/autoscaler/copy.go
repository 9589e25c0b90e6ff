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

// copyTarget gives the primary's autoscaler the spec of the target's, pointed at the primary.
func (p Pair) copyTarget(into *unstructured.Unstructured) error {
	ref := p.canary.Spec.AutoscalerRef
	spec, _, err := unstructured.NestedMap(p.target.Object, "spec")
	if err != nil {
		return err
	}
	primaryName := p.canary.Spec.TargetRef.Name + flagger.PrimarySuffix
	errs := []error{
		unstructured.SetNestedMap(into.Object, spec, "spec"),
		unstructured.SetNestedField(into.Object, primaryName, "spec", "scaleTargetRef", "name"),
	}
	fields, overrides := boundFieldsOf(into), ptr.Deref(ref.PrimaryScalerReplicas, flagger.ReplicaBounds{})
	if overrides.MinReplicas != nil {
		errs = append(errs, unstructured.SetNestedField(into.Object, int64(*overrides.MinReplicas), "spec", fields.min))
	}
	if overrides.MaxReplicas != nil {
		errs = append(errs, unstructured.SetNestedField(into.Object, int64(*overrides.MaxReplicas), "spec", fields.max))
	}
	if ref.Kind == scaledObject {
		errs = append(errs, renameOwnHPA(into), p.pointTriggersAtPrimary(into))
	}

	if included := labels.Merge(into.GetLabels(), p.rules.Included(p.target.GetLabels())); len(included) > 0 {
		into.SetLabels(included)
	}
	annotations := labels.Merge(into.GetAnnotations(), p.rules.Included(p.target.GetAnnotations()))
	delete(annotations, usualMinAnnotation)
	// The target's is paused at zero between runs. A copy of that would take the primary down.
	delete(annotations, pausedAnnotation)
	setAnnotations(into, annotations)
	return errors.Join(errs...)
}

// renameOwnHPA keeps the two ScaledObjects from asking KEDA for one HorizontalPodAutoscaler, if the user has named it.
func renameOwnHPA(scaled *unstructured.Unstructured) error {
	path := []string{"spec", "advanced", "horizontalPodAutoscalerConfig", "name"}
	name, _, _ := unstructured.NestedString(scaled.Object, path...)
	if name == "" {
		return nil
	}
	return unstructured.SetNestedField(scaled.Object, name+flagger.PrimarySuffix, path...)
}

// pointTriggersAtPrimary gives a ScaledObject's triggers the Canary's primaryScalerQueries. If it has none, the
// target's name is replaced in their own queries.
func (p Pair) pointTriggersAtPrimary(scaled *unstructured.Unstructured) error {
	triggers, _, err := unstructured.NestedSlice(scaled.Object, "spec", "triggers")
	if err != nil {
		return err
	}
	given := p.canary.Spec.AutoscalerRef.PrimaryScalerQueries
	for _, item := range triggers {
		trigger, _ := item.(map[string]any)
		name, _, _ := unstructured.NestedString(trigger, "name")
		query, _, _ := unstructured.NestedString(trigger, "metadata", "query")
		if len(given) == 0 {
			query = queryForPrimary(query, p.canary.Spec.TargetRef.Name)
		}
		query = cmp.Or(given[name], query)
		if query == "" {
			continue
		}
		if err := unstructured.SetNestedField(trigger, query, "metadata", "query"); err != nil {
			return err
		}
	}
	return unstructured.SetNestedSlice(scaled.Object, triggers, "spec", "triggers")
}

// queryForPrimary replaces the target's name in a query. It leaves alone a namespace of the same name, and longer names
// that merely contain it.
func queryForPrimary(query, target string) string {
	// A namespace matcher is matched together with its value, so that the match never equals the target's name.
	words := regexp.MustCompile(`(namespace\s*[=!~]+\s*["'])?[\w-]+`)
	return words.ReplaceAllStringFunc(query, func(word string) string {
		switch word {
		case target, target + "-canary":
			return target + flagger.PrimarySuffix
		case target + "-":
			// This is the start of a pattern for the pods' names, such as web-.*
			return target + flagger.PrimarySuffix + "-"
		default:
			return word
		}
	})
}

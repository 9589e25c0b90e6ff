package autoscaler

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/derived"
	"refit.dev/services/canary-analyzer/internal/canary/primary"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// copyForPrimary returns the target's autoscaler, pointed at the primary. minimum is what a run needs.
func copyForPrimary(
	source *unstructured.Unstructured,
	canary *flagger.Canary,
	rules primary.Rules,
	minimum int32,
) (*unstructured.Unstructured, error) {
	// Annotations pause an autoscaler, and tell some metrics adapters what to query.
	annotations := primary.Copyable(source.GetAnnotations())
	// Refit pauses the target's at zero between runs. A copy of that would take the primary down.
	if annotations[pausedAnnotation] == "0" {
		delete(annotations, pausedAnnotation)
	}
	metadata := flagger.Metadata{Labels: rules.Included(source.GetLabels()), Annotations: annotations}
	copied := derived.Copy(source, source.GetName()+flagger.PrimarySuffix, metadata)

	primaryName := canary.Spec.TargetRef.Name + flagger.PrimarySuffix
	bounds := ptr.Deref(canary.Spec.AutoscalerRef.PrimaryScalerReplicas, flagger.ReplicaBounds{})
	errs := []error{
		unstructured.SetNestedField(copied.Object, primaryName, "spec", "scaleTargetRef", "name"),
		setBounds(copied, bounds, minimum),
	}
	if source.GetKind() == scaledObject {
		errs = append(errs, renameOwnHPA(copied), pointTriggersAtPrimary(copied, canary))
	}
	return copied, errors.Join(errs...)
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
func pointTriggersAtPrimary(scaled *unstructured.Unstructured, canary *flagger.Canary) error {
	triggers, _, err := unstructured.NestedSlice(scaled.Object, "spec", "triggers")
	if err != nil {
		return err
	}
	given := canary.Spec.AutoscalerRef.PrimaryScalerQueries
	for _, item := range triggers {
		trigger, _ := item.(map[string]any)
		name, _, _ := unstructured.NestedString(trigger, "name")
		query, _, _ := unstructured.NestedString(trigger, "metadata", "query")
		if len(given) == 0 {
			query = queryForPrimary(query, canary.Spec.TargetRef.Name)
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

// queryForPrimary replaces the target's name where a query has it as a label's value. It leaves alone the values of
// labels that name a namespace, and longer names that merely contain the target's.
func queryForPrimary(query, target string) string {
	matchers := regexp.MustCompile(`([\w.]+)\s*[=!][=~]?\s*("[^"]*"|'[^']*'|` + "`[^`]*`)")
	words := regexp.MustCompile(`[\w-]+`)
	return matchers.ReplaceAllStringFunc(query, func(matcher string) string {
		parts := matchers.FindStringSubmatch(matcher)
		label, value := strings.ToLower(parts[1]), parts[2]
		if strings.Contains(label, "namespace") || label == "ns" || strings.HasSuffix(label, "_ns") {
			return matcher
		}
		renamed := words.ReplaceAllStringFunc(value, func(word string) string { return wordForPrimary(word, target) })
		return strings.TrimSuffix(matcher, value) + keepingDomain(value, renamed)
	})
}

// keepingDomain undoes the renaming after the first dot of a Service's host name, as in shop.shop.svc.cluster.local.
// The namespace comes there.
func keepingDomain(original, renamed string) string {
	if !strings.Contains(original, ".svc") {
		return renamed
	}
	host, _, _ := strings.Cut(renamed, ".")
	_, domain, _ := strings.Cut(original, ".")
	return host + "." + domain
}

func wordForPrimary(word, target string) string {
	switch word {
	case target, target + "-canary":
		return target + flagger.PrimarySuffix
	case target + "-":
		// This is the start of a pattern for the pods' names, such as web-.*
		return target + flagger.PrimarySuffix + "-"
	default:
		return word
	}
}

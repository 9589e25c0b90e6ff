package holdpolicy

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/templatediff"
)

// Compare sets Diff and UnknownFields. old and next are the workload's JSON, as the API server sent it.
func (w *Write) Compare(old, next []byte, rules templatediff.AnnotationRules) (err error) {
	w.Diff, err = templatediff.Between(w.Old.Template, w.Next.Template, rules)
	if err != nil {
		return err
	}
	w.UnknownFields, err = unknownChanges(old, next)
	if err != nil {
		return err
	}
	w.Diff.Fixed = append(w.Diff.Fixed, w.UnknownFields...)
	return nil
}

// unknownChanges lists the changed template fields that Refit's Go types lack, as those of a newer Kubernetes may be.
// They differ between the two JSON documents, and not between the two decoded templates.
func unknownChanges(old, next []byte) ([]string, error) {
	var raw [2]struct {
		Spec struct {
			Template json.RawMessage `json:"template"`
		} `json:"spec"`
	}
	var typed [2]corev1.PodTemplateSpec
	for i, data := range [][]byte{old, next} {
		if err := json.Unmarshal(data, &raw[i]); err != nil {
			return nil, fmt.Errorf("decoding the workload: %w", err)
		}
		if err := json.Unmarshal(raw[i].Spec.Template, &typed[i]); err != nil {
			return nil, fmt.Errorf("decoding the template: %w", err)
		}
	}
	known, err := templatediff.ChangedFields("spec.template", &typed[0], &typed[1])
	if err != nil {
		return nil, err
	}
	all, err := templatediff.ChangedFields("spec.template", &raw[0].Spec.Template, &raw[1].Spec.Template)
	return slices.DeleteFunc(all, func(field string) bool {
		// Older API servers send creationTimestamp as null, and the Go types omit it. That is no real change.
		return slices.Contains(known, field) || field == "spec.template.metadata.creationTimestamp"
	}), err
}

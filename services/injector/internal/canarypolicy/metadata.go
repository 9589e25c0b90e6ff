package canarypolicy

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/injector/internal/mutation"
)

// setLabel removes the label if value is empty.
func setLabel(patch *mutation.Patch, object metav1.Object, key, value string) {
	object.SetLabels(setKey(patch, mutation.Labels, object.GetLabels(), key, value))
}

// setAnnotation removes the annotation if value is empty.
func setAnnotation(patch *mutation.Patch, object metav1.Object, key, value string) {
	object.SetAnnotations(setKey(patch, mutation.Annotations, object.GetAnnotations(), key, value))
}

func setKey(patch *mutation.Patch, path string, values map[string]string, key, value string) map[string]string {
	if value == "" {
		patch.RemoveKey(path, values, key)
	} else {
		patch.SetKeys(path, &values, map[string]string{key: value})
	}
	return values
}

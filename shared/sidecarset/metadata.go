package sidecarset

import (
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// PatchedAnnotations applies the template's patchPodMetadata to a pod's current annotations. It returns only the
// annotations that change.
func (t *Template) PatchedAnnotations(current map[string]string) (map[string]string, error) {
	patched := map[string]string{}
	for _, patch := range t.PatchPodMetadata {
		for key, value := range patch.Annotations {
			result, changed, err := patchAnnotation(current, key, value, patch)
			if err != nil {
				return nil, err
			}
			if changed {
				patched[key] = result
			}
		}
	}
	return patched, nil
}

// patchAnnotation applies one value under its patch's policy.
func patchAnnotation(
	current map[string]string,
	key, value string,
	patch kruise.PodMetadataPatch,
) (result string, changed bool, err error) {
	existing, found := current[key]
	switch {
	case patch.PatchPolicy == kruise.Retain && found:
		return existing, false, nil
	case patch.PatchPolicy == kruise.MergePatchJSON && existing != "":
		merged, err := jsonpatch.MergePatch([]byte(existing), []byte(value))
		if err != nil {
			return "", false, fmt.Errorf("annotation %s must be a JSON object, to be merged with: %w", key, err)
		}
		return string(merged), !jsonpatch.Equal(merged, []byte(existing)), nil
	default:
		return value, !found || value != existing, nil
	}
}

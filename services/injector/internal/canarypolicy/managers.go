package canarypolicy

import (
	"maps"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/injector/internal/mutation"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/fieldmanagers"
	"refit.dev/shared/workload"
)

// ByAnalyzer admits canary-analyzer's write to an object of the user's. The object keeps the field managers that it
// had, so the user's next server-side apply meets no conflict, and can still remove a field that Refit has changed.
func ByAnalyzer(old, next *metav1.PartialObjectMetadata) (patch mutation.Patch) {
	managers := slices.DeleteFunc(slices.Clone(old.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool {
		return fieldmanagers.IsCanary(next, entry)
	})
	if next.Labels[refit.CanaryLabel] == "" {
		setManagers(&patch, next, managers)
		return patch
	}

	switch next.Kind {
	case workload.Deployment:
		managers = fieldmanagers.WithoutSpecField(managers, "replicas")
	case "Service":
		managers = fieldmanagers.WithoutSpecField(managers, "selector")
		// canary-analyzer tells Flux to leave the Service alone, in case no injector is installed to keep its selector.
		// That would also keep the user's edits from it.
		for _, key := range slices.Sorted(maps.Keys(flagger.FluxPair())) {
			setAnnotation(&patch, next, key, "")
		}
	}
	setManagers(&patch, next, managers)
	return patch
}

func setManagers(patch *mutation.Patch, next metav1.Object, managers []metav1.ManagedFieldsEntry) {
	if equality.Semantic.DeepEqual(next.GetManagedFields(), managers) {
		return
	}
	next.SetManagedFields(managers)
	*patch = append(*patch, jsonpatch.NewOperation("add", "/metadata/managedFields", managers))
}

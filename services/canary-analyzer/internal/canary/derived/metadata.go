package derived

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// keysAnnotation lists the labels and annotations that Refit gave an object. Without it, one that the user removes from
// the source could not be told from one that somebody else put on the object.
const keysAnnotation = "refit.dev/metadata-keys"

// SetMetadata replaces the labels and annotations that Refit gave an object before with those that it gives now.
func SetMetadata(object metav1.Object, wanted flagger.Metadata) {
	objectLabels, annotations := maps.Clone(object.GetLabels()), maps.Clone(object.GetAnnotations())
	// If the list is missing or damaged, nothing is removed.
	var before flagger.MetadataKeys
	_ = json.Unmarshal([]byte(annotations[keysAnnotation]), &before)
	for _, key := range before.Labels {
		delete(objectLabels, key)
	}
	for _, key := range before.Annotations {
		delete(annotations, key)
	}

	objectLabels = labels.Merge(objectLabels, wanted.Labels)
	// The API server leaves out an empty map. With one, the object would differ from the stored one in every reconcile.
	if len(objectLabels) == 0 {
		objectLabels = nil
	}
	// Lists of strings always encode.
	keys, _ := json.Marshal(flagger.MetadataKeys{
		Labels:      slices.Sorted(maps.Keys(wanted.Labels)),
		Annotations: slices.Sorted(maps.Keys(wanted.Annotations)),
	})
	annotations = labels.Merge(annotations, wanted.Annotations)
	annotations[keysAnnotation] = string(keys)
	object.SetLabels(objectLabels)
	object.SetAnnotations(annotations)
}

// MadeByRefit reports whether some Canary made an object, even if that Canary is gone.
func MadeByRefit(object metav1.Object) bool {
	_, found := object.GetAnnotations()[keysAnnotation]
	return found
}

// Disown makes an object the user's, so that it outlives the Canary and no later one adopts it.
func Disown(object metav1.Object, canary *flagger.Canary) {
	isCanary := func(owner metav1.OwnerReference) bool { return owner.UID == canary.UID }
	object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), isCanary))
	annotations := object.GetAnnotations()
	delete(annotations, keysAnnotation)
	object.SetAnnotations(annotations)
}

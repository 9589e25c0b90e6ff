package fleet

import (
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podupdate"
	"refit.dev/shared/sidecarset"
)

// undoPrefix, followed by a SidecarSet's name, is the pod annotation that stores replacedAnnotations.
const undoPrefix = "undo.refit.dev/"

// replacedAnnotations is what a pod's annotations were before a SidecarSet's latest change to them. A rollback needs
// it, since a merge or an overwrite cannot be reversed from the two revisions alone.
type replacedAnnotations struct {
	// Revision is the revision that the pod had then.
	Revision string `json:"revision"`
	// Values has nil for an annotation that was absent.
	Values map[string]*string `json:"values"`
}

// annotate adds to change the annotations that take pod from one revision, which may be nil, to another.
func annotate(change *podupdate.Change, pod *corev1.Pod, from, to *sidecarset.Revision) error {
	key := undoPrefix + to.Set
	if text, found := pod.Annotations[key]; found {
		var earlier replacedAnnotations
		if json.Unmarshal([]byte(text), &earlier) == nil && earlier.Revision == to.Name {
			setAnnotations(change, pod, earlier.Values)
			change.RemoveAnnotations = append(change.RemoveAnnotations, key)
			return nil
		}
	}

	own, wanted := withoutPatched(pod.Annotations, from)
	patched, err := to.Template.PatchedAnnotations(own)
	if err != nil {
		return err
	}
	for name, value := range patched {
		wanted[name] = &value
	}
	before := setAnnotations(change, pod, wanted)
	if _, stale := pod.Annotations[key]; len(before) > 0 && from != nil {
		// A struct of strings always encodes.
		data, _ := json.Marshal(replacedAnnotations{Revision: from.Name, Values: before})
		change.Annotations[key] = string(data)
	} else if stale {
		change.RemoveAnnotations = append(change.RemoveAnnotations, key)
	}
	return nil
}

// withoutPatched returns a pod's own annotations: those that a revision did not set, or that someone has changed since.
// The policy Retain protects only these. The others are returned in removals, as nil values.
func withoutPatched(
	annotations map[string]string,
	revision *sidecarset.Revision,
) (own map[string]string, removals map[string]*string) {
	removals = map[string]*string{}
	if revision == nil || len(revision.Template.PatchPodMetadata) == 0 {
		return annotations, removals
	}
	own = maps.Clone(annotations)
	for _, patch := range revision.Template.PatchPodMetadata {
		for name, value := range patch.Annotations {
			if own[name] == value {
				delete(own, name)
				removals[name] = nil
			}
		}
	}
	return own, removals
}

// setAnnotations adds to change the values in which the pod differs, and returns the pod's present values for those. A
// nil value stands for an absent annotation.
func setAnnotations(change *podupdate.Change, pod *corev1.Pod, values map[string]*string) (before map[string]*string) {
	change.Annotations = map[string]string{}
	before = map[string]*string{}
	for name, value := range values {
		current, found := pod.Annotations[name]
		switch {
		case value == nil && found:
			change.RemoveAnnotations = append(change.RemoveAnnotations, name)
			before[name] = &current
		case value != nil && !found:
			change.Annotations[name] = *value
			before[name] = nil
		case value != nil && current != *value:
			change.Annotations[name] = *value
			before[name] = &current
		}
	}
	return before
}

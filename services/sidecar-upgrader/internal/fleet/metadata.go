package fleet

import (
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podupdate"
	"refit.dev/shared/sidecarset"
)

// undoPrefix, followed by a set's name, is the annotation that holds what was replaced.
const undoPrefix = "undo.refit.dev/"

// replacedAnnotations is what a pod's annotations were before a set's latest change of them. A merge or an overwrite
// cannot be reversed from the two revisions alone.
type replacedAnnotations struct {
	Revision string `json:"revision"`
	// Values holds nil for an annotation that was absent.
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

	// What the earlier revision set, and nobody has changed since, is not the pod's own to retain.
	own, wanted := pod.Annotations, map[string]*string{}
	if from != nil && len(from.Template.PatchPodMetadata) > 0 {
		own = maps.Clone(own)
		for _, patch := range from.Template.PatchPodMetadata {
			for name, value := range patch.Annotations {
				if own[name] == value {
					delete(own, name)
					wanted[name] = nil
				}
			}
		}
	}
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

// setAnnotations puts in change those of the values that the pod does not have, and returns what it has instead.
func setAnnotations(change *podupdate.Change, pod *corev1.Pod, values map[string]*string) (before map[string]*string) {
	change.Annotations, before = map[string]string{}, map[string]*string{}
	for name, value := range values {
		current, found := pod.Annotations[name]
		switch {
		case value == nil && found:
			change.RemoveAnnotations, before[name] = append(change.RemoveAnnotations, name), &current
		case value != nil && !found:
			change.Annotations[name], before[name] = *value, nil
		case value != nil && current != *value:
			change.Annotations[name], before[name] = *value, &current
		}
	}
	return before
}

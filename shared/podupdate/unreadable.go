package podupdate

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// UnreadableAnnotations names the pod's annotations that cannot be read, among those that an update can do without.
func UnreadableAnnotations(pod *corev1.Pod) (keys []string) {
	for _, annotation := range [...]struct {
		key   string
		valid func(string) bool
	}{
		{StateAnnotation, parses[State]},
		{GraceAnnotation, parses[Grace]},
		{RuntimeMetaAnnotation, parses[runtimeMeta]},
		{ImageAliasesAnnotation, func(text string) bool { _, valid := parseAliases(text); return valid }},
	} {
		if text := pod.Annotations[annotation.key]; text != "" && !annotation.valid(text) {
			keys = append(keys, annotation.key)
		}
	}
	return keys
}

func parses[T State | Grace | runtimeMeta](text string) bool {
	return json.Unmarshal([]byte(text), new(T)) == nil
}

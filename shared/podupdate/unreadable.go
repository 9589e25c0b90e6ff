package podupdate

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// UnreadableAnnotations lists those of the pod's optional update annotations that do not parse. An update treats them
// as absent, and the caller reports them in an event.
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

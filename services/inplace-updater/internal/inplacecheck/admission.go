package inplacecheck

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/shared/templatediff"
)

// Admitted is three dry-run pods, as admission left them. Before and Again were made from the old template. After was
// made from the old template with the new labels and annotations.
type Admitted struct {
	Before, After, Again *corev1.Pod
}

// Difference returns a field that admission sets differently because of the changed keys, or "" if there is none. A
// field that also differs between Before and Again is random for every pod, like the name of the token's volume, and is
// ignored.
func (a Admitted) Difference(keys []templatediff.Key, wanted *metav1.ObjectMeta) (string, error) {
	for _, key := range keys {
		value, present := key.In(wanted)
		if got, kept := key.In(&a.After.ObjectMeta); got != value || kept != present {
			return key.String(), nil
		}
	}
	changed, err := changedPaths(a.Before, a.After, keys)
	if err != nil {
		return "", err
	}
	random, err := changedPaths(a.Before, a.Again, keys)
	changed = slices.DeleteFunc(changed, func(path string) bool { return slices.Contains(random, path) })
	if len(changed) == 0 || err != nil {
		return "", err
	}
	// Report the path that sorts last, which is in "spec" if any is. An added container or volume tells the user more
	// than the annotation that records it.
	return strings.NewReplacer("/", ".", "~1", "/", "~0", "~").Replace(strings.TrimPrefix(slices.Max(changed), "/")), nil
}

// changedPaths lists the JSON pointers at which two pods differ, with keys left out.
func changedPaths(a, b *corev1.Pod, keys []templatediff.Key) (paths []string, err error) {
	var encoded [2][]byte
	for i, pod := range []*corev1.Pod{a, b} {
		compared := corev1.Pod{Spec: pod.Spec, ObjectMeta: metav1.ObjectMeta{
			Labels:      maps.Clone(pod.Labels),
			Annotations: maps.Clone(pod.Annotations),
			Finalizers:  pod.Finalizers,
		}}
		for _, key := range keys {
			key.Set(&compared.ObjectMeta, "")
		}
		encoded[i], err = json.Marshal(compared)
		if err != nil {
			return nil, fmt.Errorf("encoding a pod: %w", err)
		}
	}
	operations, err := jsonpatch.CreatePatch(encoded[0], encoded[1])
	for _, operation := range operations {
		paths = append(paths, operation.Path)
	}
	return paths, err
}

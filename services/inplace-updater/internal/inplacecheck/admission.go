package inplacecheck

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/shared/templatediff"
)

// Admitted holds three new pods as admission left them. Before and Again were made from one template, and After
// from the same with some labels and annotations changed.
type Admitted struct {
	Before, After, Again *corev1.Pod
}

// Difference returns a field, other than the changed keys, in which admission treats the new template differently.
// It returns "" if there is none. Fields that differ between Before and Again do so for every pod, like the name of
// the token's volume, and are left out.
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
	// A container or volume that is added says more than the annotation that records it, and "spec" sorts last.
	return strings.NewReplacer("/", ".", "~1", "/", "~0", "~").Replace(strings.TrimPrefix(slices.Max(changed), "/")), nil
}

// changedPaths lists the JSON pointers at which two pods differ, with keys left out.
func changedPaths(a, b *corev1.Pod, keys []templatediff.Key) (paths []string, err error) {
	var encoded [2][]byte
	for i, pod := range []*corev1.Pod{a, b} {
		compared := corev1.Pod{Spec: pod.Spec}
		pod.ObjectMeta.DeepCopyInto(&compared.ObjectMeta)
		compared.ObjectMeta = metav1.ObjectMeta{
			Labels:      compared.Labels,
			Annotations: compared.Annotations,
			Finalizers:  compared.Finalizers,
		}
		for _, key := range keys {
			key.Set(&compared.ObjectMeta, "")
		}
		if encoded[i], err = json.Marshal(compared); err != nil {
			return nil, fmt.Errorf("encoding a pod: %w", err)
		}
	}
	operations, err := jsonpatch.CreatePatch(encoded[0], encoded[1])
	for _, operation := range operations {
		paths = append(paths, operation.Path)
	}
	return paths, err
}

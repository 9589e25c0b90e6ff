package podupdate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// podPatch is a strategic merge patch. It names only the fields that change. It carries a resourceVersion, so it fails
// with a conflict if the pod has changed since the update was decided.
type podPatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels,omitempty"`
		Annotations     annotations        `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		InitContainers []containerPatch `json:"initContainers,omitempty"`
		Containers     []containerPatch `json:"containers,omitempty"`
	} `json:"spec,omitzero"`
}

type containerPatch struct {
	Name      string                      `json:"name"`
	Image     string                      `json:"image,omitempty"`
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
}

// Patch encodes the write as a strategic merge patch of pod, whose present records are given. CPU and memory are left
// out, since they go through a subresource: see ResizePatch.
func (w Write) Patch(pod *corev1.Pod, records Records) ([]byte, error) {
	all := Records{}
	maps.Copy(all, records)
	all[w.Owner] = w.Record
	state, err := all.Encode()
	if err != nil {
		return nil, err
	}

	var patch podPatch
	patch.Metadata.Annotations = annotations{refit.UpdateStateAnnotation: &state}
	for _, key := range w.Change.RemoveAnnotations {
		patch.Metadata.Annotations[key] = nil
	}
	for key, value := range w.Change.Annotations {
		patch.Metadata.Annotations[key] = &value
	}
	if err := w.describeBatch(patch.Metadata.Annotations, pod, records[w.Owner]); err != nil {
		return nil, err
	}
	patch.Metadata.Labels = map[string]*string{}
	for _, key := range w.Change.RemoveLabels {
		patch.Metadata.Labels[key] = nil
	}
	for key, value := range w.Change.Labels {
		patch.Metadata.Labels[key] = &value
	}
	if w.state != "" {
		patch.Metadata.Labels[LifecycleLabel] = new(string(w.state))
		patch.Metadata.Annotations[lifecycleAnnotation] = new(w.stateAt.UTC().Format(time.RFC3339))
	}
	return patch.encode(pod, func(name string) (containerPatch, bool) {
		image := cmp.Or(w.Change.Images[name], w.Change.InitImages[name])
		return containerPatch{Name: name, Image: image}, image != ""
	})
}

// ResizePatch returns a strategic merge patch for the pod's resize subresource.
func ResizePatch(pod *corev1.Pod, resources map[string]corev1.ResourceRequirements) ([]byte, error) {
	return podPatch{}.encode(pod, func(name string) (containerPatch, bool) {
		wanted, changed := resources[name]
		return containerPatch{Name: name, Resources: wanted}, changed
	})
}

func (p podPatch) encode(pod *corev1.Pod, patchOf func(container string) (containerPatch, bool)) ([]byte, error) {
	// Containers are listed in the pod's order. A strategic merge would otherwise reorder them, which the API server
	// refuses.
	inOrder := func(containers []corev1.Container) (patches []containerPatch) {
		for i := range containers {
			if patch, changed := patchOf(containers[i].Name); changed {
				patches = append(patches, patch)
			}
		}
		return patches
	}
	p.Metadata.ResourceVersion = pod.ResourceVersion
	p.Spec.InitContainers = inOrder(pod.Spec.InitContainers)
	p.Spec.Containers = inOrder(pod.Spec.Containers)
	data, err := json.Marshal(p)
	if err != nil {
		return nil, fmt.Errorf("encoding a patch for pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return data, nil
}

// Package templatediff compares two pod templates, and tells whether running pods can be updated in place from one to
// the other.
//
// It never compares a template with a pod, since admission adds things to pods that no template mentions.
//
// Start with Between. It works on a copy of the new template. Each "take" function records one kind of change that a
// running pod can take, and resets those fields in the copy. Whatever still differs afterwards needs new pods.
package templatediff

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"refit.dev/shared/podupdate"
)

// Diff is the difference between two templates.
type Diff struct {
	// Images has the new images of containers and native sidecars, by container name.
	Images map[string]string
	// InitImages has the new images of plain init containers, by container name.
	InitImages map[string]string
	// Resized names the containers whose CPU or memory changes.
	Resized []string
	// Resources has the requests and limits that change, by container name. Only Between sets it.
	Resources map[string]corev1.ResourceRequirements
	// Keys lists the labels and annotations that are added, changed or removed. Only Between sets it.
	Keys []Key
	// Restarts is set if making the change in place restarts a container. Only Between sets it.
	Restarts bool
	// Fixed lists the paths of the changed fields that cannot change in a running pod.
	Fixed []string
}

// InPlace reports whether running pods can take the whole change.
func (d Diff) InPlace() bool { return len(d.Fixed) == 0 }

// Empty reports whether the templates are the same.
func (d Diff) Empty() bool {
	return d.InPlace() && len(d.Images)+len(d.InitImages)+len(d.Resized)+len(d.Keys) == 0
}

// Obstacle names the fields that stand in the way of an in-place update.
func (d Diff) Obstacle() string {
	const shown = 3
	if len(d.Fixed) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(d.Fixed[:shown], ", "), len(d.Fixed)-shown)
	}
	return strings.Join(d.Fixed, ", ")
}

// Between compares two of a workload's pod templates.
func Between(from, to *corev1.PodTemplateSpec, rules AnnotationRules) (Diff, error) {
	diff := Diff{Images: map[string]string{}, Resources: map[string]corev1.ResourceRequirements{}}
	rest := to.DeepCopy()
	eachPair(&from.Spec, &rest.Spec, diff.TakeImage)
	diff.takeResizes(&from.Spec, &rest.Spec)
	diff.takeMetadata(from, rest, rules)
	diff.Restarts = diff.restarts(&from.Spec)
	fixed, err := ChangedFields("spec.template", from, rest)
	diff.Fixed = append(diff.Fixed, fixed...)
	slices.Sort(diff.Fixed)
	return diff, err
}

func (d Diff) restarts(spec *corev1.PodSpec) bool {
	changed := func(key Key) bool { return slices.Contains(d.Keys, key) }
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		if podupdate.ResizeRestarts(&container, d.Resources[container.Name]) ||
			slices.ContainsFunc(Reads(&container), changed) {
			return true
		}
	}
	return len(d.Images) > 0
}

// eachPair visits each container and native sidecar in from, with the one at the same index in to.
func eachPair(from, to *corev1.PodSpec, visit func(from, to *corev1.Container)) {
	for i := range min(len(from.InitContainers), len(to.InitContainers)) {
		if NativeSidecar(&from.InitContainers[i]) {
			visit(&from.InitContainers[i], &to.InitContainers[i])
		}
	}
	for i := range min(len(from.Containers), len(to.Containers)) {
		visit(&from.Containers[i], &to.Containers[i])
	}
}

// TakeImage records a change of image in the diff, and resets the image in to. What still differs between the two
// containers afterwards cannot be changed in place.
func (d *Diff) TakeImage(from, to *corev1.Container) {
	if from.Name == to.Name && from.Image != to.Image {
		d.Images[to.Name] = to.Image
		to.Image = from.Image
	}
}

// TakeResources does for CPU and memory what TakeImage does for the image. The caller still has to check that each pod
// can take the resize.
func (d *Diff) TakeResources(from, to *corev1.Container) {
	fixed := func(resources corev1.ResourceRequirements) *corev1.ResourceRequirements {
		rest := resources.DeepCopy()
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			delete(rest.Requests, name)
			delete(rest.Limits, name)
		}
		return rest
	}
	same := equality.Semantic.DeepEqual
	if from.Name == to.Name && !same(from.Resources, to.Resources) && same(fixed(from.Resources), fixed(to.Resources)) {
		d.Resized = append(d.Resized, to.Name)
		to.Resources = from.Resources
	}
}

// NativeSidecar reports whether an init container keeps running beside the pod's containers.
// https://kubernetes.io/docs/concepts/workloads/pods/sidecar-containers/
func NativeSidecar(container *corev1.Container) bool {
	return container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// ChangedFields lists, sorted, the fields whose JSON differs between from and to.
func ChangedFields[T any](root string, from, to *T) ([]string, error) {
	before, err := json.Marshal(from)
	if err != nil {
		return nil, fmt.Errorf("encoding a template: %w", err)
	}
	after, err := json.Marshal(to)
	if err != nil {
		return nil, fmt.Errorf("encoding a template: %w", err)
	}
	operations, err := jsonpatch.CreatePatch(before, after)
	if err != nil {
		return nil, fmt.Errorf("comparing templates: %w", err)
	}
	var fields []string
	for _, operation := range operations {
		fields = append(fields, fieldPath(root, operation.Path))
	}
	slices.Sort(fields)
	return slices.Compact(fields), nil
}

// fieldPath turns a JSON pointer into the path that a user would write. It stops one field into the
// first list, since "containers[0].env" is all that a reader needs.
func fieldPath(root, pointer string) string {
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	path, inList := root, false
	for token := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		_, err := strconv.Atoi(token)
		switch {
		case inList:
			return path + "." + token
		case strings.HasSuffix(path, ".labels"), strings.HasSuffix(path, ".annotations"):
			return path + "[" + unescape.Replace(token) + "]"
		case err == nil:
			path, inList = path+"["+token+"]", true
		default:
			path += "." + token
		}
	}
	return path
}

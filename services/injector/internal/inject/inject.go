// Package inject works out what a new pod gets from the sets that select it. It is pure, and each of its
// errors is something that the pod's or the set's author has to put right.
package inject

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/services/injector/internal/mutation"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/sidecarset"
)

// Injection changes one pod, and keeps the patch that does the same.
type Injection struct {
	Pod   *corev1.Pod
	Patch mutation.Patch
	// Sets that go before the pod's own containers keep their order among themselves.
	initFront, front int
}

// AlreadyInjected recognises a pod that was injected from a set before: on an earlier call, or as a copy of a
// running pod. It is left as it is, with any edits; sidecar-upgrader brings it up to date.
// Annotations alone prove nothing, since people copy them into templates.
func AlreadyInjected(pod *corev1.Pod, latest *sidecarset.Revision) bool {
	if !slices.Contains(sidecarset.InjectedSets(pod), latest.Set) {
		return false
	}
	// The pod may have a revision whose containers have other names.
	stamps, _ := sidecarset.ReadStamps(pod, sidecarset.HashAnnotation)
	stamp, stamped := stamps[latest.Set]
	names := containerNames(latest.Template)
	for _, name := range stamp.SidecarList {
		names = append(names, name, sidecarset.HotContainerNames(name)[0])
	}
	if stamped && stamp.SidecarSetName != "" && len(stamp.SidecarList) == 0 {
		// A stamp does not list plain init containers.
		for i := range pod.Spec.InitContainers {
			names = append(names, pod.Spec.InitContainers[i].Name)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		container := podupdate.Container(pod, name)
		return container != nil && sidecarset.Injected(container)
	})
}

// NameClash names a container of the pod that the template has too, or returns "".
func NameClash(pod *corev1.Pod, template *sidecarset.Template) string {
	for _, name := range containerNames(template) {
		if podupdate.Container(pod, name) != nil {
			return name
		}
	}
	return ""
}

func containerNames(template *sidecarset.Template) []string {
	var names []string
	for _, sidecar := range template.All() {
		names = append(names, sidecarset.ContainerNames(&sidecar)...)
	}
	return names
}

// Add gives the pod a revision that does not clash with it. After an error the Injection is of no use.
func (in *Injection) Add(revision *sidecarset.Revision, now time.Time) error {
	pod, template := in.Pod, revision.Template
	// Annotations come first, since transferEnv may read one.
	annotations, err := template.PatchedAnnotations(pod.Annotations)
	if err != nil {
		return err
	}
	in.annotate(annotations)
	err = in.place("/spec/initContainers", &pod.Spec.InitContainers, &in.initFront, template.InitContainers)
	if err != nil {
		return err
	}
	if err := in.place("/spec/containers", &pod.Spec.Containers, &in.front, template.Containers); err != nil {
		return err
	}
	in.addVolumes(template)
	for _, secret := range template.ImagePullSecrets {
		if !slices.Contains(pod.Spec.ImagePullSecrets, secret) {
			mutation.Append(&in.Patch, "/spec/imagePullSecrets", &pod.Spec.ImagePullSecrets, secret)
		}
	}
	in.unskip(revision.Set)
	return in.stamp(revision, now)
}

func (in *Injection) place(
	path string,
	list *[]corev1.Container,
	front *int,
	sidecars []kruise.SidecarContainer,
) error {
	for i := range sidecars {
		sidecar := &sidecars[i]
		built, err := buildContainer(in.Pod, sidecar)
		if err != nil {
			return fmt.Errorf("sidecar %s: %w", sidecar.Name, err)
		}
		containers := []corev1.Container{built}
		if sidecarset.Hot(sidecar) {
			containers = in.hotContainers(&built, sidecar.UpgradeStrategy.HotUpgradeEmptyImage)
		}
		for _, container := range containers {
			if sidecar.PodInjectPolicy == kruise.AfterAppContainer {
				mutation.Append(&in.Patch, path, list, container)
				continue
			}
			mutation.Insert(&in.Patch, path, list, *front, container)
			*front++
		}
	}
	return nil
}

// addVolumes adds the volumes that the sidecars use. One of the pod's own with the same name wins,
// which is how a sidecar gets at the app's files.
func (in *Injection) addVolumes(template *sidecarset.Template) {
	used := map[string]bool{}
	for _, sidecar := range template.All() {
		for _, mount := range sidecar.VolumeMounts {
			used[mount.Name] = true
		}
		for _, device := range sidecar.VolumeDevices {
			used[device.Name] = true
		}
		for _, variable := range sidecar.Env {
			if from := variable.ValueFrom; from != nil && from.FileKeyRef != nil {
				used[from.FileKeyRef.VolumeName] = true
			}
		}
	}
	for _, own := range in.Pod.Spec.Volumes {
		delete(used, own.Name)
	}
	for _, volume := range template.Volumes {
		if used[volume.Name] {
			mutation.Append(&in.Patch, "/spec/volumes", &in.Pod.Spec.Volumes, volume)
		}
	}
}

func (in *Injection) stamp(revision *sidecarset.Revision, now time.Time) error {
	annotations, err := revision.Annotations(in.Pod, now)
	if err != nil {
		return err
	}
	in.annotate(annotations)
	in.AddToList(sidecarset.InjectedListAnnotation, revision.Set)
	return nil
}

// AddToList adds item to an annotation that holds a sorted list, with commas between its items.
func (in *Injection) AddToList(annotation, item string) {
	items := append(strings.FieldsFunc(in.Pod.Annotations[annotation], func(r rune) bool { return r == ',' }), item)
	slices.Sort(items)
	in.annotate(map[string]string{annotation: strings.Join(slices.Compact(items), ",")})
}

func (in *Injection) annotate(annotations map[string]string) {
	in.Patch.SetKeys(mutation.Annotations, &in.Pod.Annotations, annotations)
}

package sidecarset

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/podupdate"
)

// Resizes returns the CPU and memory that have to change, by container name, to take the named sidecars of a pod from
// one template to another. If the pod cannot be resized so, obstacle says why.
func Resizes(
	pod *corev1.Pod,
	from, to *Template,
	names []string,
) (changes map[string]corev1.ResourceRequirements, obstacle string) {
	if len(names) == 0 {
		return nil, ""
	}
	changes = map[string]corev1.ResourceRequirements{}
	for _, name := range names {
		before, _ := from.Find(name)
		after, path := to.Find(name)
		had, _ := Overridden(pod, name, before.Resources)
		wanted, err := Overridden(pod, name, after.Resources)
		if err != nil {
			return nil, err.Error()
		}
		change, possible := podupdate.ResourceChange(had, wanted)
		if !possible {
			return nil, path + ".resources adds or removes a value, which a running pod cannot do"
		}
		for _, container := range ContainerNames(after) {
			if len(change.Requests)+len(change.Limits) > 0 {
				changes[container] = change
			}
		}
	}
	if len(changes) > 0 && !podupdate.KeepsQoSClass(pod, changes) {
		_, path := to.Find(names[0])
		return nil, path + ".resources would change the pod's quality-of-service class"
	}
	return changes, ""
}

// Find returns one of a template's sidecars, which must exist, and its field path in the SidecarSet.
func (t *Template) Find(name string) (*kruise.SidecarContainer, string) {
	named := func(sidecar kruise.SidecarContainer) bool { return sidecar.Name == name }
	if i := slices.IndexFunc(t.InitContainers, named); i >= 0 {
		return &t.InitContainers[i], fmt.Sprintf("spec.initContainers[%d]", i)
	}
	i := slices.IndexFunc(t.Containers, named)
	return &t.Containers[i], fmt.Sprintf("spec.containers[%d]", i)
}

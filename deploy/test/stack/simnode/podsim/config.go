package podsim

import corev1 "k8s.io/api/core/v1"

const reasonConfigError = "CreateContainerConfigError"

// ConfigMaps finds a ConfigMap in the pod's namespace. It returns nil if there is none.
type ConfigMaps func(name string) *corev1.ConfigMap

// missingConfig says which ConfigMap or key keeps a container's env from being made, or nil.
func (p *stepper) missingConfig(m member) *corev1.ContainerStateWaiting {
	required := func(optional *bool) bool { return optional == nil || !*optional }
	for _, source := range m.EnvFrom {
		if ref := source.ConfigMapRef; ref != nil && required(ref.Optional) && p.configMaps(ref.Name) == nil {
			return waiting(reasonConfigError, "configmap %q not found", ref.Name)
		}
	}
	for _, variable := range m.Env {
		if variable.ValueFrom == nil {
			continue
		}
		ref := variable.ValueFrom.ConfigMapKeyRef
		if ref == nil || !required(ref.Optional) {
			continue
		}
		found := p.configMaps(ref.Name)
		if found == nil {
			return waiting(reasonConfigError, "configmap %q not found", ref.Name)
		}
		if _, has := found.Data[ref.Key]; !has {
			return waiting(reasonConfigError, "couldn't find key %s in ConfigMap %s/%s", ref.Key, p.pod.Namespace, ref.Name)
		}
	}
	return nil
}

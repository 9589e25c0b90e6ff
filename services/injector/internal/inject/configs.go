package inject

import (
	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podconfig"
)

// ConfigCopies makes the pod read copies of some ConfigMaps. copies maps a ConfigMap's name to the name of its copy.
func (in *Injection) ConfigCopies(copies map[string]string) {
	for _, reference := range podconfig.ReferencesIn(&in.Pod.Spec).ConfigMaps {
		if name, copied := copies[*reference.Name]; copied {
			mutation.Set(&in.Patch, reference.Path, reference.Name, name)
			in.AddToList(refit.ConfigCopiesAnnotation, name)
		}
	}
}

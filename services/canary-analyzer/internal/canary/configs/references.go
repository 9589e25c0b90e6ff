// Package configs tracks the ConfigMaps and Secrets that a Canary's target reads, and keeps the primary's copies.
//
// Only their metadata is cached. Each is read when it changes, and all that is kept of it is a checksum.
package configs

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// The kinds, as they begin a key.
const (
	configMap = "configmap"
	secret    = "secret"
)

// key names a config as a Canary's status does.
func key(kind, name string) string { return kind + "/" + name }

// visit calls each with every reference that a pod makes to a config, and lets it change the name.
func visit(spec *corev1.PodSpec, each func(kind string, name *string, optional *bool)) {
	for i := range spec.Volumes {
		visitVolume(&spec.Volumes[i], each)
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			visitContainer(&containers[i], each)
		}
	}
}

func visitVolume(volume *corev1.Volume, each func(kind string, name *string, optional *bool)) {
	if from := volume.ConfigMap; from != nil {
		each(configMap, &from.Name, from.Optional)
	}
	if from := volume.Secret; from != nil {
		each(secret, &from.SecretName, from.Optional)
	}
	for _, projection := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if from := projection.ConfigMap; from != nil {
			each(configMap, &from.Name, from.Optional)
		}
		if from := projection.Secret; from != nil {
			each(secret, &from.Name, from.Optional)
		}
	}
}

func visitContainer(container *corev1.Container, each func(kind string, name *string, optional *bool)) {
	for _, variable := range container.Env {
		value := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if from := value.ConfigMapKeyRef; from != nil {
			each(configMap, &from.Name, from.Optional)
		}
		if from := value.SecretKeyRef; from != nil {
			each(secret, &from.Name, from.Optional)
		}
	}
	for _, variables := range container.EnvFrom {
		if from := variables.ConfigMapRef; from != nil {
			each(configMap, &from.Name, from.Optional)
		}
		if from := variables.SecretRef; from != nil {
			each(secret, &from.Name, from.Optional)
		}
	}
}

// references returns the keys of a pod's configs, each with whether any reference needs it to exist.
func references(spec *corev1.PodSpec) map[string]bool {
	required := map[string]bool{}
	visit(spec, func(kind string, name *string, optional *bool) {
		required[key(kind, *name)] = required[key(kind, *name)] || !ptr.Deref(optional, false)
	})
	return required
}

// maxOriginal leaves room in a name for what a copy adds to it.
const maxOriginal = 230

// copyName depends on the Canary and on the content. So what one Canary promotes never reaches another's
// primary, and the primary's old pods keep their own version while new ones start.
func copyName(canary, name, checksum string) string {
	sum := sha256.Sum256([]byte(canary + "/" + name + "/" + checksum))
	return fmt.Sprintf(
		"%s%s-%x",
		strings.TrimRight(name[:min(len(name), maxOriginal)], ".-"),
		flagger.PrimarySuffix,
		sum[:5],
	)
}

// UseCopies points a pod at the copies of the configs that have these checksums.
func UseCopies(spec *corev1.PodSpec, canary string, checksums map[string]string) {
	visit(spec, func(kind string, name *string, _ *bool) {
		if checksum, tracked := checksums[key(kind, *name)]; tracked {
			*name = copyName(canary, *name, checksum)
		}
	})
}

// UseOriginals undoes that, or what Flagger does. It returns the names of the copies, by their originals'
// keys. A name that target has as it is, is no copy.
func UseOriginals(spec, target *corev1.PodSpec) map[string]string {
	suffix, own, copies := regexp.MustCompile(
		flagger.PrimarySuffix+`(-[0-9a-f]{10})?$`,
	), references(
		target,
	), map[string]string{}
	visit(spec, func(kind string, name *string, _ *bool) {
		if _, shared := own[key(kind, *name)]; !shared && suffix.MatchString(*name) {
			original := suffix.ReplaceAllString(*name, "")
			copies[key(kind, original)], *name = *name, original
		}
	})
	return copies
}

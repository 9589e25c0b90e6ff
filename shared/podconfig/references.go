// Package podconfig finds the ConfigMaps and Secrets that a pod reads, and decides when a pod reads a copy instead.
//
// A release often changes a ConfigMap along with the pod template. A pod of the stable revision that starts afterwards
// would read the candidate's data, which no Gate has passed. So inplace-updater keeps a copy of each ConfigMap as the
// stable revision had it, and the injector points such pods at the copies.
package podconfig

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Reference is one place where a pod spec names a ConfigMap or a Secret.
type Reference struct {
	// Path is the JSON pointer of the name, within a pod.
	Path string
	// Name points into the pod spec, so that a caller can change the reference.
	Name     *string
	Optional bool
	// Live is set if the kubelet passes changes on to running containers, as it does for a volume without subPath.
	Live bool
}

// References are all the references in one pod spec.
type References struct {
	ConfigMaps []Reference
	Secrets    []Reference
}

// ReferencesIn finds every reference in env, envFrom and volumes.
func ReferencesIn(spec *corev1.PodSpec) References {
	var found References
	for i := range spec.InitContainers {
		found.addEnv("/spec/initContainers/"+strconv.Itoa(i), &spec.InitContainers[i])
	}
	for i := range spec.Containers {
		found.addEnv("/spec/containers/"+strconv.Itoa(i), &spec.Containers[i])
	}
	for i := range spec.Volumes {
		found.addVolume("/spec/volumes/"+strconv.Itoa(i), &spec.Volumes[i], mountedWhole(spec, spec.Volumes[i].Name))
	}
	return found
}

// Names returns the sorted names in the references, without duplicates.
func Names(references []Reference) []string {
	var names []string
	for _, reference := range references {
		names = append(names, *reference.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *References) addEnv(path string, container *corev1.Container) {
	for i, source := range container.EnvFrom {
		at := path + "/envFrom/" + strconv.Itoa(i)
		if ref := source.ConfigMapRef; ref != nil {
			r.ConfigMaps = append(r.ConfigMaps, reference(at+"/configMapRef/name", &ref.Name, ref.Optional, false))
		}
		if ref := source.SecretRef; ref != nil {
			r.Secrets = append(r.Secrets, reference(at+"/secretRef/name", &ref.Name, ref.Optional, false))
		}
	}
	for i, variable := range container.Env {
		at := path + "/env/" + strconv.Itoa(i) + "/valueFrom"
		source := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if ref := source.ConfigMapKeyRef; ref != nil {
			r.ConfigMaps = append(r.ConfigMaps, reference(at+"/configMapKeyRef/name", &ref.Name, ref.Optional, false))
		}
		if ref := source.SecretKeyRef; ref != nil {
			r.Secrets = append(r.Secrets, reference(at+"/secretKeyRef/name", &ref.Name, ref.Optional, false))
		}
	}
}

func (r *References) addVolume(path string, volume *corev1.Volume, live bool) {
	if ref := volume.ConfigMap; ref != nil {
		r.ConfigMaps = append(r.ConfigMaps, reference(path+"/configMap/name", &ref.Name, ref.Optional, live))
	}
	if ref := volume.Secret; ref != nil {
		r.Secrets = append(r.Secrets, reference(path+"/secret/secretName", &ref.SecretName, ref.Optional, live))
	}
	for i, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		at := path + "/projected/sources/" + strconv.Itoa(i)
		if ref := source.ConfigMap; ref != nil {
			r.ConfigMaps = append(r.ConfigMaps, reference(at+"/configMap/name", &ref.Name, ref.Optional, live))
		}
		if ref := source.Secret; ref != nil {
			r.Secrets = append(r.Secrets, reference(at+"/secret/name", &ref.Name, ref.Optional, live))
		}
	}
}

func reference(path string, name *string, optional *bool, live bool) Reference {
	return Reference{Path: path, Name: name, Optional: ptr.Deref(optional, false), Live: live}
}

// mountedWhole reports whether some container mounts the volume without a subPath.
func mountedWhole(spec *corev1.PodSpec, volume string) bool {
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume && mount.SubPath == "" && mount.SubPathExpr == "" {
				return true
			}
		}
	}
	return false
}

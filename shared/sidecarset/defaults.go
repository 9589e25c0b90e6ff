package sidecarset

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// applyDefaults applies exactly the defaults that OpenKruise's webhook stores in a SidecarSet. They are part of its
// hashes, so any difference would make pods that OpenKruise injected look outdated. That is why a startup probe gets no
// defaults.

func (t *Template) applyDefaults() {
	for i := range t.Containers {
		defaultSidecar(&t.Containers[i], kruise.BeforeAppContainer)
	}
	for i := range t.InitContainers {
		defaultSidecar(&t.InitContainers[i], kruise.AfterAppContainer)
	}
	for i := range t.PatchPodMetadata {
		setDefault(&t.PatchPodMetadata[i].PatchPolicy, kruise.Retain)
	}
	for i := range t.Volumes {
		defaultVolume(&t.Volumes[i].VolumeSource)
	}
}

func defaultSidecar(sidecar *kruise.SidecarContainer, place kruise.PodInjectPolicy) {
	setDefault(&sidecar.PodInjectPolicy, place)
	setDefault(&sidecar.UpgradeStrategy.UpgradeType, kruise.ColdUpgrade)
	setDefault(&sidecar.ShareVolumePolicy.Type, kruise.ShareDisabled)
	setDefault(&sidecar.ImagePullPolicy, defaultPullPolicy(sidecar.Image))
	setDefault(&sidecar.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	setDefault(&sidecar.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range sidecar.Ports {
		setDefault(&sidecar.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, variable := range sidecar.Env {
		if variable.ValueFrom != nil {
			defaultFieldRef(variable.ValueFrom.FieldRef)
		}
	}
	for _, transfer := range sidecar.TransferEnv {
		if transfer.SourceContainerNameFrom != nil {
			defaultFieldRef(transfer.SourceContainerNameFrom.FieldRef)
		}
	}
	roundUp(sidecar.Resources.Limits)
	roundUp(sidecar.Resources.Requests)
	defaultProbe(sidecar.LivenessProbe)
	defaultProbe(sidecar.ReadinessProbe)
	if hooks := sidecar.Lifecycle; hooks != nil {
		for _, hook := range []*corev1.LifecycleHandler{hooks.PostStart, hooks.PreStop} {
			if hook != nil {
				defaultHTTPGet(hook.HTTPGet)
			}
		}
	}
}

func defaultPullPolicy(image string) corev1.PullPolicy {
	name, _, pinned := strings.Cut(image, "@")
	_, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || (!tagged && !pinned) {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func roundUp(resources corev1.ResourceList) {
	for name, quantity := range resources {
		quantity.RoundUp(resource.Milli)
		resources[name] = quantity
	}
}

func defaultProbe(probe *corev1.Probe) {
	if probe == nil {
		return
	}
	setDefault(&probe.TimeoutSeconds, 1)
	setDefault(&probe.PeriodSeconds, 10)
	setDefault(&probe.SuccessThreshold, 1)
	setDefault(&probe.FailureThreshold, 3)
	defaultHTTPGet(probe.HTTPGet)
}

func defaultHTTPGet(get *corev1.HTTPGetAction) {
	if get != nil {
		setDefault(&get.Path, "/")
		setDefault(&get.Scheme, corev1.URISchemeHTTP)
	}
}

func defaultFieldRef(ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		setDefault(&ref.APIVersion, "v1")
	}
}

func defaultVolume(source *corev1.VolumeSource) {
	switch {
	case *source == corev1.VolumeSource{}:
		source.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case source.HostPath != nil:
		setDefault(&source.HostPath.Type, new(corev1.HostPathUnset))
	case source.Secret != nil:
		setDefault(&source.Secret.DefaultMode, new(corev1.SecretVolumeSourceDefaultMode))
	case source.ConfigMap != nil:
		setDefault(&source.ConfigMap.DefaultMode, new(corev1.ConfigMapVolumeSourceDefaultMode))
	case source.DownwardAPI != nil:
		setDefault(&source.DownwardAPI.DefaultMode, new(corev1.DownwardAPIVolumeSourceDefaultMode))
		defaultFiles(source.DownwardAPI.Items)
	case source.Projected != nil:
		setDefault(&source.Projected.DefaultMode, new(corev1.ProjectedVolumeSourceDefaultMode))
		for _, projection := range source.Projected.Sources {
			if projection.DownwardAPI != nil {
				defaultFiles(projection.DownwardAPI.Items)
			}
			if projection.ServiceAccountToken != nil {
				setDefault(&projection.ServiceAccountToken.ExpirationSeconds, new(int64(3600)))
			}
		}
	}
}

func defaultFiles(files []corev1.DownwardAPIVolumeFile) {
	for _, file := range files {
		defaultFieldRef(file.FieldRef)
	}
}

func setDefault[T comparable](field *T, value T) { *field = cmp.Or(*field, value) }

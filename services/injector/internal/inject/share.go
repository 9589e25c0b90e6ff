package inject

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// shareMounts implements shareVolumePolicy: the sidecar gets the volume mounts of the pod's own containers.
func shareMounts(container *corev1.Container, own []corev1.Container) {
	privileged := container.SecurityContext != nil && ptr.Deref(container.SecurityContext.Privileged, false)
	for i := range own {
		for _, mount := range own[i].VolumeMounts {
			if usesPath(container, mount.MountPath) || hasDevice(container, mount.Name) {
				continue
			}
			// Only a privileged container may have Bidirectional propagation. The API server would refuse the whole
			// pod.
			if !privileged && ptr.Deref(mount.MountPropagation, "") == corev1.MountPropagationBidirectional {
				mount.MountPropagation = new(corev1.MountPropagationHostToContainer)
			}
			container.VolumeMounts = append(container.VolumeMounts, mount)
			copyReferenced(container, own[i].Env, mount.SubPathExpr)
		}
	}
}

// shareDevices implements shareVolumeDevicePolicy, as shareMounts does for mounts.
func shareDevices(container *corev1.Container, own []corev1.Container) {
	for i := range own {
		for _, device := range own[i].VolumeDevices {
			mounted := slices.ContainsFunc(
				container.VolumeMounts,
				func(mount corev1.VolumeMount) bool { return mount.Name == device.Name },
			)
			if !mounted && !usesPath(container, device.DevicePath) && !hasDevice(container, device.Name) {
				container.VolumeDevices = append(container.VolumeDevices, device)
			}
		}
	}
}

func usesPath(container *corev1.Container, path string) bool {
	mountsThere := func(mount corev1.VolumeMount) bool { return mount.MountPath == path }
	deviceThere := func(device corev1.VolumeDevice) bool { return device.DevicePath == path }
	return slices.ContainsFunc(container.VolumeMounts, mountsThere) ||
		slices.ContainsFunc(container.VolumeDevices, deviceThere)
}

func hasDevice(container *corev1.Container, volume string) bool {
	return slices.ContainsFunc(
		container.VolumeDevices,
		func(device corev1.VolumeDevice) bool { return device.Name == volume },
	)
}

package chart_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestTheOfficialNATSImageReplacesOnlyTheServer(t *testing.T) {
	for _, image := range []string{"nats:2.15.3", "mirror.example/library/nats:2.15.3-alpine"} {
		rendered := render(t, `{certManager: {enabled: true}, nats: {image: "`+image+`"}}`)
		for name, container := range containers(t, rendered) {
			if (container.Image == image) != (name == "nats") {
				t.Errorf("%s runs %s", name, container.Image)
			}
		}
		pod := pods(t, rendered)["refit-nats"]
		if user := pod.SecurityContext.RunAsUser; user == nil || *user != 65532 {
			t.Errorf("the server would not run as the user who owns the bootstrap's files: %v", pod.SecurityContext)
		}
		if server := pod.Containers[0]; len(server.Command) > 0 || !strings.HasPrefix(server.Args[0], "-") {
			t.Errorf("command %q with arguments %q does not suit both official entrypoints", server.Command, server.Args)
		}
	}
}

// A fixed user ID would be refused where a platform assigns them, as OpenShift does.
func TestTheDefaultNATSPodHasOneContainerAndNoFixedUser(t *testing.T) {
	pod := pods(t, render(t, ""))["refit-nats"]
	if len(pod.Containers) != 1 || pod.ShareProcessNamespace != nil || pod.SecurityContext.RunAsUser != nil {
		t.Errorf("the pod is %+v", pod)
	}
}

func TestTheReloaderCanSeeTheCertificateAndSignalTheServer(t *testing.T) {
	pod := pods(t, render(t, `certManager: {enabled: true}`))["refit-nats"]
	if pod.ShareProcessNamespace == nil || !*pod.ShareProcessNamespace {
		t.Error("the containers do not share a process namespace")
	}
	server, reloader := pod.Containers[0], pod.Containers[1]
	if reloader.Image != pod.InitContainers[0].Image {
		t.Errorf("the reloader runs %s, and not the bootstrap's image", reloader.Image)
	}
	pidFile := server.Args[slices.Index(server.Args, "--pid")+1]
	const certificate = "/etc/nats/tls/tls.crt"
	want := []string{"reload", "--certificate=" + certificate, "--pid-file=" + pidFile}
	if !slices.Equal(reloader.Args, want) {
		t.Errorf("the reloader's arguments are %q, want %q", reloader.Args, want)
	}
	for _, file := range []string{certificate, pidFile} {
		if volume := mountOf(server, file).Name; volume == "" || volume != mountOf(reloader, file).Name {
			t.Errorf("the containers do not share %s", file)
		}
	}
	if mountOf(server, pidFile).ReadOnly {
		t.Errorf("the server cannot write %s", pidFile)
	}
}

func mountOf(container corev1.Container, file string) corev1.VolumeMount {
	for _, mount := range container.VolumeMounts {
		if mount.MountPath == path.Dir(file) {
			return mount
		}
	}
	return corev1.VolumeMount{}
}

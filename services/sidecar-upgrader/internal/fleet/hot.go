package fleet

import (
	"maps"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
)

// takeoverConfirmation is how long a hot sidecar's new container must stay ready before the old one is emptied. The
// kubelet can wrongly report a restarted container as ready, and corrects that in about a second, or in a few on a busy
// node.
const takeoverConfirmation = 5 * time.Second

// hotPair is the two containers of a hot sidecar in one pod: see sidecarset.Hot. The one with the higher version is the
// working one. Their images would not tell, since an admission policy may have rewritten them.
type hotPair struct {
	working, other               string
	workingVersion, otherVersion uint64
}

// hotPairOf returns a sidecar's two containers, or false if it is not a hot sidecar in this pod.
func hotPairOf(pod *corev1.Pod, sidecar string) (hotPair, bool) {
	names := sidecarset.HotContainerNames(sidecar)
	if _, hot := pod.Annotations[sidecarset.VersionAnnotation(names[0])]; !hot {
		return hotPair{}, false
	}
	version := func(container string) uint64 {
		number, _ := versionOf(pod, container)
		return number
	}
	if version(names[1]) > version(names[0]) {
		names[0], names[1] = names[1], names[0]
	}
	return hotPair{
		working:        names[0],
		other:          names[1],
		workingVersion: version(names[0]),
		otherVersion:   version(names[1]),
	}, true
}

func versionOf(pod *corev1.Pod, container string) (uint64, error) {
	return strconv.ParseUint(pod.Annotations[sidecarset.VersionAnnotation(container)], 10, 63)
}

// unreadableVersion returns a version annotation of a hot sidecar that does not parse, or "". With such an annotation,
// an upgrade could mistake the active container for the idle one, and restart it.
func unreadableVersion(pod *corev1.Pod, sidecar *kruise.SidecarContainer) string {
	if !sidecarset.Hot(sidecar) {
		return ""
	}
	for _, container := range sidecarset.HotContainerNames(sidecar.Name) {
		if _, err := versionOf(pod, container); err != nil {
			return sidecarset.VersionAnnotation(container)
		}
	}
	return ""
}

// serving returns the name of a sidecar's active container in pod.
func serving(pod *corev1.Pod, sidecar string) string {
	if p, hot := hotPairOf(pod, sidecar); hot {
		return p.working
	}
	return sidecar
}

// overlapping reports whether the old container still runs the real image beside the new one.
func (p hotPair) overlapping() bool { return p.otherVersion > 0 }

func (p hotPair) tookOver(pod *corev1.Pod) bool {
	status := podhealth.ContainerStatus(pod, p.working)
	return status != nil && status.Ready
}

// applyHotUpgrades rewrites a change so that each hot sidecar's new image goes to the container that is not serving.
func applyHotUpgrades(pod *corev1.Pod, template *sidecarset.Template, change podupdate.Change) podupdate.Change {
	change.Images = maps.Clone(change.Images)
	working, _ := sidecarset.ReadWorking(pod)
	for _, sidecar := range template.Containers {
		image, changed := change.Images[sidecar.Name]
		if !changed || !sidecarset.Hot(&sidecar) {
			continue
		}
		// unreadableVersion has already ruled out a pod that lacks its versions.
		p, _ := hotPairOf(pod, sidecar.Name)
		next, peer, peerVersion := p.other, p.working, p.workingVersion
		// If the new container is failing, it is the one to give the image, even in a rollback to what its peer still
		// runs. Just emptying it could leave no container serving, if it had already taken over.
		if p.overlapping() && !p.tookOver(pod) {
			next, peer, peerVersion = p.working, p.other, p.otherVersion
		}
		delete(change.Images, sidecar.Name)
		change.Images[next] = image
		working[sidecar.Name] = next
		change.Idle++
		change.More = true
		maps.Copy(change.Annotations, sidecarset.Versions(next, p.workingVersion+1, peer, peerVersion))
		change.Annotations[sidecarset.WorkingAnnotation] = working.String()
	}
	return change
}

// FollowUp returns the second half of a hot upgrade: once every new container is ready, the old ones get the empty
// image.
func (r *revisions) FollowUp(info rollout.PodInfo) (podupdate.Change, bool) {
	revision := r.get(info.Revision)
	for i := 0; revision == nil && i < len(r.searchOrder); i++ {
		revision = r.get(r.searchOrder[i])
	}
	if revision == nil {
		return podupdate.Change{}, false
	}
	change := podupdate.Change{Images: map[string]string{}, Annotations: map[string]string{}}
	for _, sidecar := range revision.Template.Containers {
		p, hot := hotPairOf(info.Pod, sidecar.Name)
		if !hot || !p.overlapping() || !sidecarset.Hot(&sidecar) {
			continue
		}
		if !p.tookOver(info.Pod) {
			return podupdate.Change{}, false
		}
		change.Images[p.other] = sidecar.UpgradeStrategy.HotUpgradeEmptyImage
		change.Idle++
		maps.Copy(change.Annotations, sidecarset.Versions(p.working, p.workingVersion, p.other, 0))
	}
	return change, change.Touches()
}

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

// takeoverConfirmation is how long a new copy must stay ready before it counts as serving. A kubelet that has
// wrongly reported it ready takes that back in about a second, or in a few on a busy node.
const takeoverConfirmation = 5 * time.Second

// hotPair is the two slots of a hot sidecar in one pod. It goes by their versions and never by their
// images, which an admission policy may have rewritten.
type hotPair struct {
	working, other               string
	workingVersion, otherVersion uint64
}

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

// unreadableVersion names an annotation without which the serving slot could be taken for the idle one, if there is any.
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

// serving names the container that does a sidecar's work in pod.
func serving(pod *corev1.Pod, sidecar string) string {
	if p, hot := hotPairOf(pod, sidecar); hot {
		return p.working
	}
	return sidecar
}

// overlapping reports whether the old copy still runs beside the new one.
func (p hotPair) overlapping() bool { return p.otherVersion > 0 }

func (p hotPair) tookOver(pod *corev1.Pod) bool {
	status := podhealth.ContainerStatus(pod, p.working)
	return status != nil && status.Ready
}

// applyHotUpgrades moves each hot sidecar's new image into the slot that is not serving.
func applyHotUpgrades(pod *corev1.Pod, template *sidecarset.Template, change podupdate.Change) podupdate.Change {
	change.Images = maps.Clone(change.Images)
	working, _ := sidecarset.ReadWorking(pod)
	for _, sidecar := range template.Containers {
		image, changed := change.Images[sidecar.Name]
		if !changed || !sidecarset.Hot(&sidecar) {
			continue
		}
		// A pod that lacks its versions has met an obstacle before this.
		p, _ := hotPairOf(pod, sidecar.Name)
		next, peer, peerVersion := p.other, p.working, p.workingVersion
		// A new copy that is failing is the one to replace, even on the way back to what its peer runs.
		// Merely emptying it would leave nobody serving if it had already taken over.
		if p.overlapping() && !p.tookOver(pod) {
			next, peer, peerVersion = p.working, p.other, p.otherVersion
		}
		delete(change.Images, sidecar.Name)
		change.Images[next], working[sidecar.Name] = image, next
		change.Idle, change.More = change.Idle+1, true
		maps.Copy(change.Annotations, sidecarset.Versions(next, p.workingVersion+1, peer, peerVersion))
		change.Annotations[sidecarset.WorkingAnnotation] = working.String()
	}
	return change
}

// FollowUp empties the old slots, once every new one has taken over.
func (r *revisions) FollowUp(member rollout.Member) (podupdate.Change, bool) {
	revision := r.get(member.Revision)
	for i := 0; revision == nil && i < len(r.searchOrder); i++ {
		revision = r.get(r.searchOrder[i])
	}
	if revision == nil {
		return podupdate.Change{}, false
	}
	change := podupdate.Change{Images: map[string]string{}, Annotations: map[string]string{}}
	for _, sidecar := range revision.Template.Containers {
		p, hot := hotPairOf(member.Pod, sidecar.Name)
		if !hot || !p.overlapping() || !sidecarset.Hot(&sidecar) {
			continue
		}
		if !p.tookOver(member.Pod) {
			return podupdate.Change{}, false
		}
		change.Images[p.other], change.Idle = sidecar.UpgradeStrategy.HotUpgradeEmptyImage, change.Idle+1
		maps.Copy(change.Annotations, sidecarset.Versions(p.working, p.workingVersion, p.other, 0))
	}
	return change, change.Touches()
}

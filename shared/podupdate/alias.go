package podupdate

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
)

// ImageAliasesAnnotation records which containers were given an alias of their image, and the original image of each.
// See ImageAlias.
const ImageAliasesAnnotation = "refit.dev/image-spellings"

// spareTag is the tag in an alias of an image that has only a digest. A tag is ignored where there is a digest.
// https://kubernetes.io/docs/concepts/containers/images
const spareTag = "refit"

type alias struct {
	Image string `json:"image"`
	As    string `json:"as"`
}

// aliases returns the pod's aliases by container. It treats an unreadable annotation as empty, which at worst restarts
// a container once more than needed.
func aliases(pod *corev1.Pod) map[string]alias {
	if all, valid := parseAliases(pod.Annotations[ImageAliasesAnnotation]); valid && all != nil {
		return all
	}
	return map[string]alias{}
}

func parseAliases(text string) (all map[string]alias, valid bool) {
	if text == "" || json.Unmarshal([]byte(text), &all) != nil {
		return nil, false
	}
	for _, known := range all {
		if !known.possible() {
			return nil, false
		}
	}
	return all, true
}

// possible reports whether ImageAlias could have made s.As from s.Image. Anyone who may edit the pod can write the
// annotation, and must not be able to pass one image off as another.
func (s alias) possible() bool {
	repository, tag, _ := splitImage(s.Image)
	asRepository, asTag, digest := splitImage(s.As)
	foreign := func(r rune) bool {
		return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r))
	}
	return digest != "" && repository == asRepository && (asTag == "" || asTag == cmp.Or(tag, spareTag)) &&
		!strings.ContainsFunc(tag, foreign)
}

// OriginalImage returns the image in a container's spec or, if that is an alias, the image that it stands for.
func OriginalImage(pod *corev1.Pod, name string) string {
	if known, found := aliases(pod)[name]; found && known.As == Image(pod, name) {
		return known.Image
	}
	return Image(pod, name)
}

// ImageAlias returns another name for the image that a container runs, such as app:1@sha256:... for app:1. It reports
// false if no digest is known.
//
// Kubernetes has no request that restarts one container. But the kubelet restarts a container whose image field
// changes, and reads its env afresh. So an alias is how a change of env reaches a running pod.
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/kubelet/container/helpers.go
func ImageAlias(pod *corev1.Pod, records Records, name string) (string, bool) {
	repository, tag, digest := splitImage(Image(pod, name))
	if digest != "" && tag != "" {
		return repository + "@" + digest, true
	}
	if digest != "" {
		_, given, _ := splitImage(OriginalImage(pod, name))
		return repository + ":" + cmp.Or(given, spareTag) + "@" + digest, true
	}
	status := podhealth.ContainerStatus(pod, name)
	if status == nil {
		return "", false
	}
	for _, record := range records {
		// The status still describes the container from before the last update. An alias with its digest would bring the
		// previous image back.
		before := record.Containers.Of(name)
		if before.Name != "" && status.State.Running == nil && before.stillInStatus(pod, name) {
			return "", false
		}
	}
	// An image that was loaded onto the node, and not pulled, has an ID with no digest. No registry could serve that.
	_, digest, pulled := strings.Cut(status.ImageID, "@")
	return Image(pod, name) + "@" + digest, pulled
}

func splitImage(image string) (repository, tag, digest string) {
	repository, digest, _ = strings.Cut(image, "@")
	// A colon before the last slash starts a registry's port.
	if colon := strings.LastIndex(repository, ":"); colon > strings.LastIndex(repository, "/") {
		repository, tag = repository[:colon], repository[colon+1:]
	}
	return repository, tag, digest
}

// aliasesAfter returns the pod's aliases once change has been made.
func aliasesAfter(pod *corev1.Pod, change Change) map[string]alias {
	all := aliases(pod)
	for name, image := range change.Images {
		delete(all, name)
		if change.Batch.Aliased[name] {
			all[name] = alias{Image: OriginalImage(pod, name), As: image}
		}
	}
	return all
}

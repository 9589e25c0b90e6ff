package podupdate

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podhealth"
)

// ImageAliasesAnnotation records which images were respelled to restart their containers, and from what.
const ImageAliasesAnnotation = "refit.dev/image-spellings"

// spareTag goes with the digest of an image that never had a tag. Runtimes ignore a tag beside a digest.
const spareTag = "refit"

type alias struct {
	Image string `json:"image"`
	As    string `json:"as"`
}

// spellings treats a damaged annotation as empty. The worst that follows is one restart too many.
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

// possible reports whether ImageAlias could have made the one name of the other.
func (s alias) possible() bool {
	repository, tag, _ := splitImage(s.Image)
	asRepository, asTag, digest := splitImage(s.As)
	foreign := func(r rune) bool {
		return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r))
	}
	return digest != "" && repository == asRepository && (asTag == "" || asTag == cmp.Or(tag, spareTag)) &&
		!strings.ContainsFunc(tag, foreign)
}

// OriginalImage returns a container's image as it was before any respelling.
func OriginalImage(pod *corev1.Pod, name string) string {
	if known, found := aliases(pod)[name]; found && known.As == Image(pod, name) {
		return known.Image
	}
	return Image(pod, name)
}

// ImageAlias returns another name for the very image that a container runs. The kubelet restarts a
// container whose image has another name, and gives it fresh env. It reports false if no digest is known.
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
		// This status is still that of the previous image, and its digest would bring that image back.
		before := record.Containers.Of(name)
		if before.Name != "" && status.State.Running == nil && before.stillInStatus(pod, name) {
			return "", false
		}
	}
	// An image that was imported and not pulled has a bare ID, which no registry answers to.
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

// aliasesAfter returns the pod's spellings once change has been made.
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

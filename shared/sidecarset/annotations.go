package sidecarset

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations, variable and labels that record an injection. They have OpenKruise's names and formats, so that
// Refit can take over pods that OpenKruise injected.
const (
	HashAnnotation             = "kruise.io/sidecarset-hash"
	HashWithoutImageAnnotation = "kruise.io/sidecarset-hash-without-image"
	InjectedListAnnotation     = "kruise.io/sidecarset-injected-list"
	// InjectedEnv is "true" in every injected container.
	InjectedEnv = "IS_INJECTED"
	// NameLabel names the SidecarSet that a ControllerRevision belongs to.
	NameLabel = "kruise.io/sidecarset-name"
	// CustomVersionLabel has the user's name for a revision, on the revision and on a v1alpha1 SidecarSet.
	CustomVersionLabel = "apps.kruise.io/sidecarset-custom-version"
)

// Stamp is one SidecarSet's entry in a pod's hash annotations. It says which revision the pod has.
type Stamp struct {
	UpdateTimestamp    metav1.Time `json:"updateTimestamp"`
	Hash               string      `json:"hash"`
	SidecarSetName     string      `json:"sidecarSetName"`
	SidecarList        []string    `json:"sidecarList"`
	ControllerRevision string      `json:"controllerRevision,omitempty"`
}

// UnmarshalJSON also reads the oldest format, which is the hash alone.
func (s *Stamp) UnmarshalJSON(data []byte) error {
	if strings.HasPrefix(string(data), `"`) {
		return json.Unmarshal(data, &s.Hash)
	}
	type plain Stamp
	return json.Unmarshal(data, (*plain)(s))
}

// Stamps is the content of a hash annotation: a Stamp for each SidecarSet, by name.
type Stamps map[string]Stamp

// ReadStamps parses one of the two hash annotations. The result is never nil.
func ReadStamps(pod *corev1.Pod, annotation string) (Stamps, error) {
	return readMap[Stamps](pod, annotation)
}

// Encode returns the annotation's value.
func (s Stamps) Encode() (string, error) {
	data, err := json.Marshal(s)
	if err != nil {
		return "", fmt.Errorf("encoding a pod's sidecar hashes: %w", err)
	}
	return string(data), nil
}

// InjectedSets returns the SidecarSets that a pod's InjectedListAnnotation names.
func InjectedSets(pod *corev1.Pod) []string {
	return slices.DeleteFunc(
		strings.Split(pod.Annotations[InjectedListAnnotation], ","),
		func(name string) bool { return name == "" },
	)
}

// InjectedFrom reports whether a pod's InjectedListAnnotation names a SidecarSet. Unlike InjectedSets, it does not
// allocate.
func InjectedFrom(pod *corev1.Pod, set string) bool {
	for name := range strings.SplitSeq(pod.Annotations[InjectedListAnnotation], ",") {
		if name == set {
			return true
		}
	}
	return false
}

// Revision is one decoded and hashed revision of a SidecarSet.
type Revision struct {
	Set      string
	Name     string
	Template *Template
	Hashes   Hashes
}

// NewRevision hashes a template, and returns it as the named revision of a SidecarSet.
func NewRevision(set, name string, template *Template) (*Revision, error) {
	hashes, err := template.Hashes()
	return &Revision{Set: set, Name: name, Template: template, Hashes: hashes}, err
}

// Annotations returns the pod's two hash annotations, with this revision's Stamp added to each. An annotation that does
// not parse is replaced.
func (r *Revision) Annotations(pod *corev1.Pod, now time.Time) (map[string]string, error) {
	stamp := Stamp{UpdateTimestamp: metav1.NewTime(now), SidecarSetName: r.Set, SidecarList: r.Template.Sidecars()}
	full, withoutImage := stamp, stamp
	full.Hash = r.Hashes.Full
	full.ControllerRevision = r.Name
	withoutImage.Hash = r.Hashes.WithoutImage

	annotations := map[string]string{}
	for annotation, stamp := range map[string]Stamp{HashAnnotation: full, HashWithoutImageAnnotation: withoutImage} {
		stamps, _ := ReadStamps(pod, annotation)
		stamps[r.Set] = stamp
		encoded, err := stamps.Encode()
		if err != nil {
			return nil, err
		}
		annotations[annotation] = encoded
	}
	return annotations, nil
}

// Injected reports whether a container was injected from a SidecarSet.
func Injected(container *corev1.Container) bool {
	return slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool {
		return variable.Name == InjectedEnv && variable.Value == "true"
	})
}

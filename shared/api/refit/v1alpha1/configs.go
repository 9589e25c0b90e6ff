package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Configs records the ConfigMaps and Secrets that one revision's pods read, as they were while it served.
type Configs struct {
	// Revision names the ControllerRevision.
	Revision string `json:"revision"`
	// ConfigMaps has an entry for each ConfigMap that the revision's template names.
	// +optional
	// +listType=map
	// +listMapKey=name
	ConfigMaps []ConfigMapRecord `json:"configMaps,omitempty"`
	// Secrets has an entry for each Secret that the revision's template names.
	// +optional
	// +listType=map
	// +listMapKey=name
	Secrets []SecretRecord `json:"secrets,omitempty"`
}

// ConfigMapRecord is one ConfigMap as a revision's pods read it.
type ConfigMapRecord struct {
	// Name is the ConfigMap's name.
	Name string `json:"name"`
	// Digest identifies the ConfigMap's data.
	Digest string `json:"digest"`
	// Copy names the ConfigMap in which Refit keeps that data. It is empty if no copy could be made.
	// +optional
	Copy string `json:"copy,omitempty"`
	// WithdrawnDigest identifies the data that the ConfigMap had in a release that its Gate did not pass. While the
	// ConfigMap has that data, new pods of this revision read the copy.
	// +optional
	WithdrawnDigest string `json:"withdrawnDigest,omitempty"`
	// ChangedAt is when Refit first saw the data that ChangedDigest identifies.
	// +optional
	ChangedAt *metav1.Time `json:"changedAt,omitempty"`
	// ChangedDigest identifies data that was written outside any rollout, and is not yet known to work with this revision.
	// +optional
	ChangedDigest string `json:"changedDigest,omitempty"`
}

// SecretRecord is one Secret as it was when a revision became stable. Refit keeps no copy.
type SecretRecord struct {
	// Name is the Secret's name.
	Name string `json:"name"`
	// Digest identifies the Secret's data. It is keyed with the Secret's UID, so it reveals nothing to someone who cannot
	// read the Secret.
	Digest string `json:"digest"`
}

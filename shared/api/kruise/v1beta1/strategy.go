package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// InjectionStrategy says what new pods get.
type InjectionStrategy struct {
	// Paused stops injection. Upgrades go on.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// Revision pins new pods to an earlier revision.
	// +optional
	Revision *InjectRevision `json:"revision,omitempty"`
}

// InjectRevision names the revision that new pods get.
type InjectRevision struct {
	// CustomVersion selects the newest revision that has this customVersion.
	// +optional
	CustomVersion *string `json:"customVersion,omitempty"`
	// RevisionName selects the revision by the name of its ControllerRevision.
	// +optional
	RevisionName *string `json:"revisionName,omitempty"`
	// Policy says whether all new pods get that revision, or only those that the update strategy would leave on it.
	// +optional
	Policy RevisionPolicy `json:"policy,omitempty"`
}

// RevisionPolicy says which new pods get a pinned revision.
// +kubebuilder:validation:Enum=Always;Partial
type RevisionPolicy string

// The values of RevisionPolicy.
const (
	PinAlways  RevisionPolicy = "Always"
	PinPartial RevisionPolicy = "Partial"
)

// UpdateType says whether running pods are upgraded.
// +kubebuilder:validation:Enum=RollingUpdate;NotUpdate
type UpdateType string

// The values of UpdateType.
const (
	RollingUpdate UpdateType = "RollingUpdate"
	NotUpdate     UpdateType = "NotUpdate"
)

// UpdateStrategy says how running pods are upgraded.
type UpdateStrategy struct {
	// Type defaults to RollingUpdate.
	// +optional
	Type UpdateType `json:"type,omitempty"`
	// Paused stops the upgrade from reaching more pods. Rollbacks go on.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// Selector confines the upgrade to some of the SidecarSet's pods.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Partition is how many pods are left on older revisions: a count, or a percentage rounded up.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == string || (self >= 0 && self <= 2147483647)",message="must be from 0 to 2147483647, or a percentage"
	Partition *intstr.IntOrString `json:"partition,omitempty"`
	// MaxUnavailable is how many pods may be down at once: a count, or a percentage rounded up.
	// Default: 1.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == string || (self >= 0 && self <= 2147483647)",message="must be from 1 to 2147483647, or a percentage"
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// PriorityStrategy says which pods go first.
	// +optional
	PriorityStrategy *refit.PriorityStrategy `json:"priorityStrategy,omitempty"`
	// ScatterStrategy spreads the pods with some labels over the whole upgrade.
	// +optional
	ScatterStrategy []refit.ScatterTerm `json:"scatterStrategy,omitempty"`
}

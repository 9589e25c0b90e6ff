package v1beta1

import corev1 "k8s.io/api/core/v1"

// SidecarContainer is a container, and how to fit it into a pod.
// ---
// Pods carry a hash of this type's JSON, so the order of its fields, and which of them appear when
// empty, are part of a stored format.
type SidecarContainer struct {
	corev1.Container `json:",inline"`

	// PodInjectPolicy places the container. Default: BeforeAppContainer, or AfterAppContainer for an
	// init container.
	// +optional
	PodInjectPolicy PodInjectPolicy `json:"podInjectPolicy,omitempty"`
	// UpgradeStrategy says how the container is upgraded.
	// +optional
	UpgradeStrategy UpgradeStrategy `json:"upgradeStrategy"`
	// ShareVolumePolicy gives the container the mounts of the pod's own containers.
	// +optional
	ShareVolumePolicy SharePolicy `json:"shareVolumePolicy"`
	// ShareVolumeDevicePolicy gives the container the devices of the pod's own containers.
	// +optional
	ShareVolumeDevicePolicy *SharePolicy `json:"shareVolumeDevicePolicy,omitempty"`
	// TransferEnv copies variables from the pod's own containers.
	// +optional
	TransferEnv []TransferEnv `json:"transferEnv,omitempty"`
	// ResourcesPolicy derives the container's resources from those of the pod's own containers.
	// +optional
	ResourcesPolicy *ResourcesPolicy `json:"resourcesPolicy,omitempty"`
}

// PodInjectPolicy places a sidecar in the pod's list.
// +kubebuilder:validation:Enum=BeforeAppContainer;AfterAppContainer
type PodInjectPolicy string

// The places of a sidecar.
const (
	BeforeAppContainer PodInjectPolicy = "BeforeAppContainer"
	AfterAppContainer  PodInjectPolicy = "AfterAppContainer"
)

// UpgradeType says whether a sidecar stops before its successor starts.
// +kubebuilder:validation:Enum=ColdUpgrade;HotUpgrade
type UpgradeType string

// The ways to upgrade a sidecar.
const (
	ColdUpgrade UpgradeType = "ColdUpgrade"
	HotUpgrade  UpgradeType = "HotUpgrade"
)

// UpgradeStrategy says how a sidecar is upgraded.
type UpgradeStrategy struct {
	// UpgradeType is ColdUpgrade, which restarts the container, or HotUpgrade, which starts a second one first. Default:
	// ColdUpgrade.
	// +optional
	UpgradeType UpgradeType `json:"upgradeType,omitempty"`
	// HotUpgradeEmptyImage is what the idle container of a hot-upgraded pair runs.
	// +optional
	HotUpgradeEmptyImage string `json:"hotUpgradeEmptyImage,omitempty"`
}

// ShareType turns sharing on or off.
// +kubebuilder:validation:Enum=enabled;disabled
type ShareType string

// The values of ShareType.
const (
	ShareEnabled  ShareType = "enabled"
	ShareDisabled ShareType = "disabled"
)

// SharePolicy says whether a sidecar shares something of the pod's own containers.
type SharePolicy struct {
	// Type defaults to disabled.
	// +optional
	Type ShareType `json:"type,omitempty"`
}

// TransferEnv copies variables from one container.
type TransferEnv struct {
	// SourceContainerName names the container to copy from.
	// +optional
	SourceContainerName string `json:"sourceContainerName,omitempty"`
	// SourceContainerNameFrom reads that container's name from a label or annotation of the pod.
	// +optional
	SourceContainerNameFrom *SourceContainerNameSource `json:"sourceContainerNameFrom,omitempty"`
	// EnvName names a variable to copy.
	// +optional
	EnvName string `json:"envName,omitempty"`
	// EnvNames names several variables to copy.
	// +optional
	EnvNames []string `json:"envNames,omitempty"`
}

// SourceContainerNameSource reads a container's name from a label or annotation of the pod.
type SourceContainerNameSource struct {
	// FieldRef selects the label or annotation.
	// +optional
	FieldRef *corev1.ObjectFieldSelector `json:"fieldRef,omitempty"`
}

// ResourcesPolicy derives a sidecar's resources from those of other containers.
type ResourcesPolicy struct {
	// TargetContainersMode says whether the expressions use the sum or the maximum of those containers' resources.
	// +optional
	// +kubebuilder:validation:Enum=sum;max
	TargetContainersMode string `json:"targetContainersMode,omitempty"`
	// TargetContainersNameRegex selects, by name, the pod's containers whose resources are used.
	// +optional
	TargetContainersNameRegex string `json:"targetContainersNameRegex,omitempty"`
	// ResourcesExpr computes the sidecar's resources.
	// +optional
	ResourcesExpr ResourcesExpr `json:"resourcesExpr"`
}

// ResourcesExpr has the expressions of a ResourcesPolicy.
type ResourcesExpr struct {
	// Limits computes the sidecar's limits from the other containers' limits.
	// +optional
	Limits *ResourceExpr `json:"limits,omitempty"`
	// Requests computes the sidecar's requests from the other containers' requests.
	// +optional
	Requests *ResourceExpr `json:"requests,omitempty"`
}

// ResourceExpr has one expression for each resource.
type ResourceExpr struct {
	// CPU is an expression in cpu, such as max(cpu*50%, 50m).
	// +optional
	CPU string `json:"cpu,omitempty"`
	// Memory is an expression in memory.
	// +optional
	Memory string `json:"memory,omitempty"`
}

// Package v1alpha1 has Refit's own kinds, and the status that it adds to OpenKruise's and Flagger's.
// Its comments become the CRDs' descriptions and docs/reference/api.md, so run make generate after editing one.
//
// +kubebuilder:object:generate=true
// +groupName=refit.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the kinds in this package.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: "refit.dev", Version: "v1alpha1"}
}

// AddToScheme registers the kinds in this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion(),
		&Gate{}, &GateList{}, &GateRun{}, &GateRunList{}, &InPlaceRollout{}, &InPlaceRolloutList{})
	metav1.AddToGroupVersion(scheme, GroupVersion())
	return nil
}

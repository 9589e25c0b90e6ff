// Package v1beta1 has the kinds that Refit serves for Flagger's users, in Flagger's format.
//
// +kubebuilder:object:generate=true
// +groupName=flagger.app
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the kinds in this package.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: "flagger.app", Version: "v1beta1"}
}

// AddToScheme registers the kinds in this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion(),
		&Canary{}, &CanaryList{}, &MetricTemplate{}, &MetricTemplateList{}, &AlertProvider{}, &AlertProviderList{})
	metav1.AddToGroupVersion(scheme, GroupVersion())
	return nil
}

package defaultgate

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// +kubebuilder:rbac:groups=apiregistration.k8s.io,resources=apiservices,resourceNames=v1beta1.metrics.k8s.io,verbs=list;watch

// usageAPI returns the APIService that registers metrics.k8s.io. It exists for as long as metrics-server is installed,
// available or not, so a restart of metrics-server does not change the Gate.
// https://kubernetes.io/docs/concepts/extend-kubernetes/api-extension/apiserver-aggregation/
func usageAPI() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService"},
		ObjectMeta: metav1.ObjectMeta{Name: "v1beta1.metrics.k8s.io"},
	}
}

// cacheUsageAPI returns a cache of that one APIService. RBAC lets the service watch no other.
func cacheUsageAPI(mgr manager.Manager) (cache.Cache, error) {
	apiServices, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient:           mgr.GetHTTPClient(),
		Scheme:               mgr.GetScheme(),
		Mapper:               mgr.GetRESTMapper(),
		DefaultFieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, usageAPI().Name),
	})
	if err != nil {
		return nil, fmt.Errorf("setting up a cache of APIServices: %w", err)
	}
	return apiServices, mgr.Add(apiServices)
}

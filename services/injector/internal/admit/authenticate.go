package admit

import (
	"context"
	"fmt"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	names "k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Any pod may be able to reach the injector, and an API server presents no credentials unless it has been
// set up to. So before admission reveals or changes anything, a request has to show something that a
// stranger to the namespace cannot know: the key in its path, or the UID of a workload there.

// +kubebuilder:rbac:groups=apps,resources=deployments;replicasets;statefulsets;daemonsets,verbs=get

// KeyCheck reports whether a key is the one in the webhook configuration.
type KeyCheck func(ctx context.Context, key string) bool

// requireKey must serve only entries that fail open. When one that fails closed cannot be called, the API
// server tells the user its path.
func requireKey(known KeyCheck, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !known(request.Context(), request.PathValue("key")) {
			http.Error(w, "this is not the path in the webhook configuration", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, request)
	})
}

// getWithUID returns the API server's copy of a workload or a ReplicaSet, or nil unless that has the UID.
func (r reader) getWithUID(
	ctx context.Context,
	kind string,
	key client.ObjectKey,
	uid types.UID,
) (*metav1.PartialObjectMetadata, error) {
	if len(names.IsDNS1123Label(key.Namespace))+len(names.IsDNS1123Subdomain(key.Name)) > 0 {
		return nil, nil
	}
	object := &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: kind},
	}
	if err := r.live.Get(ctx, key, object); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading %s %s: %w", kind, key.Name, err)
	}
	if object.UID == "" || object.UID != uid {
		return nil, nil
	}
	return object, nil
}

// owner is stored for the controller of a pod that belongs to a workload.
func (r reader) owner(ctx context.Context, pod metav1.Object) (*metav1.PartialObjectMetadata, error) {
	ref := metav1.GetControllerOfNoCopy(pod)
	return r.getWithUID(ctx, ref.Kind, client.ObjectKey{Namespace: pod.GetNamespace(), Name: ref.Name}, ref.UID)
}

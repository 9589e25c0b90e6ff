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

// This file authenticates admission requests. Any pod may be able to reach the injector, and by default an API server
// presents no client certificate. So before a handler reveals or changes anything, the request has to contain something
// that an outsider cannot know: the secret key in the webhook's path, or the UID of a workload in the namespace.
// https://kubernetes.io/docs/reference/access-authn-authz/extensible-admission-controllers/#authenticate-apiservers

// +kubebuilder:rbac:groups=apps,resources=deployments;replicasets;statefulsets;daemonsets,verbs=get

// KeyCheck reports whether a key is the one in the webhook configuration.
type KeyCheck func(ctx context.Context, key string) bool

// requireKey refuses requests whose path lacks the secret key. Use it only for webhooks with failurePolicy Ignore. When
// a call to a webhook with failurePolicy Fail fails, the API server shows its URL, and so the key, to the user.
func requireKey(known KeyCheck, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !known(request.Context(), request.PathValue("key")) {
			http.Error(w, "this is not the path in the webhook configuration", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, request)
	})
}

// getWithUID reads the metadata of a workload or a ReplicaSet from the API server. It returns nil unless the object
// exists and has this UID.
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

// owner returns the controller of a workload's pod. It returns nil unless the pod's owner reference has the right UID.
func (r reader) owner(ctx context.Context, pod metav1.Object) (*metav1.PartialObjectMetadata, error) {
	ref := metav1.GetControllerOfNoCopy(pod)
	return r.getWithUID(ctx, ref.Kind, client.ObjectKey{Namespace: pod.GetNamespace(), Name: ref.Name}, ref.UID)
}

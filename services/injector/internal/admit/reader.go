package admit

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// reader reads from the informer cache, or from the API server (live) where a stale answer would do harm.
type reader struct {
	cache client.Reader
	live  client.Reader
}

// get reads from the cache, and falls back to the API server if the object is not there. The request has named the
// object, so it probably exists and is only too new for the cache.
func (r reader) get(ctx context.Context, key client.ObjectKey, object client.Object) error {
	err := r.cache.Get(ctx, key, object)
	if apierrors.IsNotFound(err) {
		return r.live.Get(ctx, key, object)
	}
	return err
}

package controller

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"refit.dev/services/canary-analyzer/internal/canary/derived"
)

// missingKindMemory is how long a kind is taken to be missing. Each new look costs a request to the API server.
const missingKindMemory = 10 * time.Second

// optionalKinds finds out which of the kinds that a cluster need not have it does have.
type optionalKinds struct {
	mapper meta.RESTMapper

	mu sync.Mutex
	// missingAt is when each missing kind was last looked for.
	missingAt map[schema.GroupKind]time.Time
}

// find returns the version of a kind that the cluster prefers, and reports false if it has none.
func (o *optionalKinds) find(kind schema.GroupKind, now time.Time) (schema.GroupVersionKind, bool, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if now.Before(o.missingAt[kind].Add(missingKindMemory)) {
		return schema.GroupVersionKind{}, false, nil
	}
	mapping, err := o.mapper.RESTMapping(kind)
	if meta.IsNoMatchError(err) {
		o.missingAt[kind] = now
		return schema.GroupVersionKind{}, false, nil
	}
	if err != nil {
		return schema.GroupVersionKind{}, false, fmt.Errorf("looking up %s: %w", kind.Kind, err)
	}
	return mapping.GroupVersionKind, true, nil
}

// listServed watches those of the kinds that the cluster has, and lists their objects in the Canary's namespace.
func (r *reconciliation) listServed(
	ctx context.Context,
	kinds []schema.GroupVersionKind,
) (all []unstructured.Unstructured, err error) {
	for _, kind := range kinds {
		served, err := r.isServed(kind)
		if err != nil {
			return nil, err
		}
		if !served {
			continue
		}
		objects, err := derived.List(ctx, r.cache, kind, r.key.Namespace)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

func (r *reconciliation) isServed(kind schema.GroupVersionKind) (bool, error) {
	if r.isWatched(kind) {
		return true, nil
	}
	if _, found, err := r.kinds.find(kind.GroupKind(), r.snapshot.Now); !found {
		return false, err
	}
	return true, r.watch(derived.Empty(kind))
}

// Package podcache caches every pod of a cluster in little memory, and lists them without copying.
//
// Its pods have only the fields that Trim keeps, and share equal values with each other. So callers must never modify
// one, or send one to the API server in an update.
package podcache

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
)

// Cache reads the stores of a manager's pod informers directly, since the manager's client copies each pod that it
// lists.
type Cache struct {
	indexers toolscache.Indexers

	mu sync.RWMutex
	// stores has one store, or one for each namespace if Refit is confined to some.
	stores []toolscache.Indexer

	poolsMu sync.Mutex
	pools   pools
}

// New returns a cache that is empty until a manager is given its NewInformer and Transform.
func New(indexers toolscache.Indexers) *Cache { return &Cache{indexers: indexers} }

// NewInformer is for cache.Options. It creates each of the manager's informers, and keeps the stores of those for pods.
func (c *Cache) NewInformer(
	source toolscache.ListerWatcher,
	kind runtime.Object,
	resync time.Duration,
	indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	if _, pods := kind.(*corev1.Pod); !pods {
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}
	all := toolscache.Indexers{toolscache.NamespaceIndex: toolscache.MetaNamespaceIndexFunc}
	maps.Copy(all, c.indexers)
	maps.Copy(all, indexers)
	informer := toolscache.NewSharedIndexInformer(c.paged(source), kind, resync, all)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stores = append(c.stores, informer.GetIndexer())
	return informer
}

// Transform is Trim as an informer's transform.
func (c *Cache) Transform(object any) (any, error) {
	// The API server gives every pod a schedulerName and Trim drops it, so a pod without one was already trimmed by
	// paged. Trimming it again would keep two copies of every pod in memory until the list is freed.
	if pod, ok := object.(*corev1.Pod); ok && pod.Spec.SchedulerName != "" {
		return c.Trim(pod), nil
	}
	return object, nil
}

// ByIndex lists the pods that have a value in one of the indexes that New was given.
func (c *Cache) ByIndex(index, value string) []*corev1.Pod { return c.list(indexed(index, value)) }

// Get returns a pod, or nil if there is none.
func (c *Cache) Get(name types.NamespacedName) *corev1.Pod {
	c.mu.RLock()
	defer c.mu.RUnlock()
	key := toolscache.NamespacedNameAsObjectName(name).String()
	for _, store := range c.stores {
		// A store in memory never fails.
		object, _, _ := store.GetByKey(key)
		if pod, found := object.(*corev1.Pod); found {
			return pod
		}
	}
	return nil
}

// In lists the pods of a namespace, or of all.
func (c *Cache) In(namespace string) []*corev1.Pod {
	if namespace == metav1.NamespaceAll {
		return c.list(toolscache.Indexer.List)
	}
	return c.list(indexed(toolscache.NamespaceIndex, namespace))
}

func indexed(index, value string) func(toolscache.Indexer) []any {
	return func(store toolscache.Indexer) []any {
		// Only an unknown index is an error, and NewInformer has added them all.
		objects, _ := store.ByIndex(index, value)
		return objects
	}
}

func (c *Cache) list(from func(toolscache.Indexer) []any) (pods []*corev1.Pod) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, store := range c.stores {
		objects := from(store)
		pods = slices.Grow(pods, len(objects))
		for _, object := range objects {
			if pod, ok := object.(*corev1.Pod); ok {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

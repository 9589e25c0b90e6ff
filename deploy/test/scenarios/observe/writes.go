package observe

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Write is one version of an object.
type Write struct {
	Object client.Object
	Gone   bool
}

// Writes records every version of the objects of several kinds in one namespace.
type Writes struct {
	mu  sync.Mutex
	all []Write
}

// WatchWrites records the kinds of the given empty lists, from their present state until ctx ends.
func WatchWrites(
	ctx context.Context,
	api client.WithWatch,
	namespace string,
	kinds ...client.ObjectList,
) (*Writes, error) {
	w := &Writes{}
	for _, list := range kinds {
		if err := follow(ctx, api, list, namespace, w.record); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (w *Writes) record(object client.Object, gone bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.all = append(w.all, Write{Object: object, Gone: gone})
}

// InOrder returns the writes so far, as they were stored. Each kind has a watch of its own, so they arrive in another
// order. But the test clusters have one etcd, whose revisions are the resource versions of every kind.
func (w *Writes) InOrder() []Write {
	revision := func(write Write) int64 {
		number, _ := strconv.ParseInt(write.Object.GetResourceVersion(), 10, 64)
		return number
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(w.all), func(a, b Write) int {
		return cmp.Compare(revision(a), revision(b))
	})
}

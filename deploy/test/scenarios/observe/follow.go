package observe

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// follow calls record with every version of every object, in order. It does not use an informer, which lists again
// after a broken watch and so silently skips versions.
func follow[T client.Object](
	ctx context.Context,
	api client.WithWatch,
	list client.ObjectList,
	namespace string,
	record func(object T, gone bool),
) error {
	if err := api.List(ctx, list, client.InNamespace(namespace)); err != nil {
		return fmt.Errorf("listing what to observe: %w", err)
	}
	handle := func(object runtime.Object, gone bool) {
		if typed, ok := object.(T); ok {
			record(typed, gone)
		}
	}
	err := meta.EachListItem(list, func(object runtime.Object) error { handle(object, false); return nil })
	if err != nil {
		return err
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return api.Watch(ctx, list, &client.ListOptions{Namespace: namespace, Raw: &options})
		},
	})
	if err != nil {
		return fmt.Errorf("watching what to observe: %w", err)
	}
	go func() {
		for event := range watcher.ResultChan() {
			handle(event.Object, event.Type == watch.Deleted)
		}
	}()
	return nil
}

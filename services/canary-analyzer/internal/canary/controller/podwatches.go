package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/shared/podhealth"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch

const (
	podSyncTimeout = 10 * time.Second
	// podEventDelay lets the events of many pods cause one reconcile.
	podEventDelay = 100 * time.Millisecond
)

// podWatches watches pods by selector, and only while a Canary's run needs them. One cache of all pods would make the
// analyzer's memory grow with the cluster.
type podWatches struct {
	client kubernetes.Interface

	mu sync.Mutex
	// lifetime is the controller's context. The watches outlive the reconciles that start them.
	lifetime context.Context
	queue    workqueue.TypedRateLimitingInterface[reconcile.Request]
	// byCanary has each Canary's watches by their selectors.
	byCanary map[types.NamespacedName]map[string]*podWatch
}

type podWatch struct {
	informer toolscache.SharedIndexInformer
	stop     context.CancelFunc
}

// Start implements source.Source.
func (w *podWatches) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lifetime = ctx
	w.queue = queue
	w.byCanary = map[types.NamespacedName]map[string]*podWatch{}
	return nil
}

// list returns the active pods that each selector matches, sorted by name. A nil selector matches none. The Canary's
// watches for any other selectors end.
func (w *podWatches) list(
	ctx context.Context,
	canary types.NamespacedName,
	selectors ...labels.Selector,
) ([][]*corev1.Pod, error) {
	watches := w.keepOnly(canary, selectors)
	pods := make([][]*corev1.Pod, len(selectors))
	for i, selector := range selectors {
		if selector == nil {
			continue
		}
		var err error
		pods[i], err = watches[selector.String()].activePods(ctx)
		if err != nil {
			return nil, err
		}
	}
	return pods, nil
}

// forget ends the Canary's watches.
func (w *podWatches) forget(canary types.NamespacedName) { w.keepOnly(canary, nil) }

func (w *podWatches) keepOnly(canary types.NamespacedName, selectors []labels.Selector) map[string]*podWatch {
	w.mu.Lock()
	defer w.mu.Unlock()
	before, kept := w.byCanary[canary], map[string]*podWatch{}
	for _, selector := range selectors {
		if selector == nil {
			continue
		}
		text := selector.String()
		watch := cmp.Or(kept[text], before[text])
		if watch == nil {
			watch = w.startWatch(canary, text)
		}
		kept[text] = watch
	}
	for text, watch := range before {
		if kept[text] == nil {
			watch.stop()
		}
	}
	if len(kept) == 0 {
		delete(w.byCanary, canary)
	} else {
		w.byCanary[canary] = kept
	}
	return kept
}

func (w *podWatches) startWatch(canary types.NamespacedName, selector string) *podWatch {
	withSelector := func(options *metav1.ListOptions) { options.LabelSelector = selector }
	informer := coreinformers.NewFilteredPodInformer(w.client, canary.Namespace, 0, nil, withSelector)
	enqueue := func(any) { w.queue.AddAfter(reconcile.Request{NamespacedName: canary}, podEventDelay) }
	// Adding a handler fails only on an informer that has stopped.
	_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    enqueue,
		UpdateFunc: func(_, pod any) { enqueue(pod) },
		DeleteFunc: enqueue,
	})
	ctx, stop := context.WithCancel(w.lifetime)
	go informer.RunWithContext(ctx)
	return &podWatch{informer: informer, stop: stop}
}

func (w *podWatch) activePods(ctx context.Context) ([]*corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, podSyncTimeout)
	defer cancel()
	if !toolscache.WaitForCacheSync(ctx.Done(), w.informer.HasSynced) {
		return nil, errors.New("the Canary's pods could not be listed")
	}
	var pods []*corev1.Pod
	for _, item := range w.informer.GetStore().List() {
		if pod, ok := item.(*corev1.Pod); ok && podhealth.Active(pod) {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods, nil
}

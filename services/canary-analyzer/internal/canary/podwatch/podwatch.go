// Package podwatch watches the pods of Canaries that are in a run, and no others.
package podwatch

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

// Watches follows pods by their selectors, each for as long as a Canary asks for it.
type Watches struct {
	Client kubernetes.Interface

	mu sync.Mutex
	// lifetime is the controller's.
	lifetime context.Context
	queue    workqueue.TypedRateLimitingInterface[reconcile.Request]
	watches  map[types.NamespacedName]map[string]*watch
}

type watch struct {
	informer toolscache.SharedIndexInformer
	stop     context.CancelFunc
}

// Start implements source.Source.
func (w *Watches) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lifetime, w.queue, w.watches = ctx, queue, map[types.NamespacedName]map[string]*watch{}
	return nil
}

// Pods returns the active pods of each selector, and ends the Canary's other watches. A nil selector has none.
func (w *Watches) Pods(
	ctx context.Context,
	canary types.NamespacedName,
	selectors ...labels.Selector,
) ([][]*corev1.Pod, error) {
	pods := make([][]*corev1.Pod, len(selectors))
	for i, informer := range w.follow(canary, selectors) {
		if informer == nil {
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, syncTimeout)
		synced := toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
		cancel()
		if !synced {
			return nil, errors.New("the Canary's pods could not be listed")
		}
		for _, item := range informer.GetStore().List() {
			if pod, ok := item.(*corev1.Pod); ok && podhealth.Active(pod) {
				pods[i] = append(pods[i], pod)
			}
		}
		slices.SortFunc(pods[i], func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	}
	return pods, nil
}

const (
	syncTimeout = 10 * time.Second
	// batchWindow gathers the events of many pods into one pass.
	batchWindow = 100 * time.Millisecond
)

func (w *Watches) follow(canary types.NamespacedName, selectors []labels.Selector) []toolscache.SharedIndexInformer {
	w.mu.Lock()
	defer w.mu.Unlock()
	before, now, informers := w.watches[canary], map[string]*watch{}, make(
		[]toolscache.SharedIndexInformer,
		len(selectors),
	)
	for i, selector := range selectors {
		if selector == nil {
			continue
		}
		text := selector.String()
		if now[text] = cmp.Or(now[text], before[text]); now[text] == nil {
			now[text] = w.begin(canary, text)
		}
		informers[i] = now[text].informer
	}
	for text, old := range before {
		if now[text] == nil {
			old.stop()
		}
	}
	if w.watches[canary] = now; len(now) == 0 {
		delete(w.watches, canary)
	}
	return informers
}

func (w *Watches) begin(canary types.NamespacedName, selector string) *watch {
	informer := coreinformers.NewFilteredPodInformer(
		w.Client,
		canary.Namespace,
		0,
		nil,
		func(options *metav1.ListOptions) { options.LabelSelector = selector },
	)
	wake := func(any) { w.queue.AddAfter(reconcile.Request{NamespacedName: canary}, batchWindow) }
	// Adding a handler fails only on an informer that has stopped.
	_, _ = informer.AddEventHandler(
		toolscache.ResourceEventHandlerFuncs{AddFunc: wake, DeleteFunc: wake, UpdateFunc: func(_, pod any) { wake(pod) }},
	)
	ctx, stop := context.WithCancel(w.lifetime)
	go informer.RunWithContext(ctx)
	return &watch{informer, stop}
}

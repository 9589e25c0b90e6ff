package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
)

// Moment is where a namespace's HTTPRoute sent its requests after one write.
type Moment struct {
	// Weights holds the share of each backend of the route's last weighted rule.
	Weights map[string]int64
	// Tags holds, for each Service, the image tag of every ready pod that it selects.
	Tags map[string][]string
}

// Traffic follows a namespace's pods, Services and HTTPRoutes. One etcd orders all their writes.
type Traffic struct {
	api       client.WithWatch
	namespace string

	mu     sync.Mutex
	writes []write
}

type write struct {
	object client.Object
	gone   bool
}

func trafficLists() []client.ObjectList {
	routes := &unstructured.UnstructuredList{}
	routes.SetGroupVersionKind(schema.GroupVersionKind{
		Group:   "gateway.networking.k8s.io",
		Version: "v1",
		Kind:    "HTTPRouteList",
	})
	return []client.ObjectList{&corev1.PodList{}, &corev1.ServiceList{}, routes}
}

// WatchTraffic follows a namespace until ctx ends.
func WatchTraffic(ctx context.Context, api client.WithWatch, namespace string) (*Traffic, error) {
	t := &Traffic{api: api, namespace: namespace}
	for _, list := range trafficLists() {
		err := follow(ctx, api, list, namespace, func(object client.Object, gone bool) {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.writes = append(t.writes, write{object, gone})
		})
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Moments waits for the watches to catch up, and returns all that they have seen.
func (t *Traffic) Moments(ctx context.Context) ([]Moment, error) {
	var writes []write
	var upTo int64
	t.mu.Lock()
	for _, w := range t.writes {
		upTo = max(upTo, Version(w.object))
	}
	t.mu.Unlock()
	for _, list := range trafficLists() {
		if err := t.api.List(ctx, list, client.InNamespace(t.namespace)); err != nil {
			return nil, err
		}
		err := meta.EachListItem(list, func(item runtime.Object) error {
			stored, _ := item.(client.Object)
			return user.Await(ctx, func(context.Context) error {
				t.mu.Lock()
				defer t.mu.Unlock()
				writes = slices.Clone(t.writes)
				if !slices.ContainsFunc(writes, func(w write) bool { return Version(w.object) == Version(stored) }) {
					return fmt.Errorf("the watch on %s is behind", stored.GetName())
				}
				return nil
			})
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(writes, func(a, b write) int { return cmp.Compare(Version(a.object), Version(b.object)) })
	var moments []Moment
	objects := map[types.UID]client.Object{}
	for _, w := range writes {
		// Stop here. For later versions one watch may be ahead of another, which would show a state that never
		// existed.
		if Version(w.object) > upTo {
			break
		}
		if objects[w.object.GetUID()] = w.object; w.gone {
			delete(objects, w.object.GetUID())
		}
		moments = append(moments, momentOf(objects))
	}
	return moments, nil
}

func momentOf(objects map[types.UID]client.Object) Moment {
	moment := Moment{Weights: map[string]int64{}, Tags: map[string][]string{}}
	for _, object := range objects {
		switch typed := object.(type) {
		case *corev1.Service:
			moment.Tags[typed.Name] = readyTags(objects, typed.Spec.Selector)
		case *unstructured.Unstructured:
			moment.Weights = Weights(typed)
		}
	}
	return moment
}

func readyTags(objects map[types.UID]client.Object, selector labels.Set) []string {
	tags := []string{}
	for _, object := range objects {
		pod, ok := object.(*corev1.Pod)
		ready := func(condition corev1.PodCondition) bool {
			return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		}
		if ok && !ignored(pod) && selector.AsSelector().Matches(labels.Set(pod.Labels)) &&
			slices.ContainsFunc(pod.Status.Conditions, ready) {
			image := pod.Spec.Containers[0].Image
			tags = append(tags, image[strings.LastIndex(image, ":")+1:])
		}
	}
	slices.Sort(tags)
	return tags
}

// Weights returns the backends of an HTTPRoute's last rule that has more than one.
func Weights(route *unstructured.Unstructured) map[string]int64 {
	var typed struct {
		Spec struct {
			Rules []struct {
				BackendRefs []struct {
					Name   string `json:"name"`
					Weight int64  `json:"weight"`
				} `json:"backendRefs"`
			} `json:"rules"`
		} `json:"spec"`
	}
	weights := map[string]int64{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(route.Object, &typed) != nil {
		return weights
	}
	for _, rule := range typed.Spec.Rules {
		for _, backend := range rule.BackendRefs {
			if len(rule.BackendRefs) > 1 {
				weights[backend.Name] = backend.Weight
			}
		}
	}
	return weights
}

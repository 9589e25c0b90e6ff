package integration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	hookFinalizer = "example.com/balancer"
	sharedGate    = "KruisePodReady"
	updateEntry   = `{"userAgent":"Lifecycle","key":"preUpdateHook"}`
	deleteEntry   = `{"userAgent":"Lifecycle","key":"preDeleteHook"}`
)

func byLabel(notReady bool) *refit.LifecycleHook {
	return &refit.LifecycleHook{LabelsHandler: map[string]string{hookLabel: "true"}, MarkPodNotReady: notReady}
}

func byFinalizer() *refit.LifecycleHook {
	return &refit.LifecycleHook{FinalizersHandler: []string{hookFinalizer}}
}

func withHooks(hooks refit.Lifecycle) func(*refit.InPlaceRollout) {
	return func(rollout *refit.InPlaceRollout) { rollout.Spec.Lifecycle = &hooks }
}

func (a *app) setHooks(hooks *refit.Lifecycle) {
	a.t.Helper()
	a.must(tryEdit(a, a.key(web), func(rollout *refit.InPlaceRollout) { rollout.Spec.Lifecycle = hooks }))
}

// startMarked runs a managed Deployment whose pods are created with the hook's label.
func (a *app) startMarked(replicas int32, hooks refit.Lifecycle) {
	a.t.Helper()
	a.installRollout(withHooks(hooks))
	a.create(a.markedDeployment(replicas))
	a.awaitWorkload(replicas)
}

func (a *app) markedDeployment(replicas int32) *appsv1.Deployment {
	deployment := a.deployment(replicas)
	deployment.Spec.Template.Labels = map[string]string{"app": web, hookLabel: "true"}
	return deployment
}

func (a *app) markedStatefulSet(replicas int32) *appsv1.StatefulSet {
	like := a.markedDeployment(replicas).Spec
	return &appsv1.StatefulSet{
		ObjectMeta: a.meta(web),
		Spec:       appsv1.StatefulSetSpec{Replicas: like.Replicas, Selector: like.Selector, Template: like.Template},
	}
}

func (a *app) releasePod(name string) {
	a.t.Helper()
	a.must(tryEdit(a, a.key(name), func(pod *corev1.Pod) {
		delete(pod.Labels, hookLabel)
		pod.Finalizers = nil
	}))
}

func (a *app) markPod(name string) {
	a.t.Helper()
	a.must(tryEdit(a, a.key(name), func(pod *corev1.Pod) { pod.Labels[hookLabel] = "true" }))
}

func (a *app) finalizePod(name string) {
	a.t.Helper()
	a.must(tryEdit(a, a.key(name), func(pod *corev1.Pod) { pod.Finalizers = []string{hookFinalizer} }))
}

func conditionNamed(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}

// standing describes a pod by its state, as in "Normal" or "PreparingUpdate/unready".
func standing(pod *corev1.Pod) string {
	switch {
	case pod.DeletionTimestamp != nil:
		return pod.Labels[stateLabel] + "/deleted"
	case conditionNamed(pod, corev1.PodReady).Status != corev1.ConditionTrue:
		return pod.Labels[stateLabel] + "/unready"
	default:
		return pod.Labels[stateLabel]
	}
}

// awaitStandings waits until the app's pods are in the listed lifecycle states, and returns their names in that
// order.
func (a *app) awaitStandings(want ...string) (names []string) {
	a.t.Helper()
	eventually(a.t, func(ctx context.Context) error {
		var pods corev1.PodList
		a.must(a.List(ctx, &pods, client.InNamespace(a.name), client.MatchingLabels{"app": web}))
		var got []string
		names = make([]string, len(want))
		for i := range pods.Items {
			got = append(got, standing(&pods.Items[i]))
			for j := range want {
				if names[j] == "" && want[j] == got[i] {
					names[j] = pods.Items[i].Name
					break
				}
			}
		}
		return equal("how the pods stand", fmt.Sprintf("%q", slices.Sorted(slices.Values(got))),
			fmt.Sprintf("%q", slices.Sorted(slices.Values(want))))
	})
	return names
}

func (a *app) awaitSharedGate(pod string, status corev1.ConditionStatus, entries ...string) {
	a.t.Helper()
	eventually(a.t, func(context.Context) error {
		gate := conditionNamed(a.getPod(pod), sharedGate)
		return errors.Join(
			equal("the shared gate", gate.Status, status),
			equal("its entries", gate.Message, "["+strings.Join(entries, ",")+"]"),
		)
	})
}

func (a *app) awaitAbsent(key client.ObjectKey, object client.Object) {
	a.t.Helper()
	eventually(a.t, func(ctx context.Context) error {
		return equal(key.Name+" being gone", apierrors.IsNotFound(a.Get(ctx, key, object)), true)
	})
}

// stateTrail holds every state that each pod has been in since followStates.
type stateTrail struct {
	app    *app
	mu     sync.Mutex
	states map[string][]string
}

func (a *app) followStates() *stateTrail {
	a.t.Helper()
	var pods corev1.PodList
	a.must(a.List(a.t.Context(), &pods, client.InNamespace(a.name)))
	trail := &stateTrail{app: a, states: map[string][]string{}}
	for i := range pods.Items {
		trail.note(&pods.Items[i])
	}
	watch, err := a.Watch(a.t.Context(), &pods, client.InNamespace(a.name),
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: pods.ResourceVersion}})
	a.must(err)
	a.t.Cleanup(watch.Stop)
	go func() {
		for event := range watch.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				trail.note(pod)
			}
		}
	}()
	return trail
}

func (s *stateTrail) note(pod *corev1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.states[pod.Name] = slices.Compact(append(s.states[pod.Name], pod.Labels[stateLabel]))
}

func (s *stateTrail) await(pod, want string) {
	s.app.t.Helper()
	eventually(s.app.t, func(context.Context) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		return equal("the way of pod "+pod, strings.Join(s.states[pod], " "), want)
	})
}

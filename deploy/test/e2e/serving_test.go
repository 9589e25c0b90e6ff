package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gateway "sigs.k8s.io/gateway-api/apis/v1"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/stockchart"
	"refit.dev/shared/podhealth"
)

// watchServing starts to record what serves the app. The function that it returns checks the state after each write.
func (m market) watchServing() (check func()) {
	routes := &unstructured.UnstructuredList{}
	routes.SetAPIVersion(gateway.GroupVersion.String())
	routes.SetKind("HTTPRouteList")
	writes, err := observe.WatchWrites(m.Context(), m.admin, marketNamespace,
		routes, &corev1.ServiceList{}, &policyv1.PodDisruptionBudgetList{}, &corev1.PodList{})
	must(m.T, err)
	initial := len(writes.InOrder())
	return func() {
		all, now, reported := writes.InOrder(), snapshot{}, map[string]bool{}
		for i, write := range all {
			now[write.Object.GetUID()] = write.Object
			if write.Gone {
				delete(now, write.Object.GetUID())
			}
			if err := now.check(); i >= initial-1 && err != nil && !reported[err.Error()] {
				reported[err.Error()] = true
				m.Errorf("after version %s of the %T %s: %v",
					write.Object.GetResourceVersion(), write.Object, write.Object.GetName(), err)
			}
		}
		m.Logf("what serves the app was checked after each of %d writes", len(all)-initial)
	}
}

// snapshot is the app's route, Services, PodDisruptionBudgets and pods at one moment.
type snapshot map[types.UID]client.Object

func every[T client.Object](s snapshot) (found []T) {
	for _, object := range s {
		if typed, is := object.(T); is {
			found = append(found, typed)
		}
	}
	slices.SortFunc(found, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	return found
}

// check checks the app's own Service, and each that the route gives a weight.
func (s snapshot) check() error {
	services := []string{stockchart.Name}
	for _, object := range every[*unstructured.Unstructured](s) {
		var route gateway.HTTPRoute
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &route); err != nil {
			return err
		}
		for _, backend := range route.Spec.Rules[0].BackendRefs {
			if *backend.Weight > 0 && !slices.Contains(services, string(backend.Name)) {
				services = append(services, string(backend.Name))
			}
		}
	}
	var errs []error
	for _, name := range services {
		errs = append(errs, s.checkService(name))
	}
	return errors.Join(errs...)
}

func (s snapshot) checkService(name string) error {
	services := every[*corev1.Service](s)
	i := slices.IndexFunc(services, func(service *corev1.Service) bool { return service.Name == name })
	if i < 0 {
		return fmt.Errorf("there is no Service %s", name)
	}
	spec := services[i].Spec
	if !slices.ContainsFunc(spec.Ports, func(port corev1.ServicePort) bool { return port.Port == stockchart.SecondPort }) {
		return fmt.Errorf("the Service %s lacks the second port", name)
	}
	serving := s.serving(spec.Selector)
	if len(serving) == 0 {
		return fmt.Errorf("the Service %s has no ready pod", name)
	}
	var errs []error
	for _, pod := range serving {
		if !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == "market-proxy" }) {
			errs = append(errs, fmt.Errorf("pod %s serves %s without its sidecar", pod.Name, name))
		}
		// The eviction API refuses a pod that has more than one.
		// https://kubernetes.io/docs/concepts/scheduling-eviction/api-eviction/#how-api-initiated-eviction-works
		if budgets := s.budgetsOf(pod); len(budgets) != 1 {
			errs = append(errs, fmt.Errorf("pod %s serves %s with the PodDisruptionBudgets %v", pod.Name, name, budgets))
		}
	}
	return errors.Join(errs...)
}

func (s snapshot) serving(selector labels.Set) []*corev1.Pod {
	return slices.DeleteFunc(every[*corev1.Pod](s), func(pod *corev1.Pod) bool {
		selected := len(selector) > 0 && selector.AsSelector().Matches(labels.Set(pod.Labels))
		return !selected || pod.DeletionTimestamp != nil || !podhealth.Ready(pod)
	})
}

func (s snapshot) budgetsOf(pod *corev1.Pod) (names []string) {
	for _, budget := range every[*policyv1.PodDisruptionBudget](s) {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err == nil && selector.Matches(labels.Set(pod.Labels)) {
			names = append(names, budget.Name)
		}
	}
	return names
}

// A passing run shows none of these states, so only this test shows that the check would notice them.
func TestTheServingCheckNoticesEachFault(t *testing.T) {
	type app struct {
		all     snapshot
		service *corev1.Service
		pod     *corev1.Pod
	}
	for name, c := range map[string]struct {
		change func(app)
		fails  bool
	}{
		"nothing wrong":  {func(app) {}, false},
		"no Service":     {func(a app) { delete(a.all, "service") }, true},
		"no second port": {func(a app) { a.service.Spec.Ports = nil }, true},
		"no ready pod":   {func(a app) { a.pod.Status.Conditions = nil }, true},
		"no sidecar":     {func(a app) { a.pod.Spec.Containers = nil }, true},
		"no budget":      {func(a app) { delete(a.all, "budget") }, true},
		"two budgets":    {func(a app) { a.all["second"] = a.all["budget"] }, true},
	} {
		selected := map[string]string{"app": stockchart.Name}
		service, pod, budget := &corev1.Service{}, &corev1.Pod{}, &policyv1.PodDisruptionBudget{}
		service.Name = stockchart.Name
		service.Spec = corev1.ServiceSpec{Selector: selected, Ports: []corev1.ServicePort{{Port: stockchart.SecondPort}}}
		pod.Labels, pod.Spec.Containers = selected, []corev1.Container{{Name: "market-proxy"}}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		budget.Spec.Selector = &metav1.LabelSelector{MatchLabels: selected}
		all := snapshot{"service": service, "pod": pod, "budget": budget}
		c.change(app{all, service, pod})
		if err := all.check(); (err != nil) != c.fails {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

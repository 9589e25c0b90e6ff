package selecting

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"refit.dev/services/canary-analyzer/internal/canary/derived"
	"refit.dev/services/canary-analyzer/internal/canary/primary"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=monitoring.coreos.com,resources=podmonitors,verbs=list;watch;create;patch;delete

const (
	service       = "Service"
	budget        = "PodDisruptionBudget"
	networkPolicy = "NetworkPolicy"
	podMonitor    = "PodMonitor"
)

// CopiedKinds returns the kinds of which the primary gets copies. A cluster need not have the Prometheus operator's.
func CopiedKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{
		policyv1.SchemeGroupVersion.WithKind(budget),
		networkingv1.SchemeGroupVersion.WithKind(networkPolicy),
		{Group: "monitoring.coreos.com", Version: "v1", Kind: podMonitor},
	}
}

// Survey is what one namespace has that may select a Canary's pods.
type Survey struct {
	App
	Canary          *flagger.Canary
	Rules           primary.Rules
	NamespaceLabels labels.Set
	Services        []corev1.Service
	// Objects has those of every kind in CopiedKinds that the cluster serves.
	Objects []unstructured.Unstructured
	// LeaveAlone names the objects to pass over.
	LeaveAlone []string
	// Pods lists the pods that a selector matches. It is called only for a selector that is wider than the target's.
	Pods func(*metav1.LabelSelector) ([]metav1.PartialObjectMetadata, error)
}

// Findings is what it takes to keep those objects working.
type Findings struct {
	// Services names the user's Services, besides the apex Service, that should select the primary's pods.
	Services []string
	Copies   []*unstructured.Unstructured
	NotKept  []NotKept
	// Followed names the Services and the sources of the copies, but for PodDisruptionBudgets. Following any of these
	// changes where traffic can go or what is measured.
	Followed []string
}

// Find goes through the namespace's objects.
func (s Survey) Find() (found Findings, err error) {
	for i := range s.Services {
		err = errors.Join(err, s.addService(&found, &s.Services[i]))
	}
	for i := range s.Objects {
		object := &s.Objects[i]
		if s.leaves(object.GetKind(), object) {
			continue
		}
		switch object.GetKind() {
		case budget:
			err = errors.Join(err, s.addBudget(&found, object))
		case networkPolicy:
			err = errors.Join(err, s.addNetworkPolicy(&found, object))
		case podMonitor:
			err = errors.Join(err, s.addPodMonitor(&found, object))
		}
	}
	return found, err
}

func (s Survey) leaves(kind string, object metav1.Object) bool {
	return listed(s.LeaveAlone, s.nameOf(kind, object))
}

// listed ignores case, since kubectl prints and takes kinds in lower case.
func listed(names []string, name string) bool {
	return slices.ContainsFunc(names, func(each string) bool { return strings.EqualFold(each, name) })
}

// Without returns the objects that leaveAlone does not name.
func Without(lost []NotKept, leaveAlone []string) []NotKept {
	return slices.DeleteFunc(lost, func(each NotKept) bool { return listed(leaveAlone, each.Object) })
}

func (s Survey) addService(found *Findings, stored *corev1.Service) error {
	ownNames := []string{s.Canary.ServiceName(), s.Canary.PrimaryService(), s.Canary.CanaryService()}
	if workload.OwningCanary(stored) != "" || slices.Contains(ownNames, stored.Name) || s.leaves(service, stored) {
		return nil
	}
	selector := &metav1.LabelSelector{MatchLabels: stored.Spec.Selector}
	// A Canary that left its primary serving has also left such a Service pointing there, without the label.
	leftBehind := canarytarget.UsersSelector(stored) != nil && s.names(selector)
	followed := stored.Labels[refit.CanaryLabel] == s.Canary.Name || leftBehind
	s.following = followed
	if followed {
		selector.MatchLabels = canarytarget.UsersSelector(stored)
	}
	// A former apex Service of Flagger's has no record of its user's selector.
	lostSelector := followed && selector.MatchLabels == nil
	if !lostSelector && !s.loses(selector) {
		return nil
	}

	name := s.nameOf(service, stored)
	if !followed {
		if shared, err := s.refuseIfShared(found, name, selector); shared || err != nil {
			return err
		}
	}
	found.Services = append(found.Services, stored.Name)
	found.Followed = append(found.Followed, name)
	return nil
}

func (s Survey) addBudget(found *Findings, stored *unstructured.Unstructured) error {
	selector, name := selectorAt(stored, "selector"), s.nameOf(budget, stored)
	copyName := suffixed(stored.GetName(), flagger.PrimarySuffix)
	s.following = s.owns(budget, copyName)
	if derived.MadeByRefit(stored) || s.refuseIfGained(found, name, selector) || !s.loses(selector) {
		return nil
	}
	// The API server refuses to evict a pod that has two PodDisruptionBudgets.
	// https://kubernetes.io/docs/concepts/scheduling-eviction/api-eviction/#how-api-initiated-eviction-works
	coversPrimary := func(other *metav1.LabelSelector) bool { return matches(other, s.Primary) }
	alreadyCopied := slices.ContainsFunc(
		found.Copies,
		func(c *unstructured.Unstructured) bool { return c.GetKind() == budget },
	)
	if alreadyCopied || s.usersHave(budget, coversPrimary) {
		return nil
	}

	if !s.following {
		if shared, err := s.refuseIfShared(found, name, selector); shared || err != nil {
			return err
		}
	}
	copied := derived.Copy(stored, copyName, flagger.Metadata{Labels: s.Rules.Included(stored.GetLabels())})
	found.Copies = append(found.Copies, copied)
	return s.selectPrimary(copied, "selector")
}

func (s Survey) addPodMonitor(found *Findings, stored *unstructured.Unstructured) error {
	s.following = s.owns(podMonitor, s.copyName(stored, ""))
	if derived.MadeByRefit(stored) || !monitors(stored, s.Namespace) || !s.loses(selectorAt(stored, "selector")) {
		return nil
	}
	// With a monitor that the user has written for the primary, a copy would count each request twice.
	if s.usersHave(podMonitor, s.names) {
		return nil
	}

	// Prometheus finds its PodMonitors by their labels.
	metadata := flagger.Metadata{Labels: primary.Copyable(stored.GetLabels())}
	copied := derived.Copy(stored, s.copyName(stored, ""), metadata)
	unstructured.RemoveNestedField(copied.Object, "spec", "namespaceSelector")
	found.Copies = append(found.Copies, copied)
	found.Followed = append(found.Followed, s.nameOf(podMonitor, stored))
	return errors.Join(s.selectPrimary(copied, "selector"), keepJob(copied, stored))
}

// refuseIfShared refuses a selector that also matches another workload's pods, and reports whether it did. One Service
// cannot select those and the primary's, and two PodDisruptionBudgets would not add up to the one.
func (s Survey) refuseIfShared(found *Findings, name string, selector *metav1.LabelSelector) (bool, error) {
	if s.onlyMatchesTarget(selector) {
		return false, nil
	}
	pods, err := s.Pods(selector)
	for _, pod := range pods {
		if owner, owned := workload.OwnerOf(&pod); owned && !workload.Owns(s.Target, &pod) {
			const format = "also selects the pods of %s %s: give it a selector that matches both those and the primary's (%s)"
			cause := fmt.Sprintf(format, owner.Kind, owner.Name, s.primaryOnly())
			found.NotKept = append(found.NotKept, NotKept{Object: name, Cause: cause})
			return true, nil
		}
	}
	return false, err
}

// refuseIfGained refuses a selector that would begin to apply to the app, and reports whether it did.
func (s Survey) refuseIfGained(found *Findings, name string, selector *metav1.LabelSelector) bool {
	if !s.gains(selector) {
		return false
	}
	cause := fmt.Sprintf("leaves out the target's pods, and not the primary's (%s): leave out both", s.primaryOnly())
	found.NotKept = append(found.NotKept, NotKept{Object: name, Cause: cause})
	return true
}

// usersHave reports whether the user has an object of a kind whose spec.selector passes a test.
func (s Survey) usersHave(kind string, test func(*metav1.LabelSelector) bool) bool {
	return slices.ContainsFunc(s.Objects, func(object unstructured.Unstructured) bool {
		return object.GetKind() == kind && !derived.MadeByRefit(&object) && test(selectorAt(&object, "selector"))
	})
}

func (s Survey) owns(kind, name string) bool {
	return slices.ContainsFunc(s.Objects, func(object unstructured.Unstructured) bool {
		return object.GetKind() == kind && object.GetName() == name && metav1.IsControlledBy(&object, s.Canary)
	})
}

func (s Survey) selectPrimary(copied *unstructured.Unstructured, field string) error {
	selector, err := runtime.DefaultUnstructuredConverter.ToUnstructured(s.primarySelector())
	if err != nil {
		return err
	}
	return unstructured.SetNestedMap(copied.Object, selector, "spec", field)
}

// copyName has the target's name in it, since several Canaries may each need a copy of one object.
func (s Survey) copyName(source metav1.Object, role string) string {
	return suffixed(source.GetName(), "-"+role+s.Target.Name+flagger.PrimarySuffix)
}

func suffixed(name, suffix string) string {
	room := max(0, validation.DNS1123SubdomainMaxLength-len(suffix))
	return strings.TrimRight(name[:min(len(name), room)], ".-") + suffix
}

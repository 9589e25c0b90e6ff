package selecting

import (
	"errors"
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"refit.dev/services/canary-analyzer/internal/canary/derived"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// +kubebuilder:rbac:groups=security.istio.io,resources=authorizationpolicies;peerauthentications;requestauthentications,verbs=list
// +kubebuilder:rbac:groups=networking.istio.io,resources=sidecars;envoyfilters,verbs=list
// +kubebuilder:rbac:groups=policy.linkerd.io,resources=servers,verbs=list
// +kubebuilder:rbac:groups=cilium.io,resources=ciliumnetworkpolicies,verbs=list
// +kubebuilder:rbac:groups=monitoring.googleapis.com,resources=podmonitorings,verbs=list
// +kubebuilder:rbac:groups=operator.victoriametrics.com,resources=vmpodscrapes,verbs=list
// +kubebuilder:rbac:groups=autoscaling.k8s.io,resources=verticalpodautoscalers,verbs=list

// foreignKind is a kind that selects pods, and that Refit has no right to write.
type foreignKind struct {
	schema.GroupKind
	selector func(*unstructured.Unstructured) *metav1.LabelSelector
}

func foreignKinds() []foreignKind {
	at := func(field string) func(*unstructured.Unstructured) *metav1.LabelSelector {
		return func(object *unstructured.Unstructured) *metav1.LabelSelector { return selectorAt(object, field) }
	}
	byWorkloadSelector := func(object *unstructured.Unstructured) *metav1.LabelSelector {
		set, _, _ := unstructured.NestedStringMap(object.Object, "spec", "workloadSelector", "labels")
		return &metav1.LabelSelector{MatchLabels: set}
	}
	kind := func(group, name string) schema.GroupKind { return schema.GroupKind{Group: group, Kind: name} }
	return []foreignKind{
		{kind("security.istio.io", "AuthorizationPolicy"), at("selector")},
		{kind("security.istio.io", "PeerAuthentication"), at("selector")},
		{kind("security.istio.io", "RequestAuthentication"), at("selector")},
		{kind("networking.istio.io", "Sidecar"), byWorkloadSelector},
		{kind("networking.istio.io", "EnvoyFilter"), byWorkloadSelector},
		{kind("policy.linkerd.io", "Server"), at("podSelector")},
		{kind("cilium.io", "CiliumNetworkPolicy"), at("endpointSelector")},
		{kind("monitoring.googleapis.com", "PodMonitoring"), at("selector")},
		{kind("operator.victoriametrics.com", "VMPodScrape"), at("selector")},
	}
}

// Lister lists the objects of a kind in a namespace, or in all. It returns none if the cluster lacks the kind.
type Lister func(kind schema.GroupKind, namespace string) ([]unstructured.Unstructured, error)

// FindForeign returns what selects the target's pods and is not Refit's to copy: a service mesh's policies, and
// anything in another namespace. It is for the time before a Canary creates its primary.
func (s Survey) FindForeign(list Lister) ([]NotKept, error) {
	var lost []NotKept
	for _, kind := range foreignKinds() {
		objects, err := list(kind.GroupKind, s.Namespace)
		if err != nil {
			return nil, err
		}
		lost = append(lost, s.withoutCounterpart(objects, kind.selector)...)
	}

	monitorsAnywhere, monitorsErr := list(schema.GroupKind{Group: "monitoring.coreos.com", Kind: podMonitor}, "")
	policies, policiesErr := list(schema.GroupKind{Group: networkingv1.GroupName, Kind: networkPolicy}, "")
	scalers, scalersErr := list(schema.GroupKind{Group: "autoscaling.k8s.io", Kind: "VerticalPodAutoscaler"}, s.Namespace)
	if err := errors.Join(monitorsErr, policiesErr, scalersErr); err != nil {
		return nil, err
	}
	elsewhere := slices.DeleteFunc(monitorsAnywhere, func(monitor unstructured.Unstructured) bool {
		return monitor.GetNamespace() == s.Namespace || !monitors(&monitor, s.Namespace)
	})
	bySelector := func(object *unstructured.Unstructured) *metav1.LabelSelector { return selectorAt(object, "selector") }
	peers, err := s.peersElsewhere(policies)
	return slices.Concat(lost, s.withoutCounterpart(elsewhere, bySelector), peers, s.verticalScalers(scalers)), err
}

// withoutCounterpart returns the objects of one kind that select the target's pods and not the primary's. It returns
// none if the user has written one of that kind for the primary, as users of Flagger have.
func (a App) withoutCounterpart(
	objects []unstructured.Unstructured,
	selectorOf func(*unstructured.Unstructured) *metav1.LabelSelector,
) (lost []NotKept) {
	for _, object := range objects {
		selector := selectorOf(&object)
		if a.names(selector) {
			return nil
		}
		if a.loses(selector) {
			cause := fmt.Sprintf("does not select the primary's pods (%s): add one that does", a.primaryOnly())
			lost = append(lost, NotKept{Object: a.nameOf(object.GetKind(), &object), Cause: cause})
		}
	}
	return lost
}

func (s Survey) peersElsewhere(policies []unstructured.Unstructured) (lost []NotKept, err error) {
	for _, stored := range policies {
		policy, err := asNetworkPolicy(&stored)
		if err != nil {
			return nil, err
		}
		allowsTarget := len(s.forPrimaryAsPeer(policy, s.NamespaceLabels).PolicyTypes) > 0
		if policy.Namespace == s.Namespace || derived.MadeByRefit(policy) {
			continue
		}
		var found Findings
		s.refuseIfGained(&found, s.nameOf(networkPolicy, policy), s.gainedSelector(policy))
		lost = append(lost, found.NotKept...)
		if allowsTarget {
			cause := fmt.Sprintf("allows the target's pods and not the primary's (%s): add those as a peer", s.primaryOnly())
			lost = append(lost, NotKept{Object: s.nameOf(networkPolicy, policy), Cause: cause})
		}
	}
	return lost, nil
}

// verticalScalers returns the VerticalPodAutoscalers that resize the target's pods, unless the primary has one too.
// https://github.com/kubernetes/autoscaler/blob/master/vertical-pod-autoscaler/docs/api.md#updatemode
func (a App) verticalScalers(scalers []unstructured.Unstructured) (lost []NotKept) {
	primaryName := a.Target.Name + flagger.PrimarySuffix
	for _, scaler := range scalers {
		ref, _, _ := unstructured.NestedStringMap(scaler.Object, "spec", "targetRef")
		mode, _, _ := unstructured.NestedString(scaler.Object, "spec", "updatePolicy", "updateMode")
		if ref["kind"] != a.Target.Kind {
			continue
		}
		if ref["name"] == primaryName {
			return nil
		}
		if ref["name"] == a.Target.Name && mode != "Off" {
			cause := "would not resize the primary's pods: add one for " + primaryName
			lost = append(lost, NotKept{Object: a.nameOf(scaler.GetKind(), &scaler), Cause: cause})
		}
	}
	return lost
}

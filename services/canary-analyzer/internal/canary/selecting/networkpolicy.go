package selecting

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/services/canary-analyzer/internal/canary/derived"
	"refit.dev/services/canary-analyzer/internal/canary/services"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// NetworkPolicies add up, so the primary needs only more of them, and the user's stay as they are.
// https://kubernetes.io/docs/concepts/services-networking/network-policies/#the-two-sorts-of-pod-isolation

type policyPeer = networkingv1.NetworkPolicyPeer

// addNetworkPolicy makes up to two copies of a policy. One applies the policy to the primary's pods. The other lets the
// policy's own pods talk to the primary's as they could to the target's.
//
// The second is also made of Refit's copies. That is how the primaries of two Canaries can talk to each other, and
// the pods of one primary among themselves.
func (s Survey) addNetworkPolicy(found *Findings, stored *unstructured.Unstructured) error {
	policy, err := asNetworkPolicy(stored)
	if err != nil {
		return err
	}
	name, usersOwn := s.nameOf(networkPolicy, stored), !derived.MadeByRefit(stored)
	metadata := flagger.Metadata{Labels: s.Rules.Included(stored.GetLabels())}
	var copies []*unstructured.Unstructured

	if usersOwn {
		s.refuseIfGained(found, name, s.gainedSelector(policy))
	}
	s.following = s.owns(networkPolicy, s.copyName(stored, ""))
	if usersOwn && s.loses(&policy.Spec.PodSelector) {
		copied := derived.Copy(stored, s.copyName(stored, ""), metadata)
		spec := policy.Spec.DeepCopy()
		spec.PodSelector = *s.primarySelector()
		for i, rule := range spec.Ingress {
			spec.Ingress[i].Ports = s.withStablePorts(rule.Ports)
		}
		copied.Object["spec"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
		copies = append(copies, copied)
	}
	s.following = s.owns(networkPolicy, s.copyName(stored, "with-"))
	if spec := s.forPrimaryAsPeer(policy, s.NamespaceLabels); len(spec.PolicyTypes) > 0 {
		copied := derived.Copy(stored, s.copyName(stored, "with-"), metadata)
		encoded, encodingErr := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
		copied.Object["spec"] = encoded
		err = errors.Join(err, encodingErr)
		copies = append(copies, copied)
	}

	if len(copies) > 0 && usersOwn {
		found.Followed = append(found.Followed, name)
	}
	found.Copies = append(found.Copies, copies...)
	return err
}

// gainedSelector returns a selector of a policy, for its own pods or for peers, that leaves out the target's pods and
// matches the primary's. It returns nil if there is none.
func (s Survey) gainedSelector(policy *networkingv1.NetworkPolicy) *metav1.LabelSelector {
	peers := []policyPeer{{PodSelector: &policy.Spec.PodSelector}}
	for _, rule := range policy.Spec.Ingress {
		peers = append(peers, rule.From...)
	}
	for _, rule := range policy.Spec.Egress {
		peers = append(peers, rule.To...)
	}
	for _, peer := range peers {
		if s.inAppsNamespace(peer, policy.Namespace, s.NamespaceLabels) && s.gains(peer.PodSelector) {
			return peer.PodSelector
		}
	}
	return nil
}

// inAppsNamespace reports whether a peer can be a pod of the app's namespace, which has these labels.
func (a App) inAppsNamespace(peer policyPeer, policyNamespace string, namespace labels.Set) bool {
	if peer.NamespaceSelector != nil {
		return matches(peer.NamespaceSelector, namespace)
	}
	return peer.PodSelector != nil && policyNamespace == a.Namespace
}

func asNetworkPolicy(stored *unstructured.Unstructured) (*networkingv1.NetworkPolicy, error) {
	var policy networkingv1.NetworkPolicy
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &policy); err != nil {
		return nil, fmt.Errorf("reading NetworkPolicy %s: %w", stored.GetName(), err)
	}
	return &policy, nil
}

// forPrimaryAsPeer returns the rules of a policy that name the target's pods as peers, with the primary's in their
// place. The result has no policyTypes if there is no such rule. namespace has the labels of the app's namespace.
func (a App) forPrimaryAsPeer(policy *networkingv1.NetworkPolicy, namespace labels.Set) networkingv1.NetworkPolicySpec {
	spec := networkingv1.NetworkPolicySpec{PodSelector: policy.Spec.PodSelector}
	inPlaceOfTarget := func(direction networkingv1.PolicyType, peers []policyPeer) []policyPeer {
		// Rules for a direction that the policy does not list have no effect. In a copy they would isolate its pods.
		if !slices.Contains(policy.Spec.PolicyTypes, direction) {
			return nil
		}
		return a.primaryAsPeer(peers, policy.Namespace, namespace)
	}
	for _, rule := range policy.Spec.Ingress {
		if rule.From = inPlaceOfTarget(networkingv1.PolicyTypeIngress, rule.From); len(rule.From) > 0 {
			spec.Ingress = append(spec.Ingress, rule)
		}
	}
	for _, rule := range policy.Spec.Egress {
		if rule.To = inPlaceOfTarget(networkingv1.PolicyTypeEgress, rule.To); len(rule.To) > 0 {
			rule.Ports = a.withStablePorts(rule.Ports)
			spec.Egress = append(spec.Egress, rule)
		}
	}

	if len(spec.Ingress) > 0 {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeIngress)
	}
	if len(spec.Egress) > 0 {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
	}
	return spec
}

// primaryAsPeer returns a peer for the primary's pods, if a rule's peers have the target's pods and not those. The peer
// has no namespaceSelector, so it allows no pod of another namespace.
func (a App) primaryAsPeer(
	peers []policyPeer,
	policyNamespace string,
	namespace labels.Set,
) []policyPeer {
	lost := false
	for _, peer := range peers {
		if !a.inAppsNamespace(peer, policyNamespace, namespace) {
			continue
		}
		if peer.PodSelector == nil || matches(peer.PodSelector, a.Primary) {
			return nil
		}
		lost = lost || a.loses(peer.PodSelector)
	}
	if !lost {
		return nil
	}
	return []policyPeer{{PodSelector: a.primarySelector()}}
}

// withStablePorts adds to a rule's ports those that a release moves away from, if the rule has one that it moves to.
// The primary listens on the old ones until the promotion, and for good if the release is rejected.
func (a App) withStablePorts(ports []networkingv1.NetworkPolicyPort) []networkingv1.NetworkPolicyPort {
	isNew := func(port networkingv1.NetworkPolicyPort) bool {
		return port.Port != nil && services.Declares(a.LatestTemplate, *port.Port) &&
			!services.Declares(a.StableTemplate, *port.Port)
	}
	if !slices.ContainsFunc(ports, isNew) {
		return ports
	}
	ports = slices.Clone(ports)
	for _, container := range a.StableTemplate.Spec.Containers {
		for _, declared := range container.Ports {
			number := intstr.FromInt32(declared.ContainerPort)
			renamed := declared.Name != "" && !services.Declares(a.LatestTemplate, intstr.FromString(declared.Name))
			if renamed || !services.Declares(a.LatestTemplate, number) {
				protocol := cmp.Or(declared.Protocol, corev1.ProtocolTCP)
				ports = append(ports, networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: &number})
			}
		}
	}
	return ports
}

package registration

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/injector/internal/admit"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/sidecarset"
)

// running is a CEL expression for a pod that is scheduled, has not finished, and is not being deleted yet.
const running = "!has(oldObject.metadata.deletionTimestamp) && oldObject.spec.?nodeName.orValue('') != '' && " +
	"!(oldObject.?status.?phase.orValue('') in ['Succeeded', 'Failed'])"

// deletions returns the webhooks that block a pod's deletion for a preDelete hook. They match only pods that have such
// a hook, and only the requests of built-in controllers.
//
// The first follows --pod-failure-policy. The second always fails open. It covers the exempt namespaces, whose pods the
// injector may need in order to run. It also covers the controller manager's shared user, which deletes pods for
// namespaces, lost nodes and garbage collection too.
func (w Webhooks) deletions(bundle []byte) []admissionv1.ValidatingWebhook {
	byWorkload := username + " in " + celList(admit.WorkloadControllers())
	exempt := "request.namespace in " + celList(sidecarset.ExemptNamespaces(w.Namespace))

	closed := w.deletionWebhook("deletions.refit.dev", bundle, fmt.Sprintf("%s && !(%s)", byWorkload, exempt))
	closed.FailurePolicy = &w.PodFailurePolicy
	open := w.deletionWebhook(
		"open.deletions.refit.dev",
		bundle,
		fmt.Sprintf("%s == '%s' || (%s && %s)", username, admit.ControllerManager, byWorkload, exempt),
	)
	return []admissionv1.ValidatingWebhook{closed, open}
}

func (w Webhooks) deletionWebhook(name string, bundle []byte, requester string) admissionv1.ValidatingWebhook {
	return admissionv1.ValidatingWebhook{
		Name:         name,
		ClientConfig: w.clientConfig(admit.DeletionsPath, bundle),
		Rules:        []admissionv1.RuleWithOperations{rule("", "v1", "pods", admissionv1.Delete)},
		ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: refit.PreDeleteLabel, Operator: metav1.LabelSelectorOpExists},
		}},
		MatchConditions: []admissionv1.MatchCondition{
			{Name: "by-its-controller", Expression: requester},
			{Name: "running", Expression: running},
		},

		FailurePolicy:           new(admissionv1.Ignore),
		MatchPolicy:             new(admissionv1.Equivalent),
		NamespaceSelector:       &metav1.LabelSelector{},
		SideEffects:             new(admissionv1.SideEffectClassNoneOnDryRun),
		TimeoutSeconds:          new(int32(openTimeoutSeconds)),
		AdmissionReviewVersions: []string{"v1"},
	}
}

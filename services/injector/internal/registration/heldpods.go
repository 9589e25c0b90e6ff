package registration

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/injector/internal/admit"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/sidecarset"
)

// These keep the expression that finds a guarded set within the API server's limit on its length.
const (
	maxWorkloadNames      = 256
	maxWorkloadNamespaces = 1024
)

// failsClosedFor reports whether a set's controller has to wait while no injector answers. A managed set is guarded before
// it is held: its controller acts on a new template at once, sooner than an entry could be registered.
func (w Webhooks) failsClosedFor(set client.Object) bool {
	mustNotWait := w.PodFailurePolicy == admissionv1.Ignore ||
		slices.Contains(sidecarset.ExemptNamespaces(w.Namespace), set.GetNamespace())
	return hold.Held(set) || (set.GetLabels()[refit.ManagedLabel] != "" && !mustNotWait)
}

// heldPods returns the entries for what the controllers of StatefulSets and DaemonSets do to their pods. They come
// before injection, so that SidecarSets see the stable revision's labels.
//
// The first is for every set, since a hold may begin on one that has no label yet, and so it fails open.
// The second takes over for the guarded sets, and fails closed.
func (w Webhooks) heldPods(bundle []byte, guarded []client.ObjectKey) []admissionv1.MutatingWebhook {
	open := w.heldPodWebhook("sets.refit.dev", bundle, admissionv1.Create, admissionv1.Delete)
	open.FailurePolicy, open.TimeoutSeconds = new(admissionv1.Ignore), new(int32(openTimeoutSeconds))
	if len(guarded) == 0 {
		return []admissionv1.MutatingWebhook{open}
	}
	// The pods in these namespaces may be what the injector needs in order to run, so their creation never waits for it.
	needed := "(request.operation == 'CREATE' && request.namespace in " + celList(
		sidecarset.ExemptNamespaces(w.Namespace),
	) + ")"
	failsClosed := "(" + ownerIsAmong(guarded) + " && !" + needed + ")"

	closed := w.heldPodWebhook("guarded.sets.refit.dev", bundle, admissionv1.Create, admissionv1.Delete)
	closed.MatchConditions = append(
		closed.MatchConditions,
		admissionv1.MatchCondition{Name: "guarded", Expression: failsClosed},
	)
	open.MatchConditions = append(
		open.MatchConditions,
		admissionv1.MatchCondition{Name: "not-guarded", Expression: "!" + failsClosed},
	)
	return []admissionv1.MutatingWebhook{open, closed}
}

// ownerIsAmong returns an expression for the pods of the sets. With too many sets it covers more pods, never fewer.
func ownerIsAmong(sets []client.ObjectKey) string {
	var names, namespaces []string
	for _, set := range sets {
		names, namespaces = append(names, set.String()), append(namespaces, set.Namespace)
	}
	slices.Sort(names)
	slices.Sort(namespaces)
	switch namespaces = slices.Compact(namespaces); {
	case len(names) <= maxWorkloadNames:
		return "(object == null ? oldObject : object).metadata.?ownerReferences.orValue([]).exists(o, " +
			"(request.namespace + '/' + o.name) in " + celList(names) + ")"
	case len(namespaces) <= maxWorkloadNamespaces:
		return "request.namespace in " + celList(namespaces)
	default:
		return "true"
	}
}

func (w Webhooks) heldPodWebhook(
	name string,
	bundle []byte,
	operations ...admissionv1.OperationType,
) admissionv1.MutatingWebhook {
	webhook := w.mutatingWebhook(name, admit.HeldPodsPath, bundle)
	webhook.Rules = []admissionv1.RuleWithOperations{rule("", "v1", "pods", operations...)}
	// This spares most other pods the cost of the condition.
	webhook.ObjectSelector = byLabel(appsv1.ControllerRevisionHashLabelKey, metav1.LabelSelectorOpExists)
	controllers := append(admit.WorkloadControllers(), admit.ControllerManager)
	webhook.MatchConditions = []admissionv1.MatchCondition{
		{Name: "by-its-controller", Expression: username + " in " + celList(controllers)},
	}
	return webhook
}

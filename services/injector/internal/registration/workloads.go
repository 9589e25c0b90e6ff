package registration

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/injector/internal/admit"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
	"refit.dev/shared/hold"
)

const replicaSetsWebhook = "replicasets.refit.dev"

func hasLabel(key string) string {
	return fmt.Sprintf("object.metadata.?labels[?'%s'].hasValue()", key)
}

func isHeld(object string) string {
	return fmt.Sprintf("%s.metadata.?annotations[?'%s'].hasValue()", object, refit.HoldAnnotation)
}

func workloadRules(suffix string, operations ...admissionv1.OperationType) (rules []admissionv1.RuleWithOperations) {
	for _, resource := range []string{"deployments", "statefulsets", "daemonsets"} {
		rules = append(rules, rule("apps", "v1", resource+suffix, operations...))
	}
	return rules
}

// workloads returns the entries that begin a hold and enforce it on a Deployment. They fail closed, since a template
// change that slipped past would start a rollout with no Gate. Labels confine that to workloads that asked for it.
func (w Webhooks) workloads(bundle []byte) []admissionv1.MutatingWebhook {
	specs := w.mutatingWebhook("workloads.refit.dev", admit.WorkloadsPath, bundle)
	specs.ObjectSelector = byLabel(refit.ManagedLabel, metav1.LabelSelectorOpExists)
	specs.Rules = workloadRules("", admissionv1.Create, admissionv1.Update)

	status := w.mutatingWebhook("status.workloads.refit.dev", admit.WorkloadsPath, bundle)
	status.ObjectSelector = byLabel(refit.ManagedLabel, metav1.LabelSelectorOpExists)
	status.Rules = workloadRules("/status", admissionv1.Update)
	// The first write after a hold has to replace the condition that admission wrote during it.
	hasOurCondition := "oldObject.?status.?conditions.orValue([]).exists(c, c.?reason.orValue('') in " +
		celList([]string{hold.HeldReason, hold.FailedReason}) + ")"
	status.MatchConditions = []admissionv1.MatchCondition{
		{Name: "held", Expression: isHeld("oldObject") + " || " + hasOurCondition},
	}

	// A DaemonSet's controller keeps a condition for ever, and its next write may come after the label has gone.
	disowned := w.mutatingWebhook("disowned.workloads.refit.dev", admit.WorkloadsPath, bundle)
	disowned.ObjectSelector = byLabel(refit.ManagedLabel, metav1.LabelSelectorOpDoesNotExist)
	disowned.Rules = []admissionv1.RuleWithOperations{rule("apps", "v1", "daemonsets/status", admissionv1.Update)}
	disowned.MatchConditions = []admissionv1.MatchCondition{{Name: "was-held", Expression: hasOurCondition}}
	disowned.FailurePolicy, disowned.TimeoutSeconds = new(admissionv1.Ignore), new(int32(openTimeoutSeconds))

	// A rollback has to remove the label whether or not an injector is running.
	serving := w.mutatingWebhook("serving.workloads.refit.dev", admit.WorkloadsPath, bundle)
	serving.ObjectSelector = byLabel(refit.ServingLabel, metav1.LabelSelectorOpExists)
	serving.Rules = []admissionv1.RuleWithOperations{
		rule("apps", "v1", "deployments", admissionv1.Update), rule("apps", "v1", "daemonsets", admissionv1.Update),
	}
	serving.MatchConditions = []admissionv1.MatchCondition{w.notByRefit()}

	return slices.Concat(
		[]admissionv1.MutatingWebhook{specs, status, disowned, serving},
		w.unmanagedWorkloads(bundle),
		w.replicaSets(bundle),
	)
}

// unmanagedWorkloads returns the entries for workloads that inplace-updater has not labelled yet, as when it is down.
// Where a label asks for a Gate they fail closed. The third finds the targets of InPlaceRollouts among all other
// workloads, so it fails open. So does the last, which only removes an annotation.
func (w Webhooks) unmanagedWorkloads(bundle []byte) []admissionv1.MutatingWebhook {
	asksForGate := []metav1.LabelSelectorRequirement{
		{Key: gatelabel.Label, Operator: metav1.LabelSelectorOpExists},
		{Key: gatelabel.Label, Operator: metav1.LabelSelectorOpNotIn, Values: []string{gatelabel.OptOut}},
	}
	labelled := w.unmanagedWebhook("labelled.workloads.refit.dev", bundle, admissionv1.Update)
	labelled.ObjectSelector.MatchExpressions = asksForGate

	inNamespace := w.unmanagedWebhook("namespaced.workloads.refit.dev", bundle, admissionv1.Update)
	inNamespace.NamespaceSelector.MatchExpressions = append(inNamespace.NamespaceSelector.MatchExpressions, asksForGate...)
	inNamespace.MatchConditions = append(inNamespace.MatchConditions,
		admissionv1.MatchCondition{Name: "no-label-of-its-own", Expression: "!" + hasLabel(gatelabel.Label)})

	others := w.unmanagedWebhook("unclaimed.workloads.refit.dev", bundle, admissionv1.Create, admissionv1.Update)
	others.FailurePolicy, others.TimeoutSeconds = new(admissionv1.Ignore), new(int32(openTimeoutSeconds))

	resumed := w.mutatingWebhook("resumed.workloads.refit.dev", admit.WorkloadsPath, bundle)
	resumed.Rules = []admissionv1.RuleWithOperations{rule("apps", "v1", "deployments", admissionv1.Update)}
	resumed.MatchConditions = []admissionv1.MatchCondition{
		{
			Name: "no-longer-paused-by-refit",
			Expression: fmt.Sprintf(
				"object.metadata.?annotations[?'%s'].hasValue() && !object.spec.?paused.orValue(false)",
				refit.PausedByRefitAnnotation,
			),
		},
	}
	resumed.FailurePolicy, resumed.TimeoutSeconds = new(admissionv1.Ignore), new(int32(openTimeoutSeconds))
	return []admissionv1.MutatingWebhook{labelled, inNamespace, others, resumed}
}

func (w Webhooks) unmanagedWebhook(
	name string,
	bundle []byte,
	operations ...admissionv1.OperationType,
) admissionv1.MutatingWebhook {
	webhook := w.mutatingWebhook(name, admit.WorkloadsPath, bundle)
	webhook.Rules = workloadRules("", operations...)
	// Refit must be able to repair itself while no injector runs.
	webhook.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{
		Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{w.Namespace},
	}}
	// An entry that has held the workload has also labelled it, so no later one answers for the same write.
	claimed := hasLabel(refit.ManagedLabel) + " || " + hasLabel(refit.ServingLabel)
	webhook.MatchConditions = []admissionv1.MatchCondition{
		w.notByRefit(),
		{Name: "unclaimed", Expression: "!(" + claimed + ")"},
		{Name: "new-template", Expression: "oldObject == null || oldObject.spec.template != object.spec.template"},
	}
	return webhook
}

func (w Webhooks) replicaSets(bundle []byte) []admissionv1.MutatingWebhook {
	byOthers := admissionv1.MatchCondition{
		Name:       "not-by-refit",
		Expression: "!(" + username + " in " + celList(admit.ReplicaSetWriters(w.Namespace)) + ")",
	}

	// The injector labels a Deployment's ReplicaSets when its hold begins.
	sizes := w.mutatingWebhook(replicaSetsWebhook, admit.ReplicaSetsPath, bundle)
	sizes.ObjectSelector = byLabel(refit.HeldLabel, metav1.LabelSelectorOpExists)
	sizes.Rules = []admissionv1.RuleWithOperations{rule("apps", "v1", "replicasets", admissionv1.Update)}
	sizes.MatchConditions = []admissionv1.MatchCondition{byOthers, {
		// The garbage collector must be able to orphan a ReplicaSet while no injector runs.
		Name: "resized", Expression: "object.spec.?replicas != oldObject.spec.?replicas || !" + hasLabel(refit.HeldLabel),
	}}

	// A Deployment's controller copies its annotations, and so its hold, to the ReplicaSet that has its template.
	created := w.mutatingWebhook("new."+replicaSetsWebhook, admit.ReplicaSetsPath, bundle)
	created.Rules = []admissionv1.RuleWithOperations{rule("apps", "v1", "replicasets", admissionv1.Create)}
	created.MatchConditions = []admissionv1.MatchCondition{byOthers, {Name: "held", Expression: isHeld("object")}}

	status := w.mutatingWebhook("status."+replicaSetsWebhook, admit.ReplicaSetsPath, bundle)
	status.ObjectSelector = byLabel(refit.HeldLabel, metav1.LabelSelectorOpExists)
	status.Rules = []admissionv1.RuleWithOperations{rule("apps", "v1", "replicasets/status", admissionv1.Update)}
	status.MatchConditions = []admissionv1.MatchCondition{{Name: "held", Expression: isHeld("object")}}
	status.FailurePolicy, status.TimeoutSeconds = new(admissionv1.Ignore), new(int32(openTimeoutSeconds))
	return []admissionv1.MutatingWebhook{sizes, created, status}
}

// HoldsEnforced returns a check of whether the entries that enforce a hold are registered. During an upgrade, a new
// replica of the injector answers requests while the leader, which writes the entries, is still an old one.
func HoldsEnforced(cache client.Reader) func(context.Context) bool {
	return func(ctx context.Context) bool {
		var configuration admissionv1.MutatingWebhookConfiguration
		err := cache.Get(ctx, client.ObjectKey{Name: Name}, &configuration, client.UnsafeDisableDeepCopy)
		return err == nil && slices.ContainsFunc(configuration.Webhooks, func(webhook admissionv1.MutatingWebhook) bool {
			return webhook.Name == replicaSetsWebhook
		})
	}
}

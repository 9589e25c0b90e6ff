package registration

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/injector/internal/admit"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
	"refit.dev/shared/router/providers"
)

// managersTimeoutSeconds is short, because the write that waits may be the one that takes traffic off a canary.
const managersTimeoutSeconds = 2

// hadLabel is hasLabel for the object as it was before the request.
func hadLabel(key string) string {
	return fmt.Sprintf("(oldObject != null && oldObject.metadata.?labels[?'%s'].hasValue())", key)
}

// canaries returns the webhooks for the user's objects that a Canary changes. Package canarypolicy says what they do.
// None that fails closed matches Refit's own writes, since a rollback has to work while the injector is down.
func (w Webhooks) canaries(bundle []byte) []admissionv1.MutatingWebhook {
	if !w.Scope.Flagger {
		return nil
	}
	return append(w.canaryTargets(bundle), w.canaryServices(bundle), w.fieldManagers(bundle))
}

func (w Webhooks) canaryTargets(bundle []byte) []admissionv1.MutatingWebhook {
	rules := func(suffix string, operations ...admissionv1.OperationType) []admissionv1.RuleWithOperations {
		return []admissionv1.RuleWithOperations{
			rule("apps", "v1", "deployments"+suffix, operations...),
			rule("apps", "v1", "daemonsets"+suffix, operations...),
		}
	}
	// The webhooks for those labels call the same handler, which must see each write once.
	unmanaged := admissionv1.MatchCondition{Name: "unmanaged", Expression: "!" + hadLabel(refit.ManagedLabel)}
	idle := admissionv1.MatchCondition{Name: "without-traffic", Expression: "!" + hadLabel(refit.ServingLabel)}

	serving := w.mutatingWebhook("serving.workloads.refit.dev", admit.WorkloadsPath, bundle)
	serving.ObjectSelector = byLabel(refit.ServingLabel, metav1.LabelSelectorOpExists)
	serving.Rules = rules("", admissionv1.Update)
	serving.MatchConditions = []admissionv1.MatchCondition{w.notByRefit(), unmanaged}

	specs := w.mutatingWebhook("targets.canaries.refit.dev", admit.WorkloadsPath, bundle)
	specs.ObjectSelector = byLabel(refit.CanaryLabel, metav1.LabelSelectorOpExists)
	specs.Rules = rules("", admissionv1.Create, admissionv1.Update)
	specs.MatchConditions = []admissionv1.MatchCondition{w.notByRefit(), unmanaged, idle, notBeingDeleted()}

	status := w.mutatingWebhook("status.canaries.refit.dev", admit.CanaryStatusPath, bundle)
	status.ObjectSelector = byLabel(refit.CanaryLabel, metav1.LabelSelectorOpExists)
	status.Rules = rules("/status", admissionv1.Update)
	notOut := fmt.Sprintf("oldObject.metadata.?annotations[?'%s'].hasValue()", canarytarget.ReleaseAnnotation)
	lags := hadCondition(canarytarget.AwaitingReason)
	status.MatchConditions = []admissionv1.MatchCondition{{Name: "release-not-out", Expression: notOut + " || " + lags}}

	// The DaemonSet controller never removes a condition that it does not know.
	former := w.mutatingWebhook("former.canaries.refit.dev", admit.CanaryStatusPath, bundle)
	former.ObjectSelector = byLabel(refit.CanaryLabel, metav1.LabelSelectorOpDoesNotExist)
	former.Rules = []admissionv1.RuleWithOperations{rule("apps", "v1", "daemonsets/status", admissionv1.Update)}
	former.MatchConditions = []admissionv1.MatchCondition{{Name: "was-a-target", Expression: lags}}
	failOpen(&former)

	// A Scale has no labels to select by, so this sees every Deployment that is scaled up from zero.
	scales := w.mutatingWebhook("scales.canaries.refit.dev", admit.CanaryScalesPath, bundle)
	scales.Rules = []admissionv1.RuleWithOperations{rule("apps", "v1", "deployments/scale", admissionv1.Update)}
	scales.MatchConditions = []admissionv1.MatchCondition{{
		Name:       "from-zero",
		Expression: "oldObject.?spec.?replicas.orValue(0) == 0 && object.?spec.?replicas.orValue(0) > 0",
	}}
	failOpen(&scales)

	rejected := w.mutatingWebhook("rejected.canaries.refit.dev", admit.ReplicaSetsPath, bundle)
	rejected.ObjectSelector = byLabel(canarytarget.RejectedLabel, metav1.LabelSelectorOpExists)
	rejected.Rules = []admissionv1.RuleWithOperations{rule("apps", "v1", "replicasets/status", admissionv1.Update)}
	failOpen(&rejected)

	return []admissionv1.MutatingWebhook{serving, specs, status, former, scales, rejected}
}

// canaryServices fails closed, since a write that got past it would leave the Service with no endpoints. It matches
// only the writes that could, so a load balancer's controller does not depend on the injector.
func (w Webhooks) canaryServices(bundle []byte) admissionv1.MutatingWebhook {
	services := w.mutatingWebhook("services.canaries.refit.dev", admit.CanaryServicesPath, bundle)
	services.ObjectSelector = byLabel(refit.CanaryLabel, metav1.LabelSelectorOpExists)
	services.Rules = []admissionv1.RuleWithOperations{rule("", "v1", "services", admissionv1.Update)}
	changes := "object.spec.?selector != oldObject.spec.?selector || object.spec.?ports != oldObject.spec.?ports || !" +
		hasLabel(refit.CanaryLabel)
	services.MatchConditions = []admissionv1.MatchCondition{w.notByRefit(), {Name: "rerouted", Expression: changes}}
	return services
}

// fieldManagers sees canary-analyzer's updates of the objects that no Canary owns.
func (w Webhooks) fieldManagers(bundle []byte) admissionv1.MutatingWebhook {
	managers := w.mutatingWebhook("managers.canaries.refit.dev", admit.FieldManagersPath, bundle)
	managers.Rules = []admissionv1.RuleWithOperations{
		rule("", "v1", "services", admissionv1.Update),
		rule("apps", "v1", "deployments", admissionv1.Update),
		rule("apps", "v1", "daemonsets", admissionv1.Update),
		rule("keda.sh", "*", "scaledobjects", admissionv1.Update),
	}
	for _, route := range providers.Resources() {
		managers.Rules = append(managers.Rules, rule(route.Group, "*", route.Resource, admissionv1.Update))
	}
	managers.MatchConditions = []admissionv1.MatchCondition{
		{Name: "by-the-analyzer", Expression: username + " == '" + admit.Analyzer(w.Namespace) + "'"},
		{Name: "the-users", Expression: "!object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'Canary')"},
	}
	failOpen(&managers)
	managers.TimeoutSeconds = new(int32(managersTimeoutSeconds))
	return managers
}

// notBeingDeleted lets the garbage collector remove its finalizers while the injector is down.
func notBeingDeleted() admissionv1.MatchCondition {
	return admissionv1.MatchCondition{Name: "not-being-deleted", Expression: "!has(object.metadata.deletionTimestamp)"}
}

package admit

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
)

// +kubebuilder:rbac:groups=refit.dev,resources=gates,verbs=get

// gateWarnings warns if a rollout will not be judged as its author expects. gate is the Gate that it names, or nil. A
// missing Gate is only a warning, since the Gate may come later in the same apply.
func (h validation) gateWarnings(ctx context.Context, rollout metav1.Object, gate *refit.GateReference) []string {
	if gate == nil {
		if name := rollout.GetLabels()[gatelabel.Label]; name != "" && name != gatelabel.OptOut {
			return []string{"this has no Gate: the label " + gatelabel.Label + " works only on a namespace or a workload"}
		}
		return nil
	}
	key := client.ObjectKey{Namespace: cmp.Or(gate.Namespace, rollout.GetNamespace()), Name: gate.Name}
	// Do not look in any other namespace, or the warning would tell a tenant which Gates another tenant has.
	if key.Namespace != rollout.GetNamespace() && key.Namespace != h.sets.Namespace {
		return nil
	}
	// Errors other than NotFound are ignored, since a warning is not worth failing the write for.
	var found refit.Gate
	if err := h.sets.Live.Get(ctx, key, &found); apierrors.IsNotFound(err) {
		return []string{h.missingGateWarning(ctx, key)}
	}
	if _, isCanary := rollout.(*flagger.Canary); isCanary && len(approversOf(&found)) > 1 {
		const format = "a Canary is approved once, so that takes one user who may approve every step of Gate %s"
		return []string{fmt.Sprintf(format, key)}
	}
	return nil
}

// missingGateWarning points to a Gate of the same name in Refit's namespace, since a reference that leaves out the
// namespace is the usual cause.
func (h validation) missingGateWarning(ctx context.Context, missing client.ObjectKey) string {
	warning := fmt.Sprintf("Gate %s does not exist; changes will wait until it does", missing)
	shared := client.ObjectKey{Namespace: h.sets.Namespace, Name: missing.Name}
	if shared != missing && h.sets.Live.Get(ctx, shared, &refit.Gate{}) == nil {
		warning += fmt.Sprintf(". If you mean Gate %s, name its namespace too", shared)
	}
	return warning
}

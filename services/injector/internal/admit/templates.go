package admit

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// +kubebuilder:rbac:groups=flagger.app,resources=metrictemplates,verbs=get

// templateReadTimeout bounds all the reads for one request. The webhook fails closed, so slow reads for a warning must
// not use up its timeout.
const templateReadTimeout = 3 * time.Second

func (h validation) canaryTemplateWarnings(ctx context.Context, canary *flagger.Canary) []string {
	var refs []*refit.Reference
	for _, metric := range canary.Spec.Analysis.Metrics {
		refs = append(refs, metric.TemplateRef)
	}
	return h.templateWarnings(ctx, canary.Namespace, "spec.analysis.metrics", refs)
}

func (h validation) gateTemplateWarnings(ctx context.Context, gate *refit.Gate) []string {
	var refs []*refit.Reference
	for _, check := range gate.Spec.Checks {
		refs = append(refs, check.TemplateRef)
	}
	return h.templateWarnings(ctx, gate.Namespace, "spec.checks", refs)
}

// templateWarnings warns of each MetricTemplate whose provider Refit lacks. refs has the templateRef, or nil, of each
// item in the list at path.
func (h validation) templateWarnings(
	ctx context.Context,
	namespace, path string,
	refs []*refit.Reference,
) (warnings []string) {
	ctx, cancel := context.WithTimeout(ctx, templateReadTimeout)
	defer cancel()
	for i, ref := range refs {
		if ref == nil || !h.scope.Flagger {
			continue
		}
		key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, namespace), Name: ref.Name}
		// Do not look in any other namespace, or the warning would tell a tenant of another tenant's MetricTemplates.
		if key.Namespace != namespace && key.Namespace != h.sets.Namespace {
			continue
		}
		// One that cannot be read may come later in the same apply, and then gets its own warning.
		var template flagger.MetricTemplate
		if h.sets.Live.Get(ctx, key, &template) != nil {
			continue
		}
		if err := template.Spec.Provider.CheckSupported(); err != nil {
			const format = "%s[%d].templateRef: MetricTemplate %s %v; no run can start"
			warnings = append(warnings, fmt.Sprintf(format, path, i, key, err))
		}
	}
	return warnings
}

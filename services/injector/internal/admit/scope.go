package admit

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/services/injector/internal/sidecarvalidation"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/service"
	"refit.dev/shared/sidecarset"
)

// validateScope applies to a Refit that is confined to some namespaces. It refuses a SidecarSet that names another
// namespace, since the SidecarSet would seem to cover pods that Refit never sees. The chart's admission policy does the
// same for the namespaced kinds.
func validateScope(
	found sidecarvalidation.Result,
	scope service.Scope,
	old, set *kruise.SidecarSet,
) sidecarvalidation.Result {
	if !scope.Confined() {
		return found
	}
	served := strings.Join(scope.Namespaces, ", ")
	named := sidecarset.NamedNamespaces(&set.Spec)
	if named == nil {
		found.Warnings = append(
			found.Warnings,
			"this SidecarSet applies only in the namespaces that Refit is confined to: "+served,
		)
	}
	path := field.NewPath("spec", "namespaceSelector")
	if set.Spec.Namespace != "" {
		path = field.NewPath("spec", "namespace")
	}
	for _, name := range named {
		if scope.Serves(name) {
			continue
		}
		message := fmt.Sprintf("Refit does not serve namespace %s; it is confined to %s", name, served)
		// A SidecarSet that already named the namespace only gets a warning, so that it can still be edited.
		if old != nil && slices.Contains(sidecarset.NamedNamespaces(&old.Spec), name) {
			found.Warnings = append(found.Warnings, message)
		} else {
			found.Errors = append(found.Errors, field.Forbidden(path, message))
		}
	}
	return found
}

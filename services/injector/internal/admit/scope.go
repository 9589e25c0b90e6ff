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

// validateScope keeps a set from seeming to cover pods that a confined Refit never sees. The chart's
// admission policy does the same for the kinds that have a namespace.
func validateScope(
	found sidecarvalidation.Result,
	scope service.Scope,
	old, set *kruise.SidecarSet,
) sidecarvalidation.Result {
	if !scope.Confined() {
		return found
	}
	served, named := strings.Join(scope.Namespaces, ", "), sidecarset.NamedNamespaces(&set.Spec)
	if named == nil {
		found.Warnings = append(found.Warnings, "this set applies only in the namespaces that Refit is confined to: "+served)
	}
	path := field.NewPath("spec", "namespaceSelector")
	if set.Spec.Namespace != "" {
		path = field.NewPath("spec", "namespace")
	}
	for _, name := range named {
		switch message := fmt.Sprintf("Refit does not serve namespace %s; it is confined to %s", name, served); {
		case scope.Serves(name):
		// A set that is older than the confinement must stay open to edits.
		case old != nil && slices.Contains(sidecarset.NamedNamespaces(&old.Spec), name):
			found.Warnings = append(found.Warnings, message)
		default:
			found.Errors = append(found.Errors, field.Forbidden(path, message))
		}
	}
	return found
}

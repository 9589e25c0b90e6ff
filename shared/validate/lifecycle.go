package validate

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func lifecycle(path *field.Path, hooks *refit.Lifecycle) field.ErrorList {
	if hooks == nil {
		return nil
	}
	var errs field.ErrorList
	if hooks.PreNormal != nil && hooks.PreNormal.MarkPodNotReady {
		errs = append(errs, field.Forbidden(
			path.Child("preNormal", "markPodNotReady"),
			"applies only to inPlaceUpdate and preDelete; "+
				"to keep a new pod out of its Services, give it a readiness gate of your own",
		))
	}
	return concat(errs,
		lifecycleHook(path.Child("preNormal"), hooks.PreNormal),
		lifecycleHook(path.Child("inPlaceUpdate"), hooks.InPlaceUpdate),
		lifecycleHook(path.Child("preDelete"), hooks.PreDelete))
}

// lifecycleHook validates the labels and finalizers by which a lifecycle hook blocks a pod. The user's controller
// removes them to let the pod go on, so they must not be labels that Refit or Kubernetes writes.
func lifecycleHook(path *field.Path, hook *refit.LifecycleHook) (errs field.ErrorList) {
	if hook == nil {
		return nil
	}
	if len(hook.LabelsHandler)+len(hook.FinalizersHandler) == 0 {
		return field.ErrorList{field.Required(path, "a hook needs a mark: list one in labelsHandler or finalizersHandler")}
	}
	for _, key := range slices.Sorted(maps.Keys(hook.LabelsHandler)) {
		at, value := path.Child("labelsHandler").Key(key), hook.LabelsHandler[key]
		switch {
		case len(validation.IsQualifiedName(key)) > 0:
			errs = append(errs, field.Invalid(at, key, "must be the key of a label, such as example.com/in-service"))
		case len(validation.IsValidLabelValue(value)) > 0:
			errs = append(errs, field.Invalid(at, value, "must be the value of a label"))
		case ownedByController(key):
			errs = append(
				errs,
				field.Forbidden(at, "this label is written by Refit or the workload's controller; use one of your own"),
			)
		}
	}
	for i, name := range hook.FinalizersHandler {
		at := path.Child("finalizersHandler").Index(i)
		switch {
		case len(validation.IsQualifiedName(name)) > 0 || !strings.Contains(name, "/"):
			errs = append(
				errs,
				field.Invalid(at, name, "must be the name of a finalizer, with a domain, such as example.com/balancer"),
			)
		case slices.Index(hook.FinalizersHandler, name) < i:
			errs = append(errs, field.Duplicate(at, name))
		}
	}
	return errs
}

func ownedByController(label string) bool {
	return strings.HasPrefix(label, "refit.dev/") || strings.HasPrefix(label, "lifecycle.apps.kruise.io/") ||
		slices.Contains([]string{"pod-template-hash", "pod-template-generation", "controller-revision-hash"}, label)
}

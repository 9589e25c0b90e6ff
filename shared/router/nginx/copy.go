package nginx

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/router"
	"refit.dev/shared/router/document"
)

// copyNames returns Flagger's name for the copy, which goes to the first Canary of an Ingress, and the name for a later
// one.
func copyNames(canary *flagger.Canary) (first, later string) {
	ingress := canary.Spec.IngressRef.Name
	return ingress + "-canary", ingress + "-" + canary.Name + "-canary"
}

// findCopy returns the name of a Canary's copy, and the Ingress of that name if there is one.
func (r Router) findCopy(ctx context.Context, canary *flagger.Canary) (string, *unstructured.Unstructured, error) {
	firstName, laterName := copyNames(canary)
	first, firstErr := r.store.Read(ctx, canary, firstName)
	later, laterErr := r.store.Read(ctx, canary, laterName)
	if err := cmp.Or(firstErr, laterErr); err != nil {
		return "", nil, err
	}
	hasLater := later != nil && isCopyFor(canary, later)
	firstIsTaken := first != nil && first.GetAnnotations()[r.canaryKey] != "" && !isCopyFor(canary, first)
	if hasLater || firstIsTaken {
		return laterName, later, nil
	}
	return firstName, first, nil
}

// isCopyFor also recognises a copy that has no owner, such as one that an earlier Canary of the app left behind.
func isCopyFor(canary *flagger.Canary, ingress *unstructured.Unstructured) bool {
	leadsToCanary := func(service document.Node) bool { return service["name"] == canary.CanaryService() }
	services := servicesOf(document.Get[document.Node](ingress.Object, "spec"))
	return metav1.IsControlledBy(ingress, canary) || slices.ContainsFunc(services, leadsToCanary)
}

// render returns the copy that an original should have.
func (r Router) render(
	canary *flagger.Canary,
	original *unstructured.Unstructured,
	split router.Split,
) (document.Node, error) {
	if original == nil {
		return nil, conditions.StalledError{
			Reason:  "IngressNotFound",
			Message: fmt.Sprintf("Ingress %s/%s does not exist", canary.Namespace, canary.Spec.IngressRef.Name),
		}
	}
	spec := onlyFor(canary.ServiceName(), document.Get[document.Node](original.Object, "spec"))
	services := servicesOf(spec)
	if len(services) == 0 {
		return nil, document.Conflict(original, "has no backend for Service "+canary.ServiceName()+" that can be split")
	}
	for _, service := range services {
		service["name"] = canary.CanaryService()
	}

	metadata := flagger.Metadata{Labels: original.GetLabels(), Annotations: map[string]string{r.canaryKey: "true"}}
	for name, value := range original.GetAnnotations() {
		if !strings.HasPrefix(name, r.canaryKey) && name != corev1.LastAppliedConfigAnnotation {
			metadata.Annotations[name] = value
		}
	}
	bySuffix, err := annotationsFor(canary, split)
	for suffix, value := range bySuffix {
		metadata.Annotations[r.canaryKey+suffix] = value
	}
	return document.Content(&metadata, spec), err
}

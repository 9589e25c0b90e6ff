package nginx

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/router"
	"refit.dev/shared/router/document"
)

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
	spec := document.Clone(document.Get[document.Node](original.Object, "spec"))
	services := []document.Node{document.Get[document.Node](spec, "defaultBackend.service")}
	for _, rule := range document.List(spec, "rules") {
		for _, path := range document.List(rule, "http.paths") {
			services = append(services, document.Get[document.Node](path, "backend.service"))
		}
	}
	found := false
	for _, service := range services {
		if service["name"] == canary.ServiceName() {
			service["name"] = canary.CanaryService()
			found = true
		}
	}
	if !found {
		return nil, document.Conflict(original, "has no backend for Service "+canary.ServiceName())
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

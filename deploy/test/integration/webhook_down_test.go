package integration

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/deploy/test/scenarios/observe"
)

// guard has server validate the updates of a resource in the app's namespace.
func (a *app) guard(
	name string,
	server *httptest.Server,
	resource string,
	selector *metav1.LabelSelector,
) *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: a.name},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: name, SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: a.name}},
			ObjectSelector:    selector,
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{resource}},
			}},
		}},
	}
}

// webhookDown puts two of three pods behind a webhook that fails closed, so that the API server answers with a 500.
func webhookDown(a *app) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	a.t.Cleanup(server.Close)
	a.startFleet(3)
	pods := a.history().Now
	for _, pod := range pods[:2] {
		_, err := a.kubectl("label", "pod", pod.Name, "guarded=true")
		a.must(err)
	}
	a.create(
		a.guard("down.example.com", server, "pods", &metav1.LabelSelector{MatchLabels: map[string]string{"guarded": "true"}}),
	)
	eventually(a.t, func(context.Context) error {
		_, err := a.kubectl("set", "image", "pod/"+pods[0].Name, shop+"=other", "--dry-run=server")
		return refused(err, "failed calling webhook")
	})

	a.setSidecarImage("2")
	a.until(func(h observe.History) error { return h.Reached(proxy, "2", 1) })
	a.awaitBlocked(2, `failed calling webhook "down.example.com"`)
}

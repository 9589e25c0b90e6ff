package integration

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	reviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/bus"
	"refit.dev/shared/launchorder"
)

// patchPodsAfterRefit registers a webhook for the app's pods. The API server calls webhooks in the order
// of their configurations' names, and the app's comes after Refit's.
func (a *app) patchPodsAfterRefit(patch string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var review reviewv1.AdmissionReview
		if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &reviewv1.AdmissionResponse{
			UID:       review.Request.UID,
			Allowed:   true,
			Patch:     []byte(patch),
			PatchType: new(reviewv1.PatchTypeJSONPatch),
		}
		// The API server reports an answer that it could not read.
		_ = json.NewEncoder(w).Encode(review)
	}))
	a.t.Cleanup(server.Close)
	a.create(
		&admissionv1.MutatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: a.name},
			Webhooks: []admissionv1.MutatingWebhook{
				{
					Name:                    "later.example.com",
					SideEffects:             new(admissionv1.SideEffectClassNone),
					AdmissionReviewVersions: []string{"v1"},
					ClientConfig: admissionv1.WebhookClientConfig{
						URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
					},
					NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: a.name}},
					Rules: []admissionv1.RuleWithOperations{{
						Operations: []admissionv1.OperationType{admissionv1.Create},
						Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
					}},
				},
			},
		},
	)
}

func injectsAfterAnotherWebhook(a *app) {
	a.installSet()
	a.create(a.sidecarSet(func(set *kruise.SidecarSet) {
		set.Name, set.Spec.Selector.MatchLabels = a.name+"-late", map[string]string{"late": "true"}
		set.Spec.Containers[0].Name, set.Spec.Containers[0].PodInjectPolicy = "late", kruise.AfterAppContainer
	}))
	a.patchPodsAfterRefit(`[
		{"op": "add", "path": "/metadata/labels/late", "value": "true"},
		{"op": "add", "path": "/spec/containers/0/securityContext", "value": {"runAsUser": 1337}},
		{"op": "add", "path": "/spec/containers/0", "value": {"name": "foreign", "image": "x:1"}}]`)
	pod := a.pod("probe")
	pod.Annotations = map[string]string{launchorder.Annotation: launchorder.Ordered}
	pod = a.admittedAs(pod, admittedWith("[foreign proxy shop late]"))

	a.must(equal("the sidecar's user", *pod.Spec.Containers[1].SecurityContext.RunAsUser, 1337))
	for i := range pod.Spec.Containers {
		wait, _ := launchorder.WaitOf(&pod.Spec.Containers[i])
		a.must(
			equal("the wait of "+pod.Spec.Containers[i].Name, wait, launchorder.Wait{
				Barrier:  launchorder.BarrierOf(pod),
				Priority: -i,
			}),
		)
	}
}

// injectsInOneCall needs a stack that creates no other pod meanwhile.
func injectsInOneCall(a *app) {
	a.installSet()
	a.awaitGuardsFor("lacks proxy", a.name)
	calls := func() (count int) {
		const series = `refit_admission_duration_seconds_count{outcome="allowed",webhook="pods"} `
		_, rest, _ := strings.Cut(a.metrics(a.t.Context(), bus.Injector), series)
		_, err := fmt.Sscan(rest, &count)
		a.must(err)
		return count
	}
	before, pod := calls(), a.pod("probe")
	a.must(a.Create(a.t.Context(), pod, client.DryRunAll))
	mounts := func(i int) string { return fmt.Sprint(pod.Spec.Containers[i].VolumeMounts) }
	a.must(
		equal("the calls", calls()-before, 1),
		says(mounts(0), "kube-api-access-"),
		equal("the sidecar's token", mounts(0), mounts(1)),
	)

	// A token that the author gives to one container stays there.
	a.create(&corev1.ServiceAccount{ObjectMeta: a.meta("manual"), AutomountServiceAccountToken: new(false)})
	manual := a.pod("manual")
	manual.Spec.ServiceAccountName = "manual"
	manual.Spec.Volumes = pod.Spec.Volumes
	manual.Spec.Containers[0].VolumeMounts = pod.Spec.Containers[1].VolumeMounts
	pod = a.admittedAs(manual, admittedWith("[proxy shop]"))
	a.must(equal("the sidecar's mounts", mounts(0), "[]"))
}

package admit

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// maxReviewBytes is the limit on a request's size that controller-runtime applies to the other webhooks.
const maxReviewBytes = 7 << 20

// podRequest is the part of an AdmissionRequest that the admission of a new pod needs.
type podRequest struct {
	UID       types.UID `json:"uid"`
	Namespace string    `json:"namespace"`
	DryRun    bool      `json:"dryRun"`
	UserInfo  struct {
		Username string   `json:"username"`
		Groups   []string `json:"groups"`
	} `json:"userInfo"`
	Pod corev1.Pod `json:"object"`
}

// podWebhook serves AdmissionReviews of new pods. It is used in place of controller-runtime's admission.Webhook for two
// reasons. Every new pod in the cluster waits for it, and it parses the pod once where admission.Webhook and its
// decoder would parse it three times. And it can fail the call with HTTP 503, where admission.Webhook always answers
// with 200.
type podWebhook func(context.Context, *podRequest) admission.Response

func (answer podWebhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review struct {
		Request podRequest `json:"request"`
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxReviewBytes))
	if err == nil {
		err = json.Unmarshal(body, &review)
	}
	if err != nil {
		http.Error(w, "reading the review: "+err.Error(), http.StatusBadRequest)
		return
	}
	request := &review.Request
	request.Pod.Namespace = request.Namespace
	response := answer(r.Context(), request)
	err = response.Complete(admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{UID: request.UID}})
	if err == nil {
		body, err = json.Marshal(admissionv1.AdmissionReview{
			TypeMeta: metav1.TypeMeta{
				APIVersion: admissionv1.SchemeGroupVersion.String(),
				Kind:       "AdmissionReview",
			},
			Response: &response.AdmissionResponse,
		})
	}
	switch {
	case err != nil:
		http.Error(w, "writing the answer: "+err.Error(), http.StatusInternalServerError)
	// Unlike a denial, a failed call leaves the pod to the webhook's failurePolicy.
	case response.Result.Code == http.StatusServiceUnavailable:
		http.Error(w, response.Result.Message, http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/json")
		// If the write fails, the API server reports the failed call.
		_, _ = w.Write(body)
	}
}

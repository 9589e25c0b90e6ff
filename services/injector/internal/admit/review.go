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

// maxReviewBytes is controller-runtime's limit, which the other webhooks have.
const maxReviewBytes = 7 << 20

// podRequest is what admission needs of a review of a new pod.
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

// podWebhook serves reviews of new pods. Every pod in the cluster waits for one, so it is decoded once,
// where controller-runtime's webhook would go over it three times.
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
	// Unlike a denial, this leaves the pod to the failure policy.
	case response.Result.Code == http.StatusServiceUnavailable:
		http.Error(w, response.Result.Message, http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/json")
		// The API server reports an answer that it did not get.
		_, _ = w.Write(body)
	}
}

package consistency

import (
	"errors"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// NotStored reports whether err proves that a write was not stored. After a timeout, a broken connection or most
// internal errors, it may have been.
func NotStored(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	// The eviction API refuses a pod with several PodDisruptionBudgets as an internal error, with no reason or cause to
	// tell it by.
	// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/registry/core/pod/storage/eviction.go
	severalBudgets := strings.Contains(status.Status().Message, "more than one PodDisruptionBudget")
	return status.Status().Code < http.StatusInternalServerError || severalBudgets || StoppedByWebhook(err)
}

// StoppedByWebhook reports whether an admission webhook denied a write, or could not be called. It goes by the API
// server's wording, since the code says nothing: a webhook that is down gives a 500, as does a write that may have
// been stored, and one that denies picks its own.
func StoppedByWebhook(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	message := status.Status().Message
	return strings.Contains(message, `failed calling webhook "`) || strings.HasPrefix(message, `admission webhook "`)
}

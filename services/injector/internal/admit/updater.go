package admit

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/bus"
)

// +kubebuilder:rbac:groups="",namespace=refit-system,resources=serviceaccounts,resourceNames=refit-inplace-updater,verbs=list;watch

// UpdaterAccount names inplace-updater's ServiceAccount.
const UpdaterAccount = "refit-" + string(bus.InPlaceUpdater)

// UpdaterInstalled reports whether inplace-updater is installed, and so whether anything would open a pod's readiness
// gates. It looks for the ServiceAccount and not for a running pod, because a pod that is created while inplace-updater
// restarts still needs its readiness gates.
func UpdaterInstalled(ctx context.Context, cache client.Reader, namespace string) (bool, error) {
	err := cache.Get(
		ctx,
		client.ObjectKey{Namespace: namespace, Name: UpdaterAccount},
		&corev1.ServiceAccount{},
		client.UnsafeDisableDeepCopy,
	)
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("looking for inplace-updater's ServiceAccount: %w", err)
	}
	return err == nil, nil
}

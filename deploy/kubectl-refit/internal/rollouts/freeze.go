package rollouts

import (
	"context"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Freeze stops every rollout for a reason, or with none lets them go on.
func (c Cluster) Freeze(ctx context.Context, reason string) error {
	// On any other namespace the annotation would stop nothing, and nobody would know.
	err := c.Get(ctx, client.ObjectKey{Namespace: c.RefitNamespace, Name: "refit-injector"}, &coordinationv1.Lease{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("namespace %s is not Refit's: pass --refit-namespace", c.RefitNamespace)
	} else if err != nil {
		return err
	}
	return c.Give(
		ctx,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.RefitNamespace}},
		Order{refit.FrozenAnnotation, reason},
	)
}

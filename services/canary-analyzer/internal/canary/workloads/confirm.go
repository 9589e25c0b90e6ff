package workloads

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/consistency"
)

// Confirm finds the writes that Writes does not hold: the last leader's, and one that got no answer. A stage that
// ended without them could leave the target running after its run, or send traffic to pods that are being replaced.
func (w *workloads) Confirm(ctx context.Context, live client.Reader) error {
	ref := w.Canary.Spec.TargetRef
	for name, cached := range map[string]client.Object{ref.Name: w.target.Object, ref.Name + flagger.PrimarySuffix: w.made.Object} {
		var stored metav1.PartialObjectMetadata
		stored.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(ref.Kind))
		err := live.Get(ctx, client.ObjectKey{Namespace: w.Canary.Namespace, Name: name}, &stored)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading %s %s: %w", ref.Kind, name, err)
		}
		if stored.UID != cached.GetUID() || stored.Generation != cached.GetGeneration() {
			return consistency.ErrUnseen
		}
	}
	return nil
}

// Confirm has nothing to check, since no stage ends on what was written to a Service.
func (*serviceArms) Confirm(context.Context, client.Reader) error { return nil }

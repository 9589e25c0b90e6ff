package target

import (
	"context"
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/canary/primary"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/consistency"
)

// lagging shows every Deployment at one version, and answers every patch with another.
type lagging struct {
	client.Client
	cached, stored string
}

func (l *lagging) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if deployment, ok := object.(*appsv1.Deployment); ok {
		deployment.ObjectMeta = metav1.ObjectMeta{
			Name:            key.Name,
			ResourceVersion: l.cached,
			Annotations:     map[string]string{refit.RevisionAnnotation: "v1"},
		}
		deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": key.Name}}
	}
	return nil
}

func (l *lagging) Patch(_ context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	object.SetResourceVersion(l.stored)
	return nil
}

func TestNothingIsReadUntilTheCacheShowsTheLastWrite(t *testing.T) {
	plan := stages.Plan{PrimaryRevision: "v2", Target: stages.Running, TargetReplicas: 3}
	size := func(w *workloadPair) error { return w.ApplyTarget(t.Context(), plan) }
	promote := func(w *workloadPair) error {
		return w.writePrimary(t.Context(), plan, primary.Revision{Template: &corev1.PodTemplateSpec{}})
	}
	for name, test := range map[string]struct {
		write          func(*workloadPair) error
		stored, cached string
		want           error
	}{
		"the target's write is on its way":  {size, "2", "1", consistency.ErrUnseen},
		"the primary's write is on its way": {promote, "2", "1", consistency.ErrUnseen},
		"it has come":                       {size, "2", "2", nil},
		"so has somebody else's":            {promote, "2", "3", nil},
		"the write changed nothing":         {size, "1", "1", nil},
	} {
		api := &lagging{cached: "1", stored: test.stored}
		writes := (&consistency.Tracker{Cache: api}).For(client.ObjectKey{})
		access := Access{
			Reader: api,
			Writer: api,
			Writes: writes,
			Rules:  primary.Rules{SelectorLabels: []string{"app"}},
			Canary: &flagger.Canary{
				Spec: flagger.CanarySpec{TargetRef: flagger.ObjectReference{Kind: "Deployment", Name: "web"}},
			},
		}
		found, err := Read(t.Context(), access)
		w, ok := found.(*workloadPair)
		if err != nil || !ok {
			t.Fatalf("%s: got %T and %v", name, found, err)
		}
		if err := test.write(w); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		api.cached = test.cached
		if _, err := Read(t.Context(), access); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

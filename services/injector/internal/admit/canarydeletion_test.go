package admit

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/injector/internal/sidecarvalidation"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// beingDeleted finds every object, and gives the one of this name a deletion timestamp. In a cluster, a terminating
// namespace has a target that is not being deleted for too short a time to test.
type beingDeleted struct {
	client.Reader
	name string
}

func (r beingDeleted) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if key.Name == r.name {
		object.SetDeletionTimestamp(new(metav1.Now()))
	}
	return nil
}

func TestATargetStaysUnlessItOrItsNamespaceIsDeleted(t *testing.T) {
	for _, kind := range []string{"Deployment", "DaemonSet", "Service"} {
		canary := &flagger.Canary{Spec: flagger.CanarySpec{TargetRef: flagger.ObjectReference{Kind: kind, Name: "web"}}}
		canary.Namespace = "shop"
		for deleted, want := range map[string]bool{"other": true, "web": false, "shop": false} {
			h := validation{sets: &sidecarvalidation.Validator{Live: beingDeleted{name: deleted}}}
			if stays, err := h.targetStays(t.Context(), canary); stays != want || err != nil {
				t.Errorf("a %s, while %s is being deleted: got %t, %v", kind, deleted, stays, err)
			}
		}
	}
}

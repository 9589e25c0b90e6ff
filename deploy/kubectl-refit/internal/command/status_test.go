package command

import (
	"errors"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"refit.dev/deploy/kubectl-refit/internal/rollouts"
)

func TestStatusWarnsOnceOfEachOutage(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	lease := func(name string, seconds int32) *coordinationv1.Lease {
		return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new("pod"), RenewTime: &metav1.MicroTime{Time: start}, LeaseDurationSeconds: &seconds,
		}}
	}
	var warnings []string
	outages := outageWarner{cluster: rollouts.Cluster{
		Client: fake.NewClientBuilder().WithScheme(scheme).
			WithObjects(lease("refit-injector", 3600), lease("refit-canary-analyzer", 15)).Build(),
		Warn: func(message string) { warnings = append(warnings, message) },
	}}
	for elapsed := range 5 * 60 {
		outages.check(t.Context(), start.Add(time.Duration(elapsed)*time.Second))
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "canary-analyzer") {
		t.Errorf("got %q; want one warning of canary-analyzer", warnings)
	}
}

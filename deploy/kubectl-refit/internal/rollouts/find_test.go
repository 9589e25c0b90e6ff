package rollouts

import (
	"context"
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func inPlace(namespace, name, targetKind, targetName string) *refit.InPlaceRollout {
	return &refit.InPlaceRollout{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       refit.InPlaceRolloutSpec{TargetRef: refit.TargetReference{Kind: targetKind, Name: targetName}},
	}
}

// shop is a namespace whose user may not list the kind of rollout that hidden holds.
func shop(t *testing.T, hidden func(client.ObjectList) bool) Cluster {
	t.Helper()
	scheme := runtime.NewScheme()
	if err := errors.Join(refit.AddToScheme(scheme), kruise.AddToScheme(scheme), flagger.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	canary := &flagger.Canary{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "careful"}}
	canary.Spec.TargetRef.Kind, canary.Spec.TargetRef.Name = "Deployment", "pay"
	list := func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
		if hidden(list) {
			return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no role allows it"))
		}
		return c.List(ctx, list, options...)
	}
	return Cluster{
		Namespace: "shop",
		Client: fake.NewClientBuilder().WithScheme(scheme).WithInterceptorFuncs(interceptor.Funcs{List: list}).WithObjects(
			canary,
			inPlace("shop", "auto-deployment-web", "Deployment", "web"),
			inPlace("shop", "auto-deployment-cache", "Deployment", "cache"),
			inPlace("shop", "auto-statefulset-cache", "StatefulSet", "cache"),
			inPlace("shop", "auto-daemonset-logs", "DaemonSet", "logs"),
			inPlace("other", "auto-deployment-mail", "Deployment", "mail"),
			&kruise.SidecarSet{ObjectMeta: metav1.ObjectMeta{Name: "logs"}},
		).Build(),
	}
}

func TestFindTakesARolloutOrItsWorkload(t *testing.T) {
	cluster := shop(t, func(client.ObjectList) bool { return false })
	for reference, want := range map[string]string{
		"auto-deployment-web":     "inplacerollout/auto-deployment-web",
		"ipr/auto-deployment-web": "inplacerollout/auto-deployment-web",
		"web":                     "inplacerollout/auto-deployment-web",
		"deployment/web":          "inplacerollout/auto-deployment-web",
		"Deployment.apps/web":     "inplacerollout/auto-deployment-web",
		"deploy/cache":            "inplacerollout/auto-deployment-cache",
		"sts/cache":               "inplacerollout/auto-statefulset-cache",
		"ds/logs":                 "inplacerollout/auto-daemonset-logs",
		"logs":                    "sidecarset/logs",
		"pay":                     "canary/careful",
	} {
		if got, err := cluster.Find(t.Context(), reference); err != nil || got.String() != want {
			t.Errorf("%s: got %s and %v, want %s", reference, got, err, want)
		}
	}
	for reference, want := range map[string]string{
		"cache":       "inplacerollout/auto-deployment-cache, inplacerollout/auto-statefulset-cache",
		"sts/web":     "manages statefulset/web",
		"ipr/web":     "no such rollout",
		"mail":        "no such rollout",
		"pod/web":     "no kind of rollout or workload",
		"deployment/": "has no name",
	} {
		if got, err := cluster.Find(t.Context(), reference); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s and %v, want an error with %q", reference, got, err, want)
		}
	}
}

func TestFindPassesOverKindsThatTheUserMayNotList(t *testing.T) {
	cluster := shop(t, func(list client.ObjectList) bool {
		_, allowed := list.(*refit.InPlaceRolloutList)
		return !allowed
	})
	if _, err := cluster.Find(t.Context(), "web"); err != nil {
		t.Errorf("web: %v", err)
	}
	if _, err := cluster.Find(t.Context(), "pay"); !errors.Is(err, ErrNotFound) {
		t.Errorf("pay: got %v, want %v", err, ErrNotFound)
	}
}

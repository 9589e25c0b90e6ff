// Package nginx routes with ingress-nginx. It keeps a copy of the app's paths in the user's Ingress. The copy leads to
// the canary's Service, and has annotations that say which requests go there.
// https://kubernetes.github.io/ingress-nginx/user-guide/nginx-configuration/annotations/#canary
package nginx

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/router"
	"refit.dev/shared/router/document"
)

// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services,verbs=get

// Router keeps the copy. It never changes the user's Ingress.
type Router struct {
	store document.Store
	// canaryKey is the annotation that makes an Ingress a canary. The other canary annotations begin with it.
	canaryKey string
}

// New returns the router.
func New(access router.Access) Router {
	return Router{
		store:     document.Store{Access: access, Kind: networkingv1.SchemeGroupVersion.WithKind("Ingress")},
		canaryKey: cmp.Or(access.IngressPrefix, "nginx.ingress.kubernetes.io") + "/canary",
	}
}

// Kinds returns Ingress.
func (r Router) Kinds() []client.Object { return []client.Object{r.store.Empty()} }

// Check refuses what ingress-nginx's annotations cannot express.
func (Router) Check(canary *flagger.Canary) error {
	if canary.Spec.IngressRef == nil {
		return router.Refuse("spec.ingressRef", "the nginx router needs an Ingress to copy")
	}
	_, err := audience(canary)
	return cmp.Or(err, router.CheckWeightsOnly(canary, "nginx", "Ingress"))
}

// Ignored returns the fields that belong on the user's Ingress, or to other routers.
func (Router) Ignored(canary *flagger.Canary) []router.Ignored {
	return slices.Concat(
		router.IgnoreExcept(canary, "nginx", append(router.RequestFields(), "ingressRef")...),
		router.IgnoreMatchNames("spec.analysis.match", canary.Spec.Analysis.Match),
	)
}

// Observe reads the copy's annotations.
func (r Router) Observe(ctx context.Context, canary *flagger.Canary) (flagger.Route, error) {
	if canary.Spec.IngressRef == nil {
		return flagger.Route{}, nil
	}
	_, live, err := r.findCopy(ctx, canary)
	if live == nil {
		return flagger.Route{}, err
	}
	annotations := r.canaryAnnotations(live.Object)
	if annotations[r.canaryKey+byHeader] != nil || annotations[r.canaryKey+byCookie] != nil {
		return flagger.Route{Weight: 100}, nil
	}
	// ingress-nginx too reads what is not a number as zero.
	weight, _ := strconv.ParseInt(live.GetAnnotations()[r.canaryKey+byWeight], 10, 32)
	return flagger.Route{Weight: int32(weight)}, nil
}

// Apply makes the copy match the original and the split.
func (r Router) Apply(ctx context.Context, canary *flagger.Canary, split router.Split) (string, error) {
	waiting, err := r.apply(ctx, canary, split)
	if conditions.IsStalled(err) && split.Weight == 0 && canary.Spec.IngressRef != nil {
		return "", cmp.Or(r.zeroCanaryWeight(ctx, canary), err)
	}
	return waiting, err
}

// zeroCanaryWeight changes only the canary annotations. It is for a copy that cannot be written as a whole, which must
// not leave a rejected revision with traffic.
func (r Router) zeroCanaryWeight(ctx context.Context, canary *flagger.Canary) error {
	_, live, err := r.findCopy(ctx, canary)
	if live == nil || !metav1.IsControlledBy(live, canary) {
		return err
	}
	edited := r.withoutCanaryAnnotations(live.Object)
	maps.Copy(
		document.Child(document.Child(edited, "metadata"), "annotations"),
		document.Node{r.canaryKey: "true", r.canaryKey + byWeight: "0"},
	)
	_, err = r.store.Write(ctx, live, edited)
	return err
}

func (r Router) apply(ctx context.Context, canary *flagger.Canary, split router.Split) (string, error) {
	if err := r.Check(canary); err != nil {
		return "", err
	}
	original, originalErr := r.store.Read(ctx, canary, canary.Spec.IngressRef.Name)
	name, live, liveErr := r.findCopy(ctx, canary)
	if err := cmp.Or(originalErr, liveErr); err != nil {
		return "", err
	}
	wanted, err := r.render(canary, original, split)
	if err != nil {
		return "", err
	}
	if err := r.resolvePortNames(ctx, canary, wanted); err != nil {
		return "", err
	}
	if live == nil {
		return r.store.Create(ctx, canary, name, document.WithApplied(wanted))
	}
	owned, err := document.Owned(live, canary)
	if err != nil {
		return "", err
	}
	if !owned && live.GetAnnotations()[r.canaryKey] == "" {
		return "", document.Conflict(live, "is in the way of the canary's Ingress; rename it")
	}

	base, recorded := document.GetAnnotation[document.Node](live, document.Applied)
	// Flagger's copy has older metadata, and its default backend leads to the app. Neither is worth a write on taking
	// over.
	if !recorded && document.Encode(r.canaryAnnotations(live.Object)) == document.Encode(r.canaryAnnotations(wanted)) &&
		sameRules(live.Object, wanted) {
		return "", nil
	}
	edited := document.Lists{}.Merge(base, wanted, r.withoutCanaryAnnotations(live.Object))
	edited["spec"] = wanted["spec"]
	document.SetAnnotation(edited, document.Applied, wanted)
	return r.store.Write(ctx, live, edited)
}

// Restore has nothing to undo, since the copy goes with the Canary.
func (Router) Restore(context.Context, *flagger.Canary) error { return nil }

// Remove deletes the copy.
func (r Router) Remove(ctx context.Context, canary *flagger.Canary) error {
	if canary.Spec.IngressRef == nil {
		return nil
	}
	first, later := copyNames(canary)
	return errors.Join(r.store.Delete(ctx, canary, first), r.store.Delete(ctx, canary, later))
}

func sameRules(a, b document.Node) bool {
	specA, specB := document.Get[document.Node](a, "spec"), document.Get[document.Node](b, "spec")
	differences := document.Changed(specA, specB)
	maps.Copy(differences, document.Changed(specB, specA))
	if specA["defaultBackend"] != nil && specB["defaultBackend"] != nil {
		delete(differences, "defaultBackend")
	}
	return len(differences) == 0
}

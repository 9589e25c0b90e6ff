package rules

import (
	"context"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/services/canary-analyzer/internal/router"
	"refit.dev/services/canary-analyzer/internal/router/document"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
)

// Restore points a route that will outlive the Canary at the apex Service again.
func (k Keeper) Restore(ctx context.Context, canary *flagger.Canary) error {
	live, err := k.Store.Read(ctx, canary, canary.ServiceName())
	// With no CRD there is no route, and nothing to hold up a deletion for.
	if _, absent := conditions.AsStalled(err); absent {
		return nil
	} else if live == nil {
		return err
	}
	if owner := metav1.GetControllerOf(live); owner != nil && owner.Kind == "Canary" {
		return nil
	}
	r := route{k.Dialect, canary}
	if !r.takenOver(live) {
		return k.Store.Replace(ctx, live, r.giveBack(live))
	}
	edited := document.Clone(live.Object)
	if k.Original != nil && k.Original(live) != nil {
		edited["spec"] = k.Original(live)
	} else if edited, err = k.atRest(r, live); err != nil {
		return err
	}
	document.Forget(edited, append(slices.Collect(maps.Keys(flagger.FluxPair())), document.Applied)...)
	return k.Store.Replace(ctx, live, edited)
}

// atRest returns a route whose earlier form is lost, with the Canary's rule leading to the apex Service.
func (k Keeper) atRest(r route, live *unstructured.Unstructured) (document.Node, error) {
	r.canary = r.canary.DeepCopy()
	r.canary.Spec.Analysis = flagger.Analysis{}
	template, err := k.Template(r.canary)
	if err != nil {
		return nil, err
	}
	wanted, err := r.render(template, router.Split{})
	if err != nil {
		return nil, err
	}
	edited, err := r.update(live, wanted, router.Split{})
	if err != nil {
		return nil, err
	}
	edited = document.Clone(edited)
	for _, field := range r.Rules {
		for _, rule := range r.rules(document.Child(edited, "spec"), field) {
			if primary := r.backend(rule, r.canary.PrimaryService()); primary != nil {
				document.SetList(
					rule,
					r.Backends,
					slices.DeleteFunc(document.List(rule, r.Backends), r.leadsTo(r.canary.CanaryService())),
				)
				err = errors.Join(err, r.Point(primary, r.canary.ServiceName()))
			}
		}
	}
	return edited, err
}

// takenOver reports whether a route that is not the Canary's follows its spec all the same. Flagger
// overwrites a user's route, and marks it for Flux, but does not become its owner.
func (r route) takenOver(live *unstructured.Unstructured) bool {
	annotations := live.GetAnnotations()
	if annotations[document.Applied] != "" || annotations[borrowedAnnotation] != "" {
		return annotations[document.Applied] != ""
	}
	for name, value := range flagger.FluxPair() {
		if annotations[name] != value {
			return false
		}
	}
	return slices.ContainsFunc(r.Rules, func(field string) bool {
		return slices.ContainsFunc(r.rules(document.Get[document.Node](live.Object, "spec"), field), r.hasPrimary)
	})
}

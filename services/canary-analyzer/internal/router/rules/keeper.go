package rules

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/router"
	"refit.dev/services/canary-analyzer/internal/router/document"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
)

// Keeper keeps the route that has the name of a Canary's apex Service.
type Keeper struct {
	Store   document.Store
	Dialect Dialect
	// Template returns the spec that a Canary asks for, with one rule, which leads to the apex Service.
	Template func(*flagger.Canary) (document.Node, error)
	// Metrics implements Router.RequestMetrics.
	Metrics func(*flagger.Canary, router.PodLabels) router.RequestMetrics
	// Pending, if set, says what a route that needs no change still waits for.
	Pending func(*unstructured.Unstructured) string
	// Original, if set, returns the spec of a user's route from before Flagger overwrote it, or nil.
	Original func(*unstructured.Unstructured) document.Node
}

// RequestMetrics says which series the built-in metrics are computed from.
func (k Keeper) RequestMetrics(canary *flagger.Canary, podLabels router.PodLabels) router.RequestMetrics {
	return k.Metrics(canary, podLabels)
}

// Kinds returns the route's.
func (k Keeper) Kinds() []client.Object { return []client.Object{k.Store.Empty()} }

// Check renders the fullest route that a run could ask for.
func (k Keeper) Check(canary *flagger.Canary) error {
	template, err := k.Template(canary)
	if err != nil {
		return err
	}
	if err := router.CheckAudience(canary); err != nil {
		return err
	}
	_, err = route{k.Dialect, canary}.render(template, router.Split{
		Route: flagger.Route{
			Weight: 50,
			Mirror: canary.Spec.Analysis.Mirror,
		},
		Cookie:        "a=b",
		PrimaryCookie: "c=d",
		Interval:      time.Minute,
	})
	return err
}

// Observe reads the split from the backends' weights.
func (k Keeper) Observe(ctx context.Context, canary *flagger.Canary) (flagger.Route, error) {
	var observed flagger.Route
	live, err := k.Store.Read(ctx, canary, canary.ServiceName())
	if live == nil {
		return observed, err
	}
	r := route{k.Dialect, canary}
	base, _ := document.Recall[document.Node](live, document.Applied)
	finest := int64(1)
	for _, field := range r.Rules {
		own := r.rules(document.Get[document.Node](base, "spec"), field)
		for _, rule := range r.rules(document.Get[document.Node](live.Object, "spec"), field) {
			if !r.splits(rule) || (base != nil && r.find(own, rule) < 0) {
				continue
			}
			// Rules for cookies come before the weighted one, so among equals the last counts.
			share := document.Get[int64](r.backend(rule, canary.CanaryService()), "weight")
			if total := share + document.Get[int64](r.backend(rule, canary.PrimaryService()), "weight"); total >= finest {
				finest, observed.Weight = total, int32((100*share+total/2)/total)
			}
			if r.Requests != nil && slices.ContainsFunc(r.Requests.Mirrors(rule), r.leadsTo(canary.CanaryService())) {
				observed.Mirror = true
			}
		}
		if len(canary.Spec.Analysis.Match) > 0 {
			break
		}
	}
	return observed, nil
}

// Apply creates the route, updates the Canary's own, or borrows the backends of the user's.
func (k Keeper) Apply(ctx context.Context, canary *flagger.Canary, split router.Split) (string, error) {
	waiting, err := k.apply(ctx, canary, split)
	if _, unusable := conditions.AsStalled(err); unusable && split.Weight == 0 {
		return "", cmp.Or(k.retreat(ctx, canary), err)
	}
	return waiting, err
}

// retreat changes only weights, so that a spec which cannot be written does not keep a rejected
// version serving.
func (k Keeper) retreat(ctx context.Context, canary *flagger.Canary) error {
	// Whatever keeps the route from being read or from being this Canary's, the caller has met already.
	live, _ := k.Store.Read(ctx, canary, canary.ServiceName())
	if live == nil {
		return nil
	}
	if owner := metav1.GetControllerOf(live); owner != nil && owner.Kind == "Canary" && owner.Name != canary.Name {
		return nil
	}
	r, edited := route{k.Dialect, canary}, document.Clone(live.Object)
	for _, field := range r.Rules {
		for _, rule := range r.rules(document.Child(edited, "spec"), field) {
			if r.splits(rule) {
				primary, candidate := r.backend(rule, canary.PrimaryService()), r.backend(rule, canary.CanaryService())
				primary["weight"], candidate["weight"] = r.weight(primary)+r.weight(candidate), int64(0)
			}
		}
	}
	_, err := k.Store.Write(ctx, live, edited)
	return err
}

func (k Keeper) apply(ctx context.Context, canary *flagger.Canary, split router.Split) (string, error) {
	r := route{k.Dialect, canary}
	if err := k.Check(canary); err != nil {
		return "", err
	}
	template, err := k.Template(canary)
	if err != nil {
		return "", err
	}
	wanted, err := r.render(template, split)
	if err != nil {
		return "", err
	}
	live, err := k.Store.Read(ctx, canary, canary.ServiceName())
	if err != nil {
		return "", err
	} else if live == nil {
		return k.Store.Create(ctx, canary, canary.ServiceName(), wanted)
	}
	owned, err := document.Owned(live, canary)
	if err != nil {
		return "", err
	}
	var edited document.Node
	if owned || r.takenOver(live) {
		edited, err = r.update(live, wanted, split)
	} else {
		edited, err = r.borrow(live, split)
	}
	if err != nil {
		return "", err
	}
	if waiting, err := k.Store.Write(ctx, live, edited); waiting != "" || err != nil || k.Pending == nil {
		return waiting, err
	}
	return k.Pending(live), nil
}

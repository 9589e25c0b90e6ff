package reference

import (
	"context"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/conditions"
)

// everything stands for a cache that has every object. Only the rules before the read are tested here.
type everything struct{ client.Reader }

func (everything) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return nil
}

func TestATenantMayUseOnlyItsOwnNamespaceAndSharedOnes(t *testing.T) {
	for name, c := range map[string]struct {
		resolver       Resolver
		to, wantReason string
	}{
		"its own":          {Resolver{Shared: []string{"refit"}}, "", ""},
		"Refit's":          {Resolver{Shared: []string{"refit"}}, "refit", ""},
		"another tenant's": {Resolver{Shared: []string{"refit"}}, "other", "MetricTemplateNotShared"},
		"all are shared":   {Resolver{Shared: []string{"refit", AllNamespaces}}, "other", ""},
		"one that Refit is not confined to": {
			Resolver{Shared: []string{"refit", "other"}, Served: []string{"refit", "shop"}}, "other", "NamespaceNotServed",
		},
		"a kind that is Flagger's": {
			Resolver{Shared: []string{"refit"}, WithoutFlagger: true}, "", "MetricTemplateNotServed",
		},
	} {
		c.resolver.Cache = everything{}
		ref := refit.Reference{Namespace: c.to, Name: "errors"}
		err := c.resolver.Get(t.Context(), "shop", "MetricTemplate", ref, &flagger.MetricTemplate{})
		if stalled, _ := conditions.AsStalled(err); stalled.Reason != c.wantReason || (err == nil) != (c.wantReason == "") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

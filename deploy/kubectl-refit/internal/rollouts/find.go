package rollouts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/workload"
)

// Cluster is where rollouts are looked for.
type Cluster struct {
	client.Client
	// Namespace is the user's, or empty for all. RefitNamespace is Refit's own.
	Namespace, RefitNamespace string
	// Warn is told of what the user may not see.
	Warn func(message string)
}

type kind struct {
	names  []string
	object client.Object
	list   client.ObjectList
	global bool
}

func kinds() []kind {
	return []kind{
		{[]string{"sidecarset", "sidecarsets"}, &kruise.SidecarSet{}, &kruise.SidecarSetList{}, true},
		{[]string{"inplacerollout", "inplacerollouts", "ipr"}, &refit.InPlaceRollout{}, &refit.InPlaceRolloutList{}, false},
		{[]string{"canary", "canaries"}, &flagger.Canary{}, &flagger.CanaryList{}, false},
	}
}

func (c Cluster) namespaceOf(k kind) string {
	if k.global {
		return ""
	}
	return c.Namespace
}

// List returns every rollout that the user may see. A team often has no rights to SidecarSets.
func (c Cluster) List(ctx context.Context) ([]Rollout, error) {
	all := []Rollout{}
	var refusals []error
	for _, k := range kinds() {
		ofKind, err := c.listKind(ctx, k)
		if hidden(err) {
			refusals = append(refusals, err)
		} else if err != nil {
			return nil, err
		}
		all = append(all, ofKind...)
	}
	if len(refusals) == len(kinds()) {
		return nil, fmt.Errorf("no kind of rollout can be listed; is Refit installed? %w", refusals[0])
	}
	for _, refusal := range slices.DeleteFunc(refusals, meta.IsNoMatchError) {
		c.Warn(refusal.Error())
	}
	return all, nil
}

func (c Cluster) listKind(ctx context.Context, k kind) ([]Rollout, error) {
	if err := c.Client.List(ctx, k.list, client.InNamespace(c.namespaceOf(k))); err != nil {
		return nil, err
	}
	var all []Rollout
	err := meta.EachListItem(k.list, func(item runtime.Object) error {
		if object, ok := item.(client.Object); ok {
			all = append(all, of(object))
		}
		return nil
	})
	return all, err
}

// hidden reports whether an error says that a kind is not installed, or that the user may not see it.
func hidden(err error) bool { return apierrors.IsForbidden(err) || meta.IsNoMatchError(err) }

// ErrNotFound is returned for a name that no rollout has.
var ErrNotFound = errors.New("no such rollout")

// Find returns the rollout that a reference stands for, with its evidence. The reference is KIND/NAME, of a rollout
// or of the workload that one manages. A bare NAME is a rollout's if any has it, and otherwise a workload's.
func (c Cluster) Find(ctx context.Context, reference string) (Rollout, error) {
	found, err := c.matching(ctx, reference)
	if err != nil {
		return Rollout{}, err
	}
	switch len(found) {
	case 0:
		return Rollout{}, fmt.Errorf(
			"%w: %s, among those that you may see in namespace %s",
			ErrNotFound,
			reference,
			c.Namespace,
		)
	case 1:
		r := &found[0]
		err := errors.Join(c.addEvidence(ctx, r), c.compareTarget(ctx, r))
		return *r, err
	default:
		var names []string
		for _, r := range found {
			names = append(names, r.String())
		}
		return Rollout{}, fmt.Errorf("%s could be any of %s: say which", reference, strings.Join(names, ", "))
	}
}

// matching returns every rollout that a reference could stand for.
func (c Cluster) matching(ctx context.Context, reference string) ([]Rollout, error) {
	word, name, qualified := strings.Cut(reference, "/")
	switch {
	case reference == "" || (qualified && name == ""):
		return nil, fmt.Errorf("%q has no name: use NAME or KIND/NAME", reference)
	case !qualified:
		return c.byBareName(ctx, reference)
	case workloadKind(word) != "":
		wanted := target{workloadKind(word), name}
		found, err := c.byTarget(ctx, wanted)
		if err == nil && len(found) == 0 {
			err = fmt.Errorf(
				"%w: no kind of rollout that you may see manages %s in namespace %s",
				ErrNotFound,
				wanted,
				c.Namespace,
			)
		}
		return found, err
	}
	for _, k := range kinds() {
		if slices.Contains(k.names, strings.ToLower(word)) {
			return c.byName(ctx, k, name)
		}
	}
	return nil, fmt.Errorf(
		"%q is no kind of rollout or workload: use sidecarset, inplacerollout, canary, deployment, statefulset or daemonset",
		word,
	)
}

// byName returns the rollout of that kind and name, or none.
func (c Cluster) byName(ctx context.Context, k kind, name string) ([]Rollout, error) {
	if err := c.Get(ctx, client.ObjectKey{Namespace: c.namespaceOf(k), Name: name}, k.object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return []Rollout{of(k.object)}, nil
}

func (c Cluster) byBareName(ctx context.Context, name string) ([]Rollout, error) {
	var found []Rollout
	for _, k := range kinds() {
		ofKind, err := c.byName(ctx, k, name)
		if err != nil && !hidden(err) {
			return nil, err
		}
		found = append(found, ofKind...)
	}
	if len(found) > 0 {
		return found, nil
	}
	return c.byTarget(ctx, target{name: name})
}

func (c Cluster) byTarget(ctx context.Context, wanted target) ([]Rollout, error) {
	var found []Rollout
	for _, k := range kinds() {
		// Only the kinds that are in a namespace have a target.
		if k.global {
			continue
		}
		ofKind, err := c.listKind(ctx, k)
		if err != nil && !hidden(err) {
			return nil, err
		}
		found = append(found, managing(ofKind, wanted)...)
	}
	return found, nil
}

func (c Cluster) addEvidence(ctx context.Context, r *Rollout) error {
	if r.Run == nil || r.Run.gateRun == "" {
		return nil
	}
	var run refit.GateRun
	err := c.Get(ctx, client.ObjectKey{Namespace: r.Run.gateRun, Name: r.Run.Name}, &run)
	if apierrors.IsForbidden(err) {
		r.Evidence = append(r.Evidence, Evidence{Name: "gate", Message: "You may not read its GateRun."})
		return nil
	}
	r.readGateRun(run.Status)
	return client.IgnoreNotFound(err)
}

// compareTarget notices an edit of a Canary's target that its status does not describe yet. A job that
// sets an image and asks at once would otherwise be told of the release before.
func (c Cluster) compareTarget(ctx context.Context, r *Rollout) error {
	canary, is := r.Object.(*flagger.Canary)
	if !is || (r.State != Done && canary.Status.Phase != flagger.Failed) || canary.Status.LastAppliedSpec == "" {
		return nil
	}
	target := workload.New(canary.Spec.TargetRef.Kind)
	if target == nil {
		return nil
	}
	var applied appsv1.ControllerRevision
	err := cmp.Or(c.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: canary.Spec.TargetRef.Name}, target),
		c.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: canary.Status.LastAppliedSpec}, &applied))
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	live := workload.Of(target).Template
	delete(live.Spec.NodeSelector, flagger.ParkingLabel)
	if !equality.Semantic.DeepEqual(live, TemplateIn(&applied)) {
		r.pending()
	}
	return nil
}

// Package workloads reads and writes the two sides of a Canary: the target, which runs the version on trial, and
// the primary, which is Refit's copy of the last good one.
package workloads

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/canary/configs"
	"refit.dev/services/canary-analyzer/internal/canary/frozen"
	"refit.dev/services/canary-analyzer/internal/canary/primary"
	"refit.dev/services/canary-analyzer/internal/canary/services"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/reference"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/consistency"
	"refit.dev/shared/workload"
)

// Arms is a target and its primary, as they were read. Each write fails with a conflict if they have changed.
type Arms interface {
	// Describe fills in what a snapshot says of them. stable is the revision of a primary that does not say.
	Describe(snapshot *stages.Snapshot, stable string)
	// Live returns the target's revision, or an Unusable if it cannot be told.
	Live(ctx context.Context) (frozen.Revision, error)
	// Source works out the revision of a primary that another program made. It reports false if there is none.
	Source(ctx context.Context) (frozen.Revision, bool, error)
	// Selectors match the pods of the canary and of the primary. Either may be nil.
	Selectors() (canary, primary labels.Selector)
	// Confirm returns consistency.ErrUnseen if the API server has a later spec of either.
	Confirm(ctx context.Context, live client.Reader) error
	// Prepare gives the primary and the Services what the plan asks for, ahead of any route.
	Prepare(ctx context.Context, plan stages.Plan, revisions Revisions) error
	// Size does so for the target.
	Size(ctx context.Context, plan stages.Plan) error
}

// Revisions finds one by its name.
type Revisions func(name string) (frozen.Revision, error)

// Access is the way to one Canary's objects.
type Access struct {
	Reader client.Reader
	Writer client.Writer
	Canary *flagger.Canary
	Rules  primary.Rules
	Copies configs.Copies
	// Writes holds the Canary's writes to its workloads until the cache shows them. Only Read needs it.
	Writes *consistency.Writes
}

// Kinds returns what the cache has to hold for a Canary.
func Kinds(canary *flagger.Canary) []client.Object {
	if object := workload.New(canary.Spec.TargetRef.Kind); object != nil {
		return append(configs.Kinds(), object, &corev1.Service{})
	}
	return []client.Object{&corev1.Service{}}
}

// Read returns an Unusable for objects that a Canary cannot work with, and consistency.ErrUnseen for outdated ones.
func Read(ctx context.Context, access Access) (Arms, error) {
	if access.Canary.Spec.TargetRef.Kind == "Service" {
		return readServices(ctx, access)
	}
	return readWorkloads(ctx, access)
}

// get reports whether the object exists.
func (a Access) get(ctx context.Context, name string, object client.Object) (bool, error) {
	err := a.Reader.Get(ctx, client.ObjectKey{Namespace: a.Canary.Namespace, Name: name}, object)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading %s: %w", name, err)
	}
	return err == nil && object.GetDeletionTimestamp() == nil, nil
}

// claim refuses a primary that some other program or person made. One that a deleted Canary left is taken up.
func (a Access) claim(made client.Object) error {
	owner := metav1.GetControllerOfNoCopy(made)
	if (owner != nil && owner.UID == a.Canary.UID) ||
		(owner == nil && (made.GetAnnotations()[refit.RevisionAnnotation] != "" || a.Canary.Status.Phase != "")) {
		return nil
	}
	return reference.Unusable{
		Reason:  "PrimaryTaken",
		Message: fmt.Sprintf("%s %s exists, and is not this Canary's.", a.Canary.Spec.TargetRef.Kind, made.GetName()),
	}
}

func (a Access) missing() error {
	ref := a.Canary.Spec.TargetRef
	return reference.Unusable{
		Reason:  "TargetNotFound",
		Message: fmt.Sprintf("Waiting for %s %s to be created.", ref.Kind, ref.Name),
	}
}

func (a Access) keeper() services.Keeper {
	return services.Keeper{Reader: a.Reader, Writer: a.Writer, Canary: a.Canary}
}

// revisionOf reads the one that a primary was given. Only a primary that Refit has written says.
func revisionOf(made client.Object, stable string) string {
	return cmp.Or(made.GetAnnotations()[refit.RevisionAnnotation], stable)
}

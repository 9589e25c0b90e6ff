// Package autoscaler gives a Canary's primary a copy of the target's HorizontalPodAutoscaler or KEDA ScaledObject, and
// pauses the target's own between runs.
//
// Both kinds are handled as unstructured objects, so that a copy keeps the fields of versions that Refit does not know.
package autoscaler

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/canary/primary"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/patches"
)

// +kubebuilder:rbac:groups=autoscaling,resources=horizontalpodautoscalers,verbs=list;watch;create;patch
// +kubebuilder:rbac:groups=keda.sh,resources=scaledobjects,verbs=list;watch;create;patch

const (
	scaledObject = "ScaledObject"
	// pausedAnnotation makes KEDA keep a workload at a fixed size.
	// https://keda.sh/docs/2.17/concepts/scaling-deployments/#pausing-autoscaling
	pausedAnnotation = "autoscaling.keda.sh/paused-replicas"
	// usualMinAnnotation keeps the minimum of the primary's autoscaler while a run has raised it.
	usualMinAnnotation = "refit.dev/min-replicas"
	// defaultMax is a ScaledObject's. A HorizontalPodAutoscaler always has a maximum.
	defaultMax = 100
)

// Kind returns an empty object of the kind that a Canary's autoscalerRef names.
func Kind(ref *flagger.AutoscalerReference) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetKind(ref.Kind)
	object.SetAPIVersion("autoscaling/v2")
	if ref.Kind == scaledObject {
		object.SetAPIVersion("keda.sh/v1alpha1")
	}
	return object
}

// boundFields says where a kind of autoscaler keeps its minimum and maximum.
type boundFields struct {
	min, max   string
	defaultMin int64
}

func boundFieldsOf(autoscaler *unstructured.Unstructured) boundFields {
	if autoscaler.GetKind() == scaledObject {
		return boundFields{min: "minReplicaCount", max: "maxReplicaCount", defaultMin: 0}
	}
	return boundFields{min: "minReplicas", max: "maxReplicas", defaultMin: 1}
}

func boundsOf(autoscaler *unstructured.Unstructured) (minimum, maximum int64) {
	read := func(field string, fallback int64) int64 {
		if value, found, _ := unstructured.NestedInt64(autoscaler.Object, "spec", field); found {
			return value
		}
		return fallback
	}
	fields := boundFieldsOf(autoscaler)
	return read(fields.min, fields.defaultMin), read(fields.max, defaultMax)
}

// Pair is the autoscalers of a Canary's target and primary. Its methods do nothing if the Canary has no autoscalerRef.
type Pair struct {
	writer client.Writer
	canary *flagger.Canary
	rules  primary.Rules
	// Each of these is nil if it does not exist.
	target, primary *unstructured.Unstructured
}

// Read finds a Canary's autoscalers.
func Read(
	ctx context.Context,
	reader client.Reader,
	writer client.Writer,
	canary *flagger.Canary,
	rules primary.Rules,
) (Pair, error) {
	pair := Pair{writer: writer, canary: canary, rules: rules}
	ref := canary.Spec.AutoscalerRef
	if ref == nil {
		return pair, nil
	}
	get := func(name string) (*unstructured.Unstructured, error) {
		object := Kind(ref)
		err := reader.Get(ctx, client.ObjectKey{Namespace: canary.Namespace, Name: name}, object)
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s %s: %w", ref.Kind, name, err)
		}
		return object, nil
	}
	var targetErr, primaryErr error
	pair.target, targetErr = get(ref.Name)
	pair.primary, primaryErr = get(ref.Name + flagger.PrimarySuffix)
	return pair, cmp.Or(targetErr, primaryErr)
}

// CheckExists returns a StalledError if the Canary names an autoscaler that does not exist.
func (p Pair) CheckExists() error {
	ref := p.canary.Spec.AutoscalerRef
	if ref == nil || p.target != nil {
		return nil
	}
	return conditions.StalledError{
		Reason:  "AutoscalerNotFound",
		Message: fmt.Sprintf("Waiting for %s %s to be created.", ref.Kind, ref.Name),
	}
}

// TargetMin is the fewest pods that the target starts a run with, or zero if it has no autoscaler.
func (p Pair) TargetMin() int32 {
	if p.target == nil {
		return 0
	}
	minimum, _ := boundsOf(p.target)
	return int32(max(1, minimum))
}

// ApplyPrimary creates the primary's autoscaler if there is none, and otherwise makes it look as the plan says.
func (p Pair) ApplyPrimary(ctx context.Context, plan stages.Plan) error {
	if p.primary == nil {
		return p.createPrimary(ctx)
	}
	next := p.primary.DeepCopy()
	if plan.RefreshScaler && p.target != nil {
		if err := p.copyTarget(next); err != nil {
			return fmt.Errorf("copying %s %s: %w", p.target.GetKind(), p.target.GetName(), err)
		}
	}
	if err := setMinForRun(next, int64(plan.PrimaryMinReplicas)); err != nil {
		return fmt.Errorf("setting the minimum of %s %s: %w", next.GetKind(), next.GetName(), err)
	}
	return p.patch(ctx, p.primary, next)
}

func (p Pair) createPrimary(ctx context.Context) error {
	if p.target == nil {
		return nil
	}
	created := Kind(p.canary.Spec.AutoscalerRef)
	created.SetNamespace(p.canary.Namespace)
	created.SetName(p.target.GetName() + flagger.PrimarySuffix)
	created.SetOwnerReferences([]metav1.OwnerReference{p.canary.OwnerReference()})
	if err := p.copyTarget(created); err != nil {
		return fmt.Errorf("copying %s %s: %w", p.target.GetKind(), p.target.GetName(), err)
	}
	if err := p.writer.Create(ctx, created); err != nil {
		return fmt.Errorf("creating the primary's autoscaler: %w", err)
	}
	return nil
}

// setMinForRun raises an autoscaler's minimum to what a run needs, within its maximum. Once the run needs no more than
// the usual minimum, it puts that back.
func setMinForRun(autoscaler *unstructured.Unstructured, needed int64) error {
	present, maximum := boundsOf(autoscaler)
	annotations := autoscaler.GetAnnotations()
	usual, err := strconv.ParseInt(annotations[usualMinAnnotation], 10, 64)
	if err != nil {
		usual = present
	}
	wanted := max(usual, min(needed, maximum))

	delete(annotations, usualMinAnnotation)
	if wanted > usual {
		annotations = labels.Merge(annotations, labels.Set{usualMinAnnotation: strconv.FormatInt(usual, 10)})
	}
	setAnnotations(autoscaler, annotations)
	if wanted == present {
		return nil
	}
	return unstructured.SetNestedField(autoscaler.Object, wanted, "spec", boundFieldsOf(autoscaler).min)
}

// ApplyTarget pauses the user's ScaledObject while the target is to have no pods, or KEDA would start some. A
// HorizontalPodAutoscaler leaves a workload with no replicas alone by itself.
// https://kubernetes.io/docs/tasks/run-application/horizontal-pod-autoscale/#implicit-maintenance-mode-deactivation
func (p Pair) ApplyTarget(ctx context.Context, size stages.Size) error {
	if p.target == nil || p.target.GetKind() != scaledObject || size == stages.AsIs {
		return nil
	}
	next := p.target.DeepCopy()
	annotations := labels.Merge(next.GetAnnotations(), labels.Set{pausedAnnotation: "0"})
	if size == stages.Running {
		delete(annotations, pausedAnnotation)
	}
	setAnnotations(next, annotations)
	return p.patch(ctx, p.target, next)
}

// setAnnotations leaves out an empty map, as the API server does. With one, the object would differ from the stored
// one in every reconcile.
func setAnnotations(object *unstructured.Unstructured, annotations map[string]string) {
	if len(annotations) == 0 {
		annotations = nil
	}
	object.SetAnnotations(annotations)
}

func (p Pair) patch(ctx context.Context, stored, next *unstructured.Unstructured) error {
	if equality.Semantic.DeepEqual(stored, next) {
		return nil
	}
	if err := p.writer.Patch(ctx, next, patches.IfUnchanged(stored)); err != nil {
		return fmt.Errorf("writing %s %s: %w", stored.GetKind(), stored.GetName(), err)
	}
	return nil
}

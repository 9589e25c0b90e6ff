// Package autoscaler keeps the primary's copy of a target's autoscaler, and pauses the target's own.
package autoscaler

import (
	"context"
	"errors"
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
	"refit.dev/shared/patches"
)

// +kubebuilder:rbac:groups=autoscaling,resources=horizontalpodautoscalers,verbs=list;watch;create;patch
// +kubebuilder:rbac:groups=keda.sh,resources=scaledobjects,verbs=list;watch;create;patch

const (
	pausedAnnotation = "autoscaling.keda.sh/paused-replicas"
	// minAnnotation keeps the primary's own minimum while a run has it raised.
	minAnnotation = "refit.dev/min-replicas"
	keda          = "ScaledObject"
)

// Kind returns an empty object of the kind of a Canary's autoscaler. Both are unstructured, so that a
// copy has the fields of versions that Refit does not know.
func Kind(ref *flagger.AutoscalerReference) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetKind(ref.Kind)
	if ref.Kind == keda {
		object.SetAPIVersion("keda.sh/v1alpha1")
	} else {
		object.SetAPIVersion("autoscaling/v2")
	}
	return object
}

// Scalers are a Canary's two. Without an autoscalerRef they do nothing.
type Scalers struct {
	writer client.Writer
	canary *flagger.Canary
	rules  primary.Rules
	// own is the user's and made the primary's. Either is nil if it does not exist.
	own, made *unstructured.Unstructured
	// minField and maxField name the bounds, and defaultMin is the first's default.
	minField, maxField string
	defaultMin         int64
}

// Read finds a Canary's autoscalers.
func Read(
	ctx context.Context,
	reader client.Reader,
	writer client.Writer,
	canary *flagger.Canary,
	rules primary.Rules,
) (Scalers, error) {
	s, ref := Scalers{
		writer:     writer,
		canary:     canary,
		rules:      rules,
		minField:   "minReplicas",
		maxField:   "maxReplicas",
		defaultMin: 1,
	}, canary.Spec.AutoscalerRef
	if ref == nil {
		return s, nil
	}
	if ref.Kind == keda {
		s.minField, s.maxField, s.defaultMin = "minReplicaCount", "maxReplicaCount", 0
	}
	for name, found := range map[string]**unstructured.Unstructured{ref.Name: &s.own, ref.Name + flagger.PrimarySuffix: &s.made} {
		object := Kind(ref)
		if err := reader.Get(ctx, client.ObjectKey{Namespace: canary.Namespace, Name: name}, object); err == nil {
			*found = object
		} else if !apierrors.IsNotFound(err) {
			return s, fmt.Errorf("reading %s %s: %w", ref.Kind, name, err)
		}
	}
	return s, nil
}

// Missing says which autoscaler the Canary names in vain, or returns "".
func (s Scalers) Missing() string {
	if ref := s.canary.Spec.AutoscalerRef; ref != nil && s.own == nil {
		return fmt.Sprintf("Waiting for %s %s to be created.", ref.Kind, ref.Name)
	}
	return ""
}

// Min is the least that the target starts with, or zero if it has no autoscaler.
func (s Scalers) Min() int32 {
	if s.own == nil {
		return 0
	}
	return int32(max(1, number(s.own, s.minField, s.defaultMin)))
}

func number(object *unstructured.Unstructured, field string, fallback int64) int64 {
	if value, found, _ := unstructured.NestedInt64(object.Object, "spec", field); found {
		return value
	}
	return fallback
}

// KeepPrimary makes the primary's autoscaler if there is none, and gives it the plan's floor.
func (s Scalers) KeepPrimary(ctx context.Context, plan stages.Plan) error {
	if s.made == nil && s.own != nil {
		created := Kind(s.canary.Spec.AutoscalerRef)
		created.SetNamespace(s.canary.Namespace)
		created.SetName(s.own.GetName() + flagger.PrimarySuffix)
		created.SetOwnerReferences([]metav1.OwnerReference{s.canary.OwnerReference()})
		if err := errors.Join(s.copyOwn(created), s.writer.Create(ctx, created)); err != nil {
			return fmt.Errorf("creating the primary's autoscaler: %w", err)
		}
		return nil
	}
	return s.patch(ctx, s.made, func(next *unstructured.Unstructured) error {
		if plan.RefreshScaler && s.own != nil {
			if err := s.copyOwn(next); err != nil {
				return err
			}
		}
		return s.raise(next, int64(plan.Floor))
	})
}

func (s Scalers) raise(made *unstructured.Unstructured, floor int64) error {
	const defaultMax = 100
	annotations := made.GetAnnotations()
	least := number(made, s.minField, s.defaultMin)
	own, err := strconv.ParseInt(annotations[minAnnotation], 10, 64)
	if err != nil {
		own = least
	}
	wanted := max(own, min(floor, number(made, s.maxField, defaultMax)))
	delete(annotations, minAnnotation)
	if wanted > own {
		annotations = labels.Merge(annotations, labels.Set{minAnnotation: strconv.FormatInt(own, 10)})
	}
	setAnnotations(made, annotations)
	if wanted == least {
		return nil
	}
	return unstructured.SetNestedField(made.Object, wanted, "spec", s.minField)
}

// setAnnotations leaves out an empty map, as the API server does.
func setAnnotations(object *unstructured.Unstructured, annotations map[string]string) {
	if len(annotations) == 0 {
		annotations = nil
	}
	object.SetAnnotations(annotations)
}

// KeepTarget pauses the user's ScaledObject while the target is to have no pods. A HorizontalPodAutoscaler
// leaves such a target alone by itself.
func (s Scalers) KeepTarget(ctx context.Context, size stages.Size) error {
	if s.own == nil || s.own.GetKind() != keda || size == stages.AsIs {
		return nil
	}
	return s.patch(ctx, s.own, func(next *unstructured.Unstructured) error {
		annotations := labels.Merge(next.GetAnnotations(), labels.Set{pausedAnnotation: "0"})
		if size == stages.Running {
			delete(annotations, pausedAnnotation)
		}
		setAnnotations(next, annotations)
		return nil
	})
}

func (s Scalers) patch(
	ctx context.Context,
	stored *unstructured.Unstructured,
	edit func(*unstructured.Unstructured) error,
) error {
	if stored == nil {
		return nil
	}
	next := stored.DeepCopy()
	err := edit(next)
	if err == nil && !equality.Semantic.DeepEqual(stored, next) {
		err = s.writer.Patch(ctx, next, patches.IfUnchanged(stored))
	}
	if err != nil {
		return fmt.Errorf("writing %s %s: %w", stored.GetKind(), stored.GetName(), err)
	}
	return nil
}

// Package autoscaler gives a Canary's primary a copy of the target's HorizontalPodAutoscaler or KEDA ScaledObject, and
// pauses the target's own between runs. A primary that has an autoscaler of the user's is left to that.
package autoscaler

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"refit.dev/services/canary-analyzer/internal/canary/derived"
	"refit.dev/services/canary-analyzer/internal/canary/primary"
	"refit.dev/services/canary-analyzer/internal/canary/selecting"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/patches"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=autoscaling,resources=horizontalpodautoscalers,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=keda.sh,resources=scaledobjects,verbs=list;watch;create;patch;delete

const (
	scaledObject = "ScaledObject"
	// pausedAnnotation makes KEDA keep a workload at a fixed size. Refit sets it to 0. Any other value is the user's.
	// https://keda.sh/docs/2.17/concepts/scaling-deployments/#pausing-autoscaling
	pausedAnnotation = "autoscaling.keda.sh/paused-replicas"
)

// Kinds returns the kinds of autoscalers. A cluster need not have KEDA's.
func Kinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{Kind("HorizontalPodAutoscaler"), Kind(scaledObject)}
}

// Kind returns the kind that a Canary's autoscalerRef names.
func Kind(name string) schema.GroupVersionKind {
	if name == scaledObject {
		return schema.GroupVersionKind{Group: "keda.sh", Version: "v1alpha1", Kind: name}
	}
	return autoscalingv2.SchemeGroupVersion.WithKind(name)
}

// Set is the autoscalers in a Canary's namespace.
type Set struct {
	Keeper derived.Keeper
	Rules  primary.Rules
	// Stored has those of every kind that the cluster serves.
	Stored []unstructured.Unstructured
}

// source returns the autoscaler that autoscalerRef names, or nil.
func (s Set) source() *unstructured.Unstructured {
	ref := s.Keeper.Canary.Spec.AutoscalerRef
	for i, object := range s.Stored {
		if ref != nil && object.GetKind() == ref.Kind && object.GetName() == ref.Name {
			return &s.Stored[i]
		}
	}
	return nil
}

// usersOf returns the user's autoscalers of a Deployment. The HorizontalPodAutoscaler that KEDA makes for a
// ScaledObject is not one of them.
func (s Set) usersOf(deployment string) (found []*unstructured.Unstructured) {
	for i, object := range s.Stored {
		name, _, _ := unstructured.NestedString(object.Object, "spec", "scaleTargetRef", "name")
		kind, _, _ := unstructured.NestedString(object.Object, "spec", "scaleTargetRef", "kind")
		owner := metav1.GetControllerOfNoCopy(&object)
		madeByKEDA := owner != nil && owner.Kind == scaledObject
		scalesIt := name == deployment && cmp.Or(kind, workload.Deployment) == workload.Deployment
		if scalesIt && !madeByKEDA && !s.Keeper.MayWrite(&object) {
			found = append(found, &s.Stored[i])
		}
	}
	return found
}

func (s Set) targetName() string { return s.Keeper.Canary.Spec.TargetRef.Name }

// PrimaryScaling says who sets the primary's size.
func (s Set) PrimaryScaling() stages.Scaling {
	switch {
	case len(s.usersOf(s.targetName()+flagger.PrimarySuffix)) > 0:
		return stages.ByUsersAutoscaler
	case s.source() != nil || s.hasCopyOfAnother():
		return stages.ByCopiedAutoscaler
	default:
		return stages.ByReplicas
	}
}

// hasCopyOfAnother reports whether autoscalerRef has been changed to an autoscaler that does not exist. That may be a
// typing mistake, so the copy of the one before stays.
func (s Set) hasCopyOfAnother() bool {
	ref := s.Keeper.Canary.Spec.AutoscalerRef
	return ref != nil && slices.ContainsFunc(s.Stored, func(object unstructured.Unstructured) bool {
		named := object.GetKind() == ref.Kind && object.GetName() == ref.Name+flagger.PrimarySuffix
		return metav1.IsControlledBy(&object, s.Keeper.Canary) && !named
	})
}

// TargetMin is the fewest pods that the target starts a run with, or zero if it has no autoscaler.
func (s Set) TargetMin() int32 {
	source := s.source()
	if source == nil {
		return 0
	}
	minimum, _ := boundsOf(source)
	return int32(max(1, minimum))
}

// CheckExists returns a StalledError if the Canary names an autoscaler that does not exist.
func (s Set) CheckExists() error {
	ref := s.Keeper.Canary.Spec.AutoscalerRef
	if ref == nil || s.source() != nil {
		return nil
	}
	return conditions.StalledError{
		Reason:  "AutoscalerNotFound",
		Message: fmt.Sprintf("Waiting for %s %s to be created.", ref.Kind, ref.Name),
	}
}

// NotKept returns the target's autoscalers if nothing would scale the primary in their place, or the one in
// autoscalerRef if that is missing.
func (s Set) NotKept() (lost []selecting.NotKept) {
	if ref := s.Keeper.Canary.Spec.AutoscalerRef; ref != nil && s.source() == nil {
		cause := "does not exist: create it, or correct spec.autoscalerRef"
		return []selecting.NotKept{{Object: ref.Kind + "/" + ref.Name, Cause: cause}}
	}
	if s.PrimaryScaling() != stages.ByReplicas {
		return nil
	}
	for _, object := range s.usersOf(s.targetName()) {
		lost = append(lost, selecting.NotKept{
			Object: object.GetKind() + "/" + object.GetName(),
			Cause:  "scales the target, and the primary would not be scaled: name it in spec.autoscalerRef",
		})
	}
	return lost
}

// ApplyPrimary makes the primary's autoscaler a copy of the target's as that is now, or deletes a copy that is no
// longer wanted.
func (s Set) ApplyPrimary(ctx context.Context, plan stages.Plan) error {
	if s.PrimaryScaling() != stages.ByCopiedAutoscaler {
		return s.Keeper.Sync(ctx, s.Stored, nil)
	}
	source := s.source()
	if source == nil {
		return nil
	}
	copied, err := copyForPrimary(source, s.Keeper.Canary, s.Rules, plan.PrimaryMinReplicas)
	if err != nil {
		return fmt.Errorf("copying %s %s: %w", source.GetKind(), source.GetName(), err)
	}
	return s.Keeper.Sync(ctx, s.Stored, []*unstructured.Unstructured{copied})
}

// ApplyTarget pauses the user's ScaledObject while the target is to have no pods, or KEDA would start some. A
// HorizontalPodAutoscaler leaves a workload with no replicas alone by itself.
// https://kubernetes.io/docs/tasks/run-application/horizontal-pod-autoscale/#implicit-maintenance-mode-deactivation
func (s Set) ApplyTarget(ctx context.Context, size stages.Size) error {
	for _, stored := range s.usersOf(s.targetName()) {
		if stored.GetKind() != scaledObject {
			continue
		}
		next, annotations := stored.DeepCopy(), stored.GetAnnotations()
		switch paused := annotations[pausedAnnotation]; {
		case size == stages.Stopped && paused == "":
			next.SetAnnotations(labels.Merge(annotations, labels.Set{pausedAnnotation: "0"}))
		case size == stages.Running && paused == "0":
			delete(annotations, pausedAnnotation)
			next.SetAnnotations(annotations)
		default:
			continue
		}
		if err := s.Keeper.Writer.Patch(ctx, next, patches.IfUnchanged(stored)); err != nil {
			return fmt.Errorf("writing %s %s: %w", stored.GetKind(), stored.GetName(), err)
		}
	}
	return nil
}

// Package workload reads a Deployment, a StatefulSet or a DaemonSet through one type, and knows how the
// controller of each makes its pods.
package workload

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// The kinds that an InPlaceRollout can manage.
const (
	Deployment  = "Deployment"
	StatefulSet = "StatefulSet"
	DaemonSet   = "DaemonSet"
)

// Kinds lists them.
func Kinds() []string { return []string{Deployment, StatefulSet, DaemonSet} }

// New returns an empty object of a kind, or nil if it is none of Kinds.
func New(kind string) client.Object {
	switch kind {
	case Deployment:
		return &appsv1.Deployment{}
	case StatefulSet:
		return &appsv1.StatefulSet{}
	case DaemonSet:
		return &appsv1.DaemonSet{}
	default:
		return nil
	}
}

// Workload is an object of any of the kinds, with what they have in common read out.
type Workload struct {
	client.Object
	Kind     string
	Template *corev1.PodTemplateSpec
	Selector *metav1.LabelSelector
	// Replicas is how many pods it wants.
	Replicas int
	MinReady time.Duration
	Strategy Strategy
	// Status is what its own controller last reported.
	Status Status
}

// Status counts a workload's pods as its own controller sees them.
type Status struct {
	// Current is set if the controller has seen the latest spec. Admission keeps it unset during a hold.
	Current              bool
	Pods, Updated, Ready int32
}

// Of reads an object that New made.
func Of(object client.Object) Workload {
	w := Workload{Object: object}
	var minReadySeconds int32
	switch o := object.(type) {
	case *appsv1.Deployment:
		w.Kind, w.Template, w.Selector = Deployment, &o.Spec.Template, o.Spec.Selector
		w.Replicas, minReadySeconds = int(ptr.Deref(o.Spec.Replicas, 1)), o.Spec.MinReadySeconds
		w.Strategy = deploymentStrategy(&o.Spec)
		w.Status = Status{
			Current: o.Status.ObservedGeneration == o.Generation,
			Pods:    o.Status.Replicas, Updated: o.Status.UpdatedReplicas, Ready: o.Status.ReadyReplicas,
		}
	case *appsv1.StatefulSet:
		w.Kind, w.Template, w.Selector = StatefulSet, &o.Spec.Template, o.Spec.Selector
		w.Replicas, minReadySeconds = int(ptr.Deref(o.Spec.Replicas, 1)), o.Spec.MinReadySeconds
		w.Strategy = statefulSetStrategy(&o.Spec)
		w.Status = Status{
			Current: o.Status.ObservedGeneration == o.Generation,
			Pods:    o.Status.Replicas, Updated: o.Status.UpdatedReplicas, Ready: o.Status.ReadyReplicas,
		}
	case *appsv1.DaemonSet:
		w.Kind, w.Template, w.Selector = DaemonSet, &o.Spec.Template, o.Spec.Selector
		w.Replicas, minReadySeconds = int(o.Status.DesiredNumberScheduled), o.Spec.MinReadySeconds
		w.Strategy = daemonSetStrategy(&o.Spec)
		w.Status = Status{
			Current: o.Status.ObservedGeneration == o.Generation,
			Pods:    o.Status.CurrentNumberScheduled, Updated: o.Status.UpdatedNumberScheduled, Ready: o.Status.NumberReady,
		}
	}
	w.MinReady = time.Duration(minReadySeconds) * time.Second
	return w
}

// String names the workload as messages do.
func (w Workload) String() string { return w.Kind + " " + w.GetName() }

// Is reports whether a reference names this workload.
func (w Workload) Is(ref refit.TargetReference) bool {
	return ref.Kind == w.Kind && ref.Name == w.GetName()
}

// Reference names this workload.
func (w Workload) Reference() refit.TargetReference {
	return refit.TargetReference{Kind: w.Kind, Name: w.GetName()}
}

// ControllerReference makes the workload the controller of another object. It does not block the workload's
// deletion, which would take the right to update the workload's finalizers.
func (w Workload) ControllerReference() metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: appsv1.SchemeGroupVersion.String(),
		Kind:       w.Kind,
		Name:       w.GetName(),
		UID:        w.GetUID(),
		Controller: new(true),
	}
}

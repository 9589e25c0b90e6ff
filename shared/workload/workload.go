// Package workload reads a Deployment, a StatefulSet or a DaemonSet through one type, and repeats the rules by which
// Kubernetes' controllers create and label their pods.
//
// Start with Workload in workload.go.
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

// Kinds lists the kinds that an InPlaceRollout can manage.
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

// Workload is a Deployment, StatefulSet or DaemonSet, with the fields that the three have in common.
type Workload struct {
	client.Object
	Kind     string
	Template *corev1.PodTemplateSpec
	Selector *metav1.LabelSelector
	// Replicas is spec.replicas, or for a DaemonSet the number of nodes that should run a pod.
	Replicas int
	MinReady time.Duration
	Strategy Strategy
	// Status is what the workload's own controller last reported.
	Status Status
}

// Status counts a workload's pods as its own controller sees them.
type Status struct {
	// Current is set if status.observedGeneration equals the generation. During a hold, admission keeps
	// observedGeneration lower on purpose, so Current is false.
	Current              bool
	ObservedGeneration   int64
	Pods, Updated, Ready int32
}

// Of wraps a *Deployment, *StatefulSet or *DaemonSet. The result shares the object, and does not copy it.
func Of(object client.Object) Workload {
	w := Workload{Object: object}
	var minReadySeconds int32
	switch o := object.(type) {
	case *appsv1.Deployment:
		w.Kind = Deployment
		w.Template, w.Selector = &o.Spec.Template, o.Spec.Selector
		w.Replicas = int(ptr.Deref(o.Spec.Replicas, 1))
		minReadySeconds = o.Spec.MinReadySeconds
		w.Strategy = deploymentStrategy(&o.Spec)
		w.Status = Status{
			Current:            o.Status.ObservedGeneration == o.Generation,
			ObservedGeneration: o.Status.ObservedGeneration,
			Pods:               o.Status.Replicas,
			Updated:            o.Status.UpdatedReplicas,
			Ready:              o.Status.ReadyReplicas,
		}
	case *appsv1.StatefulSet:
		w.Kind = StatefulSet
		w.Template, w.Selector = &o.Spec.Template, o.Spec.Selector
		w.Replicas = int(ptr.Deref(o.Spec.Replicas, 1))
		minReadySeconds = o.Spec.MinReadySeconds
		w.Strategy = statefulSetStrategy(&o.Spec)
		w.Status = Status{
			Current:            o.Status.ObservedGeneration == o.Generation,
			ObservedGeneration: o.Status.ObservedGeneration,
			Pods:               o.Status.Replicas,
			Updated:            o.Status.UpdatedReplicas,
			Ready:              o.Status.ReadyReplicas,
		}
	case *appsv1.DaemonSet:
		w.Kind = DaemonSet
		w.Template, w.Selector = &o.Spec.Template, o.Spec.Selector
		w.Replicas = int(o.Status.DesiredNumberScheduled)
		minReadySeconds = o.Spec.MinReadySeconds
		w.Strategy = daemonSetStrategy(&o.Spec)
		w.Status = Status{
			Current:            o.Status.ObservedGeneration == o.Generation,
			ObservedGeneration: o.Status.ObservedGeneration,
			Pods:               o.Status.CurrentNumberScheduled,
			Updated:            o.Status.UpdatedNumberScheduled,
			Ready:              o.Status.NumberReady,
		}
	}
	w.MinReady = time.Duration(minReadySeconds) * time.Second
	return w
}

// String returns the kind and the name, such as "Deployment web", for messages.
func (w Workload) String() string { return w.Kind + " " + w.GetName() }

// Is reports whether a reference names this workload.
func (w Workload) Is(ref refit.TargetReference) bool {
	return ref.Kind == w.Kind && ref.Name == w.GetName()
}

// Reference names this workload.
func (w Workload) Reference() refit.TargetReference {
	return refit.TargetReference{Kind: w.Kind, Name: w.GetName()}
}

// ControllerReference returns an owner reference that makes the workload the controller of another object. It leaves
// blockOwnerDeletion unset, because setting it can require the right to update the workload's finalizers.
func (w Workload) ControllerReference() metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: appsv1.SchemeGroupVersion.String(),
		Kind:       w.Kind,
		Name:       w.GetName(),
		UID:        w.GetUID(),
		Controller: new(true),
	}
}

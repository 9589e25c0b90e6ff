// Package services keeps a Canary's three Services. What others put on them stays.
package services

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/reference"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/patches"
)

// +kubebuilder:rbac:groups="",resources=services,verbs=list;watch;create;patch

const (
	// keysAnnotation lists the labels and annotations that came from the Canary, so that one that it drops
	// can be told from one that somebody else put there.
	keysAnnotation = "refit.dev/metadata-keys"
	// originalAnnotation keeps the selector that a user's own Service had.
	originalAnnotation = "refit.dev/original-selector"
)

// Wanted is one Service.
type Wanted struct {
	Name string
	// Spec has its selector and its ports.
	Spec     corev1.ServiceSpec
	Metadata flagger.Metadata
	// Adopted leaves out what Flagger would not have written.
	Adopted bool
	// Copy is set if it is a copy of a Service target, which Flagger leaves with no owner after a promotion.
	Copy bool
}

// Keeper keeps one Canary's Services.
type Keeper struct {
	Reader client.Reader
	Writer client.Writer
	Canary *flagger.Canary
}

// Ensure makes a Service as wanted, and writes nothing if it is.
func (k Keeper) Ensure(ctx context.Context, wanted Wanted) error {
	var stored corev1.Service
	err := k.Reader.Get(ctx, client.ObjectKey{Namespace: k.Canary.Namespace, Name: wanted.Name}, &stored)
	if apierrors.IsNotFound(err) {
		created := &corev1.Service{ObjectMeta: metav1.ObjectMeta{
			Namespace:       k.Canary.Namespace,
			Name:            wanted.Name,
			OwnerReferences: []metav1.OwnerReference{k.Canary.OwnerReference()},
		}}
		if k.Canary.Spec.Service.Headless {
			created.Spec.ClusterIP = corev1.ClusterIPNone
		}
		k.shape(created, wanted)
		err = k.Writer.Create(ctx, created)
	} else if err == nil {
		owner := metav1.GetControllerOfNoCopy(&stored)
		if owner != nil && owner.Kind == "Canary" && owner.Name != k.Canary.Name {
			return reference.Unusable{
				Reason:  "ServiceTaken",
				Message: fmt.Sprintf("Service %s belongs to Canary %s.", stored.Name, owner.Name),
			}
		}
		err = k.patch(ctx, &stored, func(next *corev1.Service) { k.shape(next, wanted) })
	}
	if err != nil {
		return fmt.Errorf("keeping Service %s: %w", wanted.Name, err)
	}
	return nil
}

func (k Keeper) shape(service *corev1.Service, wanted Wanted) {
	if wanted.Copy && !wanted.Adopted && metav1.GetControllerOfNoCopy(service) == nil {
		service.OwnerReferences = append(service.OwnerReferences, k.Canary.OwnerReference())
	}
	owned := metav1.IsControlledBy(service, k.Canary)
	if !owned && !maps.Equal(service.Spec.Selector, wanted.Spec.Selector) &&
		!metav1.HasAnnotation(service.ObjectMeta, originalAnnotation) &&
		!switched(service) {
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, originalAnnotation, labels.Set(service.Spec.Selector).String())
	}
	spec := &service.Spec
	spec.Selector, spec.Ports = wanted.Spec.Selector, keepingNodePorts(spec.Ports, wanted.Spec.Ports)
	if spec.ExternalName = wanted.Spec.ExternalName; spec.ExternalName != "" {
		spec.Type, spec.ClusterIP, spec.ClusterIPs = corev1.ServiceTypeExternalName, "", nil
	} else if spec.Type == corev1.ServiceTypeExternalName {
		spec.Type = corev1.ServiceTypeClusterIP
	}
	distribution := k.Canary.Spec.Service.TrafficDistribution
	if distribution != "" && owned && (!wanted.Adopted || service.UID == "") {
		spec.TrafficDistribution = &distribution
	}
	if owned {
		label(service, wanted)
	}
	if !wanted.Copy {
		service.Annotations = labels.Merge(service.Annotations, flagger.FluxPair())
	}
}

// switched reports whether a Service already leads to a primary.
func switched(service *corev1.Service) bool {
	return slices.ContainsFunc(
		slices.Collect(maps.Values(service.Spec.Selector)),
		func(value string) bool { return strings.HasSuffix(value, flagger.PrimarySuffix) },
	)
}

func label(service *corev1.Service, wanted Wanted) {
	var before flagger.MetadataKeys
	// Without the list, nothing is removed.
	_ = json.Unmarshal([]byte(service.Annotations[keysAnnotation]), &before)
	for _, key := range before.Labels {
		delete(service.Labels, key)
	}
	for _, key := range append(before.Annotations, keysAnnotation) {
		delete(service.Annotations, key)
	}
	service.Labels, service.Annotations = labels.Merge(
		service.Labels,
		wanted.Metadata.Labels,
	), labels.Merge(
		service.Annotations,
		wanted.Metadata.Annotations,
	)
	if !wanted.Adopted {
		keys, _ := json.Marshal(
			flagger.MetadataKeys{
				Labels:      slices.Sorted(maps.Keys(wanted.Metadata.Labels)),
				Annotations: slices.Sorted(maps.Keys(wanted.Metadata.Annotations)),
			},
		)
		service.Annotations[keysAnnotation] = string(keys)
	}
}

// keepingNodePorts returns stored itself if it differs only in its order.
func keepingNodePorts(stored, wanted []corev1.ServicePort) []corev1.ServicePort {
	ports, same := slices.Clone(wanted), len(stored) == len(wanted)
	for i := range ports {
		j := slices.IndexFunc(
			stored,
			func(port corev1.ServicePort) bool { return port.Name == ports[i].Name || port.Port == ports[i].Port },
		)
		if j >= 0 {
			ports[i].NodePort = stored[j].NodePort
		}
		same = same && j >= 0 && equality.Semantic.DeepEqual(ports[i], stored[j])
	}
	if same {
		return stored
	}
	return ports
}

// HandBack points the apex Service at the target's pods, and lets it outlive the Canary: clients know its address.
func (k Keeper) HandBack(ctx context.Context, selector map[string]string) error {
	var stored corev1.Service
	err := k.Reader.Get(ctx, client.ObjectKey{Namespace: k.Canary.Namespace, Name: k.Canary.ServiceName()}, &stored)
	if err == nil {
		err = k.patch(ctx, &stored, func(next *corev1.Service) {
			if !switched(next) {
				return
			}
			for key := range flagger.FluxPair() {
				delete(next.Annotations, key)
			}
			original, err := labels.ConvertSelectorToLabelsMap(next.Annotations[originalAnnotation])
			if err == nil && len(original) > 0 {
				selector = original
			}
			delete(next.Annotations, originalAnnotation)
			delete(next.Annotations, keysAnnotation)
			next.Spec.Selector = selector
			next.OwnerReferences = slices.DeleteFunc(
				next.OwnerReferences,
				func(owner metav1.OwnerReference) bool { return owner.UID == k.Canary.UID },
			)
		})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("handing back Service %s: %w", k.Canary.ServiceName(), err)
	}
	return nil
}

func (k Keeper) patch(ctx context.Context, stored *corev1.Service, edit func(*corev1.Service)) error {
	next := stored.DeepCopy()
	edit(next)
	if equality.Semantic.DeepEqual(stored, next) {
		return nil
	}
	return k.Writer.Patch(ctx, next, patches.IfUnchanged(stored))
}

// Package services keeps a Canary's three Services. For a Canary called web, web-primary selects the primary's pods,
// web-canary selects the target's, and web is the apex Service that clients call. What others put on them stays.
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

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/conditions"
	"refit.dev/shared/patches"
)

// +kubebuilder:rbac:groups="",resources=services,verbs=list;watch;create;patch

const (
	// keysAnnotation lists the labels and annotations that came from the Canary. Without it, one that the user removes
	// from the Canary could not be told from one that somebody else put on the Service.
	keysAnnotation = "refit.dev/metadata-keys"
	// originalSelectorAnnotation keeps the selector that the user's own Service had, for handing it back.
	originalSelectorAnnotation = "refit.dev/original-selector"
)

// Wanted is what one Service should look like.
type Wanted struct {
	Name string
	// Spec has the selector, the ports and any external name. Its other fields are ignored.
	Spec     corev1.ServiceSpec
	Metadata flagger.Metadata
	// Inherited leaves out what Flagger would not have written, so that taking over from Flagger changes nothing.
	Inherited bool
	// CopyOfTarget is set for the copies of a Service target. Flagger leaves those with no owner after a promotion.
	CopyOfTarget bool
}

// Keeper keeps one Canary's Services.
type Keeper struct {
	Reader client.Reader
	Writer client.Writer
	Canary *flagger.Canary
}

// Ensure creates or patches a Service. It writes nothing if the Service is as wanted.
func (k Keeper) Ensure(ctx context.Context, wanted Wanted) error {
	var stored corev1.Service
	err := k.Reader.Get(ctx, client.ObjectKey{Namespace: k.Canary.Namespace, Name: wanted.Name}, &stored)
	if apierrors.IsNotFound(err) {
		return k.create(ctx, wanted)
	}
	if err != nil {
		return fmt.Errorf("reading Service %s: %w", wanted.Name, err)
	}
	owner := metav1.GetControllerOfNoCopy(&stored)
	if owner != nil && owner.Kind == "Canary" && owner.Name != k.Canary.Name {
		return conditions.StalledError{
			Reason:  "ServiceTaken",
			Message: fmt.Sprintf("Service %s belongs to Canary %s.", stored.Name, owner.Name),
		}
	}
	next := stored.DeepCopy()
	k.apply(next, wanted)
	return k.patch(ctx, &stored, next)
}

func (k Keeper) create(ctx context.Context, wanted Wanted) error {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{
		Namespace:       k.Canary.Namespace,
		Name:            wanted.Name,
		OwnerReferences: []metav1.OwnerReference{k.Canary.OwnerReference()},
	}}
	if k.Canary.Spec.Service.Headless {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	}
	k.apply(service, wanted)
	if err := k.Writer.Create(ctx, service); err != nil {
		return fmt.Errorf("creating Service %s: %w", wanted.Name, err)
	}
	return nil
}

// apply edits a Service to be as wanted. On a Service that the user created it changes only where the traffic goes.
func (k Keeper) apply(service *corev1.Service, wanted Wanted) {
	if wanted.CopyOfTarget && !wanted.Inherited && metav1.GetControllerOfNoCopy(service) == nil {
		service.OwnerReferences = append(service.OwnerReferences, k.Canary.OwnerReference())
	}
	owned := metav1.IsControlledBy(service, k.Canary)
	if !owned && !maps.Equal(service.Spec.Selector, wanted.Spec.Selector) {
		saveOriginalSelector(service)
	}

	spec := &service.Spec
	spec.Selector = wanted.Spec.Selector
	spec.Ports = keepingNodePorts(spec.Ports, wanted.Spec.Ports)
	spec.ExternalName = wanted.Spec.ExternalName
	if spec.ExternalName != "" {
		spec.Type = corev1.ServiceTypeExternalName
		spec.ClusterIP = ""
		spec.ClusterIPs = nil
	} else if spec.Type == corev1.ServiceTypeExternalName {
		spec.Type = corev1.ServiceTypeClusterIP
	}

	if owned {
		isNew := service.UID == ""
		distribution := k.Canary.Spec.Service.TrafficDistribution
		if distribution != "" && (isNew || !wanted.Inherited) {
			spec.TrafficDistribution = &distribution
		}
		applyMetadata(service, wanted)
	}
	// These annotations stop Flux from putting the user's selector back.
	if !wanted.CopyOfTarget {
		service.Annotations = labels.Merge(service.Annotations, flagger.FluxPair())
	}
}

func saveOriginalSelector(service *corev1.Service) {
	if !metav1.HasAnnotation(service.ObjectMeta, originalSelectorAnnotation) && !selectsPrimary(service) {
		selector := labels.Set(service.Spec.Selector).String()
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, originalSelectorAnnotation, selector)
	}
}

func selectsPrimary(service *corev1.Service) bool {
	for _, value := range service.Spec.Selector {
		if strings.HasSuffix(value, flagger.PrimarySuffix) {
			return true
		}
	}
	return false
}

// applyMetadata replaces the labels and annotations that the Canary gave a Service before with those that it gives now.
func applyMetadata(service *corev1.Service, wanted Wanted) {
	// If the list is missing or damaged, nothing is removed.
	var before flagger.MetadataKeys
	_ = json.Unmarshal([]byte(service.Annotations[keysAnnotation]), &before)
	for _, key := range before.Labels {
		delete(service.Labels, key)
	}
	for _, key := range before.Annotations {
		delete(service.Annotations, key)
	}
	delete(service.Annotations, keysAnnotation)

	service.Labels = labels.Merge(service.Labels, wanted.Metadata.Labels)
	service.Annotations = labels.Merge(service.Annotations, wanted.Metadata.Annotations)
	if wanted.Inherited {
		return
	}
	// Lists of strings always encode.
	keys, _ := json.Marshal(flagger.MetadataKeys{
		Labels:      slices.Sorted(maps.Keys(wanted.Metadata.Labels)),
		Annotations: slices.Sorted(maps.Keys(wanted.Metadata.Annotations)),
	})
	service.Annotations[keysAnnotation] = string(keys)
}

// HandBack points the apex Service at the target's pods, by its original selector or else by targetSelector. It also
// removes the Canary as its owner: clients know the Service's address, so it has to outlive the Canary.
func (k Keeper) HandBack(ctx context.Context, targetSelector map[string]string) error {
	var stored corev1.Service
	err := k.Reader.Get(ctx, client.ObjectKey{Namespace: k.Canary.Namespace, Name: k.Canary.ServiceName()}, &stored)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading Service %s: %w", k.Canary.ServiceName(), err)
	}
	if !selectsPrimary(&stored) {
		return nil
	}

	next := stored.DeepCopy()
	next.Spec.Selector = targetSelector
	original, err := labels.ConvertSelectorToLabelsMap(next.Annotations[originalSelectorAnnotation])
	if err == nil && len(original) > 0 {
		next.Spec.Selector = original
	}
	for key := range flagger.FluxPair() {
		delete(next.Annotations, key)
	}
	delete(next.Annotations, originalSelectorAnnotation)
	delete(next.Annotations, keysAnnotation)
	next.OwnerReferences = slices.DeleteFunc(next.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.UID == k.Canary.UID
	})
	return client.IgnoreNotFound(k.patch(ctx, &stored, next))
}

func (k Keeper) patch(ctx context.Context, stored, next *corev1.Service) error {
	if equality.Semantic.DeepEqual(stored, next) {
		return nil
	}
	if err := k.Writer.Patch(ctx, next, patches.IfUnchanged(stored)); err != nil {
		return fmt.Errorf("writing Service %s: %w", stored.Name, err)
	}
	return nil
}

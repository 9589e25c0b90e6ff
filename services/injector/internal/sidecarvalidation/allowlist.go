package sidecarvalidation

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// +kubebuilder:rbac:groups="",resources=configmaps,resourceNames=kruise-configuration,verbs=get

const (
	allowListName = "kruise-configuration"
	allowListKey  = "SidecarSet_PatchPodMetadata_WhiteList"
)

// allowList is the cluster operator's list of the pod annotations that SidecarSets may patch. Its ConfigMap and its
// format are OpenKruise's.
type allowList struct {
	namespace string
	text      string
}

// readAllowList reads the list from Refit's namespace, or else from OpenKruise's. With neither, the list is empty.
func (v *Validator) readAllowList(ctx context.Context) (allowList, error) {
	for _, namespace := range []string{v.Namespace, v.KruiseNamespace} {
		if namespace == "" {
			continue
		}
		var stored corev1.ConfigMap
		err := v.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: allowListName}, &stored)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return allowList{}, fmt.Errorf("reading the allow-list: %w", err)
		}
		return allowList{namespace: namespace, text: stored.Data[allowListKey]}, nil
	}
	return allowList{namespace: v.Namespace}, nil
}

func (l allowList) check(set *kruise.SidecarSet, allowAny bool) field.ErrorList {
	path := field.NewPath("spec", "patchPodMetadata")
	place := fmt.Sprintf("%s in ConfigMap %s/%s", allowListKey, l.namespace, allowListName)
	patterns, err := l.patternsFor(set.Labels)
	if err != nil {
		return field.ErrorList{field.Forbidden(path, fmt.Sprintf("cannot be checked until %s is repaired: %v", place, err))}
	}
	if len(patterns) == 0 && allowAny {
		return nil
	}
	var errs field.ErrorList
	for i, patch := range set.Spec.PatchPodMetadata {
		for _, key := range slices.Sorted(maps.Keys(patch.Annotations)) {
			if !slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(key) }) {
				errs = append(
					errs,
					field.Forbidden(
						path.Index(i).Child("annotations").Key(key),
						"is not on the allow-list; add a rule for it to "+place,
					),
				)
			}
		}
	}
	return errs
}

// patternsFor returns the allowed annotation keys for a SidecarSet with these labels.
func (l allowList) patternsFor(set labels.Set) ([]*regexp.Regexp, error) {
	if l.text == "" {
		return nil, nil
	}
	var list struct {
		Rules []struct {
			Selector *metav1.LabelSelector `json:"selector"`
			Patterns []string              `json:"allowedAnnotationKeyExprs"`
		} `json:"rules"`
	}
	if err := json.Unmarshal([]byte(l.text), &list); err != nil {
		return nil, err
	}
	var patterns []*regexp.Regexp
	for _, rule := range list.Rules {
		selector, err := metav1.LabelSelectorAsSelector(rule.Selector)
		if err != nil {
			return nil, err
		}
		if rule.Selector != nil && !selector.Matches(set) {
			continue
		}
		for _, text := range rule.Patterns {
			pattern, err := regexp.Compile(text)
			if err != nil {
				return nil, err
			}
			patterns = append(patterns, pattern)
		}
	}
	return patterns, nil
}

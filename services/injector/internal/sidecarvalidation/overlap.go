package sidecarvalidation

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/sidecarset"
)

// maxConflicts keeps the answer readable when a set collides with a whole fleet of others.
const maxConflicts = 10

// newConflicts returns what set has in common with others that could select the same pod, leaving out
// what old had too.
func newConflicts(old, set *kruise.SidecarSet, all []kruise.SidecarSet) field.ErrorList {
	var errs field.ErrorList
	for i := range all {
		other := &all[i]
		if !canShareAPod(set, other) {
			continue
		}
		var before field.ErrorList
		if canShareAPod(old, other) {
			before = conflicts(old, other)
		}
		errs = append(errs, slices.DeleteFunc(conflicts(set, other), func(err *field.Error) bool {
			return slices.ContainsFunc(before, func(known *field.Error) bool { return known.Detail == err.Detail })
		})...)
	}
	slices.SortFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	return errs[:min(len(errs), maxConflicts)]
}

// canShareAPod reports whether one pod could get both sets. A canary set displaces its base.
func canShareAPod(a, b *kruise.SidecarSet) bool {
	return a.Name != b.Name && b.DeletionTimestamp == nil &&
		sidecarset.SelectorsOverlap(
			sidecarset.NamespaceSelector(&a.Spec),
			sidecarset.NamespaceSelector(&b.Spec),
		) && sidecarset.SelectorsOverlap(a.Spec.Selector, b.Spec.Selector) &&
		baseOf(a) != b.Name && baseOf(b) != a.Name
}

func conflicts(set, other *kruise.SidecarSet) field.ErrorList {
	mine, theirs := sidecarset.TemplateOf(&set.Spec), sidecarset.TemplateOf(&other.Spec)
	var errs field.ErrorList
	conflict := func(path *field.Path, what, remedy string) {
		errs = append(errs, field.Forbidden(
			path,
			fmt.Sprintf(
				"SidecarSet %s can select the same pods, and %s; %s, or make the selectors exclude each other",
				other.Name,
				what,
				remedy,
			),
		))
	}
	spec := field.NewPath("spec")
	for list, sidecars := range map[string][]kruise.SidecarContainer{"containers": mine.Containers, "initContainers": mine.InitContainers} {
		for i := range sidecars {
			if slices.ContainsFunc(
				theirs.All(),
				func(their kruise.SidecarContainer) bool { return shareName(&sidecars[i], &their) },
			) {
				conflict(spec.Child(list).Index(i).Child("name"), "also has a container named "+sidecars[i].Name, "rename one")
			}
		}
	}
	for i, volume := range mine.Volumes {
		for _, their := range theirs.Volumes {
			if their.Name == volume.Name && !equality.Semantic.DeepEqual(their, volume) {
				conflict(spec.Child("volumes").Index(i), "has a different volume named "+volume.Name, "rename one")
			}
		}
	}
	for i, patch := range mine.PatchPodMetadata {
		for key := range patch.Annotations {
			if slices.ContainsFunc(
				theirs.PatchPodMetadata,
				func(their kruise.PodMetadataPatch) bool { return bothOverwrite(key, patch, their) },
			) {
				conflict(
					spec.Child("patchPodMetadata").Index(i).Child("annotations").Key(key),
					"also sets "+key,
					"use Retain in one or MergePatchJson in both",
				)
			}
		}
	}
	return errs
}

// shareName looks at declared names too, since a pod's annotations go by them.
func shareName(a, b *kruise.SidecarContainer) bool {
	return a.Name == b.Name || slices.ContainsFunc(sidecarset.ContainerNames(a), func(name string) bool {
		return slices.Contains(sidecarset.ContainerNames(b), name)
	})
}

func bothOverwrite(key string, a, b kruise.PodMetadataPatch) bool {
	_, both := b.Annotations[key]
	return both && a.PatchPolicy != kruise.Retain && b.PatchPolicy != kruise.Retain &&
		(a.PatchPolicy != kruise.MergePatchJSON || b.PatchPolicy != kruise.MergePatchJSON)
}

package sidecarvalidation

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/sidecarset"
)

// maxConflicts keeps the refusal readable when a SidecarSet conflicts with many others.
const maxConflicts = 10

// conflictKind is what two SidecarSets cannot both put in one pod.
type conflictKind int

const (
	containerConflict conflictKind = iota
	volumeConflict
	annotationConflict
)

// conflict is one container, volume or annotation that a SidecarSet shares with another.
type conflict struct {
	kind conflictKind
	name string
	// path is the field in the SidecarSet that is being validated.
	path *field.Path
}

func (c conflict) sameAs(other conflict) bool { return c.kind == other.kind && c.name == other.name }

func (c conflict) fieldError(otherSet string) *field.Error {
	var problem string
	switch c.kind {
	case containerConflict:
		problem = "also has a container named " + c.name + "; rename one"
	case volumeConflict:
		problem = "has a different volume named " + c.name + "; rename one"
	case annotationConflict:
		problem = "also sets " + c.name + "; use Retain in one or MergePatchJson in both"
	}
	return field.Forbidden(c.path, fmt.Sprintf(
		"SidecarSet %s can select the same pods, and %s, or make the selectors exclude each other", otherSet, problem))
}

// newConflicts returns set's conflicts with the other SidecarSets that could select the same pod. It leaves out the
// conflicts that old had too, so that an existing conflict does not block every edit.
func newConflicts(old, set *kruise.SidecarSet, all []kruise.SidecarSet) field.ErrorList {
	var errs field.ErrorList
	for i := range all {
		other := &all[i]
		if !canShareAPod(set, other) {
			continue
		}
		var before []conflict
		if canShareAPod(old, other) {
			before = conflicts(old, other)
		}
		for _, found := range conflicts(set, other) {
			if !slices.ContainsFunc(before, found.sameAs) {
				errs = append(errs, found.fieldError(other.Name))
			}
		}
	}
	slices.SortFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	return errs[:min(len(errs), maxConflicts)]
}

// canShareAPod reports whether one pod could be injected from both SidecarSets. A canary SidecarSet replaces its base,
// so those two never share a pod.
func canShareAPod(a, b *kruise.SidecarSet) bool {
	if a.Name == b.Name || b.DeletionTimestamp != nil {
		return false
	}
	return sidecarset.SelectorsOverlap(sidecarset.NamespaceSelector(&a.Spec), sidecarset.NamespaceSelector(&b.Spec)) &&
		sidecarset.SelectorsOverlap(a.Spec.Selector, b.Spec.Selector) &&
		baseOf(a) != b.Name && baseOf(b) != a.Name
}

func conflicts(set, other *kruise.SidecarSet) []conflict {
	mine, theirs := sidecarset.TemplateOf(&set.Spec), sidecarset.TemplateOf(&other.Spec)
	spec := field.NewPath("spec")
	return slices.Concat(
		containerConflicts(spec.Child("containers"), mine.Containers, theirs.All()),
		containerConflicts(spec.Child("initContainers"), mine.InitContainers, theirs.All()),
		volumeConflicts(spec.Child("volumes"), mine.Volumes, theirs.Volumes),
		annotationConflicts(spec.Child("patchPodMetadata"), mine.PatchPodMetadata, theirs.PatchPodMetadata),
	)
}

func containerConflicts(path *field.Path, mine, theirs []kruise.SidecarContainer) (found []conflict) {
	for i := range mine {
		clashes := func(their kruise.SidecarContainer) bool { return shareName(&mine[i], &their) }
		if slices.ContainsFunc(theirs, clashes) {
			found = append(found, conflict{containerConflict, mine[i].Name, path.Index(i).Child("name")})
		}
	}
	return found
}

func volumeConflicts(path *field.Path, mine, theirs []corev1.Volume) (found []conflict) {
	for i, volume := range mine {
		for _, their := range theirs {
			if their.Name == volume.Name && !equality.Semantic.DeepEqual(their, volume) {
				found = append(found, conflict{volumeConflict, volume.Name, path.Index(i)})
			}
		}
	}
	return found
}

func annotationConflicts(path *field.Path, mine, theirs []kruise.PodMetadataPatch) (found []conflict) {
	for i, patch := range mine {
		for key := range patch.Annotations {
			clashes := func(their kruise.PodMetadataPatch) bool { return bothOverwrite(key, patch, their) }
			if slices.ContainsFunc(theirs, clashes) {
				found = append(found, conflict{annotationConflict, key, path.Index(i).Child("annotations").Key(key)})
			}
		}
	}
	return found
}

// shareName reports whether two sidecars clash by name. It compares their names in the spec as well as their
// containers' names, which differ for a hot sidecar, since a pod's annotations use the former.
func shareName(a, b *kruise.SidecarContainer) bool {
	return a.Name == b.Name || slices.ContainsFunc(sidecarset.ContainerNames(a), func(name string) bool {
		return slices.Contains(sidecarset.ContainerNames(b), name)
	})
}

// bothOverwrite reports whether one of two patches would undo the other's value of an annotation.
func bothOverwrite(key string, a, b kruise.PodMetadataPatch) bool {
	_, both := b.Annotations[key]
	return both && a.PatchPolicy != kruise.Retain && b.PatchPolicy != kruise.Retain &&
		(a.PatchPolicy != kruise.MergePatchJSON || b.PatchPolicy != kruise.MergePatchJSON)
}

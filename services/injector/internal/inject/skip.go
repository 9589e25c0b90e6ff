package inject

import (
	"refit.dev/services/injector/internal/mutation"
	"refit.dev/shared/sidecarset"
)

// Skip annotates the pod with why a SidecarSet was not injected. It returns false if the pod had that annotation
// already.
func (in *Injection) Skip(set, cause string) bool {
	before := len(in.Patch)
	in.annotate(map[string]string{sidecarset.SkippedAnnotationPrefix + set: cause})
	return len(in.Patch) > before
}

func (in *Injection) unskip(set string) {
	in.Patch.RemoveKey(mutation.Annotations, in.Pod.Annotations, sidecarset.SkippedAnnotationPrefix+set)
}

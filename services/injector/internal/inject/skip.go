package inject

import (
	"refit.dev/services/injector/internal/mutation"
	"refit.dev/shared/sidecarset"
)

// Skip records why a set was left out. It reports false if the pod said so already.
func (in *Injection) Skip(set, cause string) bool {
	before := len(in.Patch)
	in.annotate(map[string]string{sidecarset.SkippedAnnotationPrefix + set: cause})
	return len(in.Patch) > before
}

func (in *Injection) unskip(set string) {
	in.Patch.RemoveKey(mutation.Annotations, in.Pod.Annotations, sidecarset.SkippedAnnotationPrefix+set)
}

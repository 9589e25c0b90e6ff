package upgrade

import (
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// progressOnly accepts the SidecarSet updates that change only its pod counts and messages. A large rollout makes such
// a write in every reconcile, and each would otherwise trigger the next reconcile at once.
func progressOnly() predicate.Predicate {
	return predicate.Funcs{
		CreateFunc:  func(event.CreateEvent) bool { return false },
		DeleteFunc:  func(event.DeleteEvent) bool { return false },
		GenericFunc: func(event.GenericEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool {
			before, wasSet := e.ObjectOld.(*kruise.SidecarSet)
			after, isSet := e.ObjectNew.(*kruise.SidecarSet)
			return wasSet && isSet && onlyCountsDiffer(before, after)
		},
	}
}

func onlyCountsDiffer(before, after *kruise.SidecarSet) bool {
	meta := before.ObjectMeta
	meta.ResourceVersion = after.ResourceVersion
	meta.ManagedFields = after.ManagedFields
	old, next := &before.Status, &after.Status
	return equality.Semantic.DeepEqual(meta, after.ObjectMeta) &&
		old.Phase == next.Phase &&
		old.StableRevision == next.StableRevision &&
		old.CandidateRevision == next.CandidateRevision &&
		equality.Semantic.DeepEqual(old.Run, next.Run)
}

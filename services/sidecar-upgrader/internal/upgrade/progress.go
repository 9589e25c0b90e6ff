package upgrade

import (
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// progressOnly passes the status writes that only count pods. A large rollout makes one on every pass, and
// each would otherwise bring the next pass at once.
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
	meta, old, status := before.ObjectMeta, &before.Status, &after.Status
	meta.ResourceVersion, meta.ManagedFields = after.ResourceVersion, after.ManagedFields
	return equality.Semantic.DeepEqual(meta, after.ObjectMeta) && old.Phase == status.Phase &&
		old.StableRevision == status.StableRevision && old.CandidateRevision == status.CandidateRevision && equality.Semantic.DeepEqual(old.Run, status.Run)
}

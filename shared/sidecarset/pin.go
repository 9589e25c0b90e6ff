package sidecarset

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// Pinned returns the revision that a SidecarSet's injectionStrategy.revision names, or nil. revisionName wins over
// customVersion. If several revisions have the custom version, the newest is chosen.
func Pinned(pin *kruise.InjectRevision, revisions []appsv1.ControllerRevision) *appsv1.ControllerRevision {
	if pin == nil {
		return nil
	}
	name, version := ptr.Deref(pin.RevisionName, ""), ptr.Deref(pin.CustomVersion, "")
	var newest *appsv1.ControllerRevision
	for i := range revisions {
		revision := &revisions[i]
		if name != "" && revision.Name == name {
			return revision
		}
		hasVersion := name == "" && version != "" && revision.Labels[CustomVersionLabel] == version
		if hasVersion && (newest == nil || revision.Revision > newest.Revision) {
			newest = revision
		}
	}
	return newest
}

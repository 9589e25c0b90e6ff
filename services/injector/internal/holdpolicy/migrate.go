package holdpolicy

import (
	"gomodules.xyz/jsonpatch/v2"
	appsv1 "k8s.io/api/apps/v1"

	"refit.dev/shared/hold"
)

// restoreSpec migrates a hold of format version 1, which had changed the workload's spec. It is done in admission
// because a field that admission changes keeps its owners, so the user's next server-side apply meets no conflict.
func (o *Outcome) restoreSpec(w Write) {
	if !hold.InSpec(w.Old) {
		return
	}
	hold.RestoreSpec(w.Old, w.Next.Object)
	switch next := w.Next.Object.(type) {
	case *appsv1.Deployment:
		o.Patch = append(o.Patch, jsonpatch.NewOperation("add", "/spec/paused", next.Spec.Paused))
	case *appsv1.StatefulSet:
		o.Patch = append(o.Patch, jsonpatch.NewOperation("add", "/spec/updateStrategy", next.Spec.UpdateStrategy))
	case *appsv1.DaemonSet:
		o.Patch = append(o.Patch, jsonpatch.NewOperation("add", "/spec/updateStrategy", next.Spec.UpdateStrategy))
	}
}

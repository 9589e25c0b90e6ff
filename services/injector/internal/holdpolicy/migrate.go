package holdpolicy

import (
	"gomodules.xyz/jsonpatch/v2"
	appsv1 "k8s.io/api/apps/v1"

	"refit.dev/shared/hold"
)

// patchRestoredSpec adds to the patch the settings that package hold has just restored in w.Next, if the old workload
// had a hold in its spec.
//
// They are restored in admission, and not by a controller's patch, because a field that admission changes keeps its
// field managers. The user's next server-side apply then meets no conflict.
func (o *Outcome) patchRestoredSpec(w Write) {
	if !hold.InSpec(w.Old) {
		return
	}
	switch next := w.Next.Object.(type) {
	case *appsv1.Deployment:
		o.Patch = append(o.Patch, jsonpatch.NewOperation("add", "/spec/paused", next.Spec.Paused))
	case *appsv1.StatefulSet:
		o.Patch = append(o.Patch, jsonpatch.NewOperation("add", "/spec/updateStrategy", next.Spec.UpdateStrategy))
	case *appsv1.DaemonSet:
		o.Patch = append(o.Patch, jsonpatch.NewOperation("add", "/spec/updateStrategy", next.Spec.UpdateStrategy))
	}
}

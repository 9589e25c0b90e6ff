package rollouts

import (
	"strings"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/workload"
)

// target is the workload that a rollout manages.
type target struct{ kind, name string }

// String names it as kubectl does.
func (t target) String() string { return strings.ToLower(t.kind) + "/" + t.name }

// target is empty for a SidecarSet, which selects pods of any workload.
func (r Rollout) target() target {
	switch object := r.Object.(type) {
	case *refit.InPlaceRollout:
		return target{object.Spec.TargetRef.Kind, object.Spec.TargetRef.Name}
	case *flagger.Canary:
		return target{object.Spec.TargetRef.Kind, object.Spec.TargetRef.Name}
	default:
		return target{}
	}
}

// workloadKind returns the kind that kubectl takes a word for, or "" if that is no workload.
func workloadKind(word string) string {
	switch strings.TrimSuffix(strings.ToLower(word), ".apps") {
	case "deployment", "deployments", "deploy":
		return workload.Deployment
	case "statefulset", "statefulsets", "sts":
		return workload.StatefulSet
	case "daemonset", "daemonsets", "ds":
		return workload.DaemonSet
	default:
		return ""
	}
}

// managing returns the rollouts whose target is the wanted one. An empty kind stands for any.
func managing(all []Rollout, wanted target) (found []Rollout) {
	for _, r := range all {
		if own := r.target(); own.name == wanted.name && (wanted.kind == "" || own.kind == wanted.kind) {
			found = append(found, r)
		}
	}
	return found
}

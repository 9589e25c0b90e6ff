package hold

import (
	"encoding/json"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// version1 is a hold that is written into the workload's spec: a Deployment is paused, a StatefulSet has the largest
// partition, and a DaemonSet has the strategy OnDelete. The annotation keeps the user's own setting, to restore later.
//
// Such a hold needs no admission webhook, so `kubectl refit release` uses it to keep a rejected template off the pods
// after Refit is uninstalled. A running injector converts it to the current format at the next write.
type version1 struct {
	Version  int  `json:"v,omitempty"`
	Paused   bool `json:"paused,omitempty"`
	OnDelete bool `json:"onDelete,omitempty"`
	// Partition is nil if the user's strategy has no rollingUpdate.
	Partition *int32   `json:"partition,omitempty"`
	After     int64    `json:"after,omitempty"`
	Base      Revision `json:"base,omitzero"`
}

func version1Of(workload metav1.Object) (version1, bool) {
	var record version1
	err := json.Unmarshal([]byte(workload.GetAnnotations()[refit.HoldAnnotation]), &record)
	return record, err == nil && record.Version == 0
}

// InSpec reports whether the workload has a hold that is written into its spec (format version 1).
func InSpec(workload metav1.Object) bool {
	_, isOld := version1Of(workload)
	return isOld
}

// MoveIntoSpec writes a workload's hold into its spec (format version 1), where it lasts without admission.
func MoveIntoSpec(workload metav1.Object) {
	current, held := Of(workload)
	if !held || InSpec(workload) {
		return
	}
	record := version1{After: current.After, Base: current.Stable}
	switch object := workload.(type) {
	case *appsv1.Deployment:
		record.Paused = object.Spec.Paused
		object.Spec.Paused = true
	case *appsv1.DaemonSet:
		record.OnDelete = object.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
		object.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	case *appsv1.StatefulSet:
		strategy := &object.Spec.UpdateStrategy
		rolling := ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
		record.OnDelete = strategy.Type == appsv1.OnDeleteStatefulSetStrategyType
		record.Partition = rolling.Partition
		rolling.Partition = new(int32(math.MaxInt32))
		*strategy = appsv1.StatefulSetUpdateStrategy{
			Type:          appsv1.RollingUpdateStatefulSetStrategyType,
			RollingUpdate: &rolling,
		}
	}
	// A struct of plain values always encodes.
	data, _ := json.Marshal(record)
	workload.GetAnnotations()[refit.HoldAnnotation] = string(data)
}

// RestoreSpec gives next the user's own setting back, if previous has a hold in its spec. The two are the same workload
// before and after a write. If a field no longer has the value that the hold gave it, the user has set the field since,
// and it is left alone.
func RestoreSpec(previous, next metav1.Object) {
	record, isOld := version1Of(previous)
	if !isOld {
		return
	}
	switch object := next.(type) {
	case *appsv1.Deployment:
		object.Spec.Paused = object.Spec.Paused && record.Paused
	case *appsv1.DaemonSet:
		if !record.OnDelete {
			object.Spec.UpdateStrategy.Type = appsv1.RollingUpdateDaemonSetStrategyType
		}
	case *appsv1.StatefulSet:
		restorePartition(&object.Spec.UpdateStrategy, record)
	}
}

func restorePartition(strategy *appsv1.StatefulSetUpdateStrategy, record version1) {
	rolling := strategy.RollingUpdate
	if rolling == nil || ptr.Deref(rolling.Partition, 0) != math.MaxInt32 {
		return
	}
	switch {
	case record.OnDelete:
		*strategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
	// The user had no rollingUpdate. A maxUnavailable of 1 is only the default that the API server has filled in.
	case record.Partition == nil && (rolling.MaxUnavailable == nil || rolling.MaxUnavailable.String() == "1"):
		strategy.RollingUpdate = nil
	default:
		rolling.Partition = new(ptr.Deref(record.Partition, 0))
	}
}

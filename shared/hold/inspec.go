package hold

import (
	"encoding/json"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// version1 is a hold that is made by changing the workload's spec: a Deployment is paused, a StatefulSet has the
// largest partition, and a DaemonSet has the strategy OnDelete. The record keeps the user's own setting.
// Such a hold needs no admission, so it is also how a workload stays held after Refit is uninstalled.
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

// NeedsMigration reports whether the workload has a hold of format version 1.
func NeedsMigration(workload metav1.Object) bool {
	_, isOld := version1Of(workload)
	return isOld
}

// MoveIntoSpec turns a workload's hold into one of format version 1, which lasts without admission.
func MoveIntoSpec(workload metav1.Object) {
	current, held := Of(workload)
	if !held || NeedsMigration(workload) {
		return
	}
	record := version1{After: current.After, Base: current.Stable}
	switch object := workload.(type) {
	case *appsv1.Deployment:
		record.Paused, object.Spec.Paused = object.Spec.Paused, true
	case *appsv1.DaemonSet:
		record.OnDelete = object.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
		object.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	case *appsv1.StatefulSet:
		strategy := &object.Spec.UpdateStrategy
		rolling := ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
		record.OnDelete, record.Partition = strategy.Type == appsv1.OnDeleteStatefulSetStrategyType, rolling.Partition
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

// RestoreSpec puts back in next the setting that a version 1 hold on previous took from the user.
// A field that no longer has the hold's value has been set by the user since, and stays.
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
	case record.Partition == nil && (rolling.MaxUnavailable == nil || rolling.MaxUnavailable.String() == "1"):
		strategy.RollingUpdate = nil
	default:
		rolling.Partition = new(ptr.Deref(record.Partition, 0))
	}
}

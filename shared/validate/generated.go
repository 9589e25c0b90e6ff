package validate

import (
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
)

const takeOver = "or remove the label " + gatelabel.GeneratedLabel + " to make this object your own"

// GeneratedRolloutChange refuses an edit of a generated InPlaceRollout that inplace-updater would overwrite at once.
func GeneratedRolloutChange(old, next *refit.InPlaceRollout) (errs field.ErrorList) {
	if !gatelabel.Generated(next) {
		return nil
	}
	if !equality.Semantic.DeepEqual(old.Spec.GateRef, next.Spec.GateRef) {
		errs = append(errs, field.Forbidden(field.NewPath("spec", "gateRef"),
			"follows the label "+gatelabel.Label+" of the workload or its namespace; change that, "+takeOver))
	}
	if old.Spec.Policy != next.Spec.Policy {
		errs = append(errs, field.Forbidden(field.NewPath("spec", "policy"),
			"follows the workload's update strategy; change that, "+takeOver))
	}
	return errs
}

// GeneratedGateChange refuses an edit of the default Gate that canary-analyzer would overwrite at once.
func GeneratedGateChange(old, next *refit.Gate) field.ErrorList {
	if !gatelabel.Generated(next) || equality.Semantic.DeepEqual(old.Spec, next.Spec) {
		return nil
	}
	return field.ErrorList{
		field.Forbidden(field.NewPath("spec"), "follows the chart's value defaultGate.spec; change that, "+takeOver),
	}
}

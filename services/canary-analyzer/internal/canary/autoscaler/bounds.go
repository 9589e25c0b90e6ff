package autoscaler

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// defaultMax is a ScaledObject's. A HorizontalPodAutoscaler always has a maximum.
const defaultMax = 100

// boundFields says where a kind of autoscaler keeps its minimum and maximum.
type boundFields struct {
	min, max   string
	defaultMin int64
}

func boundFieldsOf(autoscaler *unstructured.Unstructured) boundFields {
	if autoscaler.GetKind() == scaledObject {
		return boundFields{min: "minReplicaCount", max: "maxReplicaCount", defaultMin: 0}
	}
	return boundFields{min: "minReplicas", max: "maxReplicas", defaultMin: 1}
}

func boundsOf(autoscaler *unstructured.Unstructured) (minimum, maximum int64) {
	read := func(field string, fallback int64) int64 {
		if value, found, _ := unstructured.NestedInt64(autoscaler.Object, "spec", field); found {
			return value
		}
		return fallback
	}
	fields := boundFieldsOf(autoscaler)
	return read(fields.min, fields.defaultMin), read(fields.max, defaultMax)
}

// setBounds gives an autoscaler the Canary's primaryScalerReplicas, and raises its minimum to what a run needs, within
// its maximum. If only one bound is given, the other moves as far as it must, or the API server would refuse the two.
func setBounds(autoscaler *unstructured.Unstructured, given flagger.ReplicaBounds, needed int32) error {
	storedMin, storedMax := boundsOf(autoscaler)
	minimum, maximum := storedMin, storedMax
	if given.MinReplicas != nil {
		minimum = int64(*given.MinReplicas)
		maximum = max(maximum, minimum)
	}
	if given.MaxReplicas != nil {
		maximum = int64(*given.MaxReplicas)
	}
	minimum = min(max(minimum, int64(needed)), maximum)

	var errs []error
	fields := boundFieldsOf(autoscaler)
	if minimum != storedMin {
		errs = append(errs, unstructured.SetNestedField(autoscaler.Object, minimum, "spec", fields.min))
	}
	if maximum != storedMax {
		errs = append(errs, unstructured.SetNestedField(autoscaler.Object, maximum, "spec", fields.max))
	}
	return errors.Join(errs...)
}

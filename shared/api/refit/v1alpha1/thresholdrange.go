package v1alpha1

import (
	"fmt"
)

// Contains reports whether value is within the range. Both limits are inclusive.
func (r ThresholdRange) Contains(value float64) bool {
	return (r.Min == nil || value >= *r.Min) && (r.Max == nil || value <= *r.Max)
}

// String describes the range, to follow the words "must be".
func (r ThresholdRange) String() string {
	switch {
	case r.Min != nil && r.Max != nil:
		return fmt.Sprintf("from %g to %g", *r.Min, *r.Max)
	case r.Min != nil:
		return fmt.Sprintf("at least %g", *r.Min)
	case r.Max != nil:
		return fmt.Sprintf("at most %g", *r.Max)
	default:
		return "any value"
	}
}

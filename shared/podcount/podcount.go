// Package podcount reads the fields that give a number of pods as a count or a percentage.
package podcount

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const whole = 100

// Of resolves a valid value against total. A percentage rounds up, so that 5% of 5 pods is one.
func Of(value intstr.IntOrString, total int) int {
	if value.Type == intstr.Int {
		return int(value.IntVal)
	}
	share, _ := Percent(value)
	return (total*share + whole - 1) / whole
}

// Partition returns how many pods a partition keeps on their old revision. A percentage below 100% always leaves at
// least one pod to update, unless there is only one pod.
func Partition(value *intstr.IntOrString, total int) int {
	if value == nil {
		return 0
	}
	count := min(Of(*value, total), total)
	if share, isShare := Percent(*value); isShare && share < whole && count == total && total > 1 {
		return total - 1
	}
	return count
}

// Percent returns the number in a value such as "10%".
func Percent(value intstr.IntOrString) (int, bool) {
	digits, isShare := strings.CutSuffix(value.StrVal, "%")
	share, err := strconv.ParseUint(digits, 10, 16)
	if !isShare || err != nil {
		return 0, false
	}
	return int(share), true
}

// Validate checks that value, if set, is a count or a percentage no lower than least.
func Validate(path *field.Path, value *intstr.IntOrString, least int) field.ErrorList {
	if value == nil {
		return nil
	}
	share, isShare := Percent(*value)
	if (value.Type == intstr.Int && int(value.IntVal) >= least) || (isShare && share >= least && share <= whole) {
		return nil
	}
	lower := strconv.Itoa(least)
	return field.ErrorList{field.Invalid(path, value.String(),
		"must be an unquoted count of "+lower+" or more, or a whole percentage from "+lower+"% to 100%")}
}

package judge

import (
	"fmt"
	"strconv"
)

// significant rounds a value to so many significant digits.
func significant(value float64, digits int) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return value
}

// plain writes a value with no exponent.
func plain(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// rounded writes a value with two significant digits.
func rounded(value float64) string { return plain(significant(value, 2)) }

func percent(share float64) string { return rounded(100*share) + "%" }

// roughDuration takes seconds as a float, because an estimate can be more than a time.Duration holds.
func roughDuration(seconds float64) string {
	const minute, hour = 60, 3600
	switch {
	case seconds < 2*minute:
		return rounded(seconds) + " seconds"
	case seconds < 2*hour:
		return rounded(seconds/minute) + " minutes"
	default:
		return rounded(seconds/hour) + " hours"
	}
}

func countOfPods(count int32) string {
	if count == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", count)
}

package trafficsim

import (
	"errors"
	"fmt"
	"strconv"
)

// These annotations shape the traffic. On a Namespace they apply to all of its pods, and a pod's own win.
const (
	// RateAnnotation is how many requests each container gets a second. "0" is none.
	RateAnnotation = "simulated.refit.dev/requests-per-second"
	// ErrorsAnnotation is the share of requests, from 0 to 1, that a healthy image fails.
	ErrorsAnnotation = "simulated.refit.dev/error-share"
	// OutageAnnotation is the share of requests, from 0 to 1, that a shared dependency fails on top of that.
	OutageAnnotation = "simulated.refit.dev/dependency-outage"
)

const maxRate = 1e6

// Load is the traffic that each of a pod's containers gets.
type Load struct {
	Rate, Errors, Outage float64
}

// LoadOf reads sets of annotations, of which the later win. A bad value is passed over, and named in the error.
func LoadOf(annotations ...map[string]string) (Load, error) {
	// At this rate even a healthy pod has errors every second, so a comparison soon has enough data.
	load := Load{Rate: 1000, Errors: 0.002}
	var errs []error
	for _, set := range annotations {
		errs = append(errs,
			read(set, RateAnnotation, maxRate, &load.Rate),
			read(set, ErrorsAnnotation, 1, &load.Errors),
			read(set, OutageAnnotation, 1, &load.Outage))
	}
	return load, errors.Join(errs...)
}

func read(annotations map[string]string, key string, limit float64, into *float64) error {
	text, set := annotations[key]
	if !set {
		return nil
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil && value >= 0 && value <= limit {
		*into = value
		return nil
	}
	return fmt.Errorf("%s is %q, not a number from 0 to %g", key, text, limit)
}

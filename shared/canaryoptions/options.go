// Package canaryoptions reads Refit's own options on a Canary. They are annotations, so that the manifest
// stays valid for Flagger.
package canaryoptions

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Options are a Canary's. A duration is nil if it is not given.
type Options struct {
	Drain, Deadline, ConfirmDeadline *time.Duration
	OnInconclusive, OnUnconfirmed    refit.InconclusivePolicy
}

// Of returns the options that are valid, and what is wrong with the rest.
func Of(canary *flagger.Canary) (options Options, errs field.ErrorList) {
	options.OnInconclusive, options.OnUnconfirmed = refit.InconclusiveRollBack, refit.InconclusiveRollBack
	durations := map[string]**time.Duration{
		refit.DrainAnnotation:           &options.Drain,
		refit.DeadlineAnnotation:        &options.Deadline,
		refit.ConfirmDeadlineAnnotation: &options.ConfirmDeadline,
	}
	policies := map[string]*refit.InconclusivePolicy{
		refit.OnInconclusiveAnnotation: &options.OnInconclusive,
		refit.OnUnconfirmedAnnotation:  &options.OnUnconfirmed,
	}
	others := []string{
		refit.GateAnnotation, refit.ApproveAnnotation, refit.AbortAnnotation, refit.PromoteAnnotation, refit.RetryAnnotation,
		refit.PausedAnnotation, refit.UndoAnnotation,
	}
	for _, key := range slices.Sorted(maps.Keys(canary.Annotations)) {
		value, remedy := canary.Annotations[key], ""
		switch {
		case durations[key] != nil:
			if duration, err := time.ParseDuration(value); err == nil && duration >= 0 {
				*durations[key] = &duration
			} else {
				remedy = "must be a duration such as 30s"
			}
		case policies[key] != nil:
			policy := refit.InconclusivePolicy(value)
			if policy == refit.InconclusiveHold || policy == refit.InconclusiveProceed || policy == refit.InconclusiveRollBack {
				*policies[key] = policy
			} else {
				remedy = "must be Hold, Proceed or RollBack"
			}
		case key == refit.GateAnnotation:
			gate := Gate(canary.Namespace, value)
			if len(validation.IsDNS1123Subdomain(gate.Name)) > 0 || len(validation.IsDNS1123Label(gate.Namespace)) > 0 {
				remedy = "must be a Gate's name, or its namespace and name with a slash between"
			}
		// A mistyped option could leave a release with no Gate.
		case strings.HasPrefix(key, "refit.dev/") && !slices.Contains(others, key):
			known := slices.Concat(others, slices.Collect(maps.Keys(durations)), slices.Collect(maps.Keys(policies)))
			remedy = "is not an option of Refit's, which has " + strings.Join(slices.Sorted(slices.Values(known)), ", ")
		}
		if remedy != "" {
			errs = append(errs, field.Invalid(field.NewPath("metadata", "annotations").Key(key), value, remedy))
		}
	}
	return options, errs
}

// Gate reads the value of the Gate annotation on a Canary in a namespace.
func Gate(namespace, value string) refit.GateReference {
	if other, name, found := strings.Cut(value, "/"); found {
		return refit.GateReference{Namespace: other, Name: name}
	}
	return refit.GateReference{Namespace: namespace, Name: value}
}

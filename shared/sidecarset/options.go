package sidecarset

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Options that OpenKruise, too, reads from a set's annotations.
const (
	DisabledAnnotation = "sidecarset.kruise.io/disabled"
	CanaryAnnotation   = "apps.kruise.io/sidecarset-canary"
	BaseAnnotation     = "apps.kruise.io/sidecarset-base"
)

// Options are what a set's annotations ask for.
type Options struct {
	Gate     string
	Disabled bool
	// Base is set on a canary set, and names the set that it stands in for.
	Base          string
	IgnoreBudgets bool
	Recreate      bool
	// Drain is nil unless pods leave their Services for a restart.
	Drain *time.Duration
	Hook  *refit.LifecycleHook
	// ProgressDeadline is zero unless it is set.
	ProgressDeadline time.Duration
}

// WantsReadinessGate reports whether the set's pods need the gate that drains them.
func (o Options) WantsReadinessGate() bool {
	return o.Drain != nil || (o.Hook != nil && o.Hook.MarkPodNotReady)
}

// OptionsOf reads a set's annotations. One that is not valid is reported, and left at its default.
func OptionsOf(set *kruise.SidecarSet) (Options, field.ErrorList) {
	r := optionReader{annotations: set.Annotations}
	options := Options{
		Gate:          set.Annotations[refit.GateAnnotation],
		Disabled:      r.flag(DisabledAnnotation),
		IgnoreBudgets: r.flag(refit.IgnoreBudgetsAnnotation),
		Recreate:      r.flag(refit.RecreateAnnotation),
		Drain:         r.duration(refit.DrainAnnotation, 0),
		Hook:          r.hook(),
	}
	if deadline := r.duration(refit.ProgressDeadlineAnnotation, time.Second); deadline != nil {
		options.ProgressDeadline = *deadline
	}
	if r.flag(CanaryAnnotation) {
		if options.Base = set.Annotations[BaseAnnotation]; options.Base == "" {
			r.invalid(BaseAnnotation, "must name the set that this canary set stands in for")
		}
	}
	r.refuseUnknown()
	return options, r.errs
}

// CustomVersion returns the user's name for the set's current revision, or "".
func CustomVersion(set *kruise.SidecarSet) string {
	return cmp.Or(set.Spec.CustomVersion, set.Labels[CustomVersionLabel])
}

type optionReader struct {
	annotations map[string]string
	errs        field.ErrorList
}

func (r *optionReader) invalid(key, remedy string) {
	r.errs = append(r.errs, field.Invalid(field.NewPath("metadata", "annotations").Key(key), r.annotations[key], remedy))
}

// refuseUnknown catches a mistyped option, which could leave a fleet with no Gate.
func (r *optionReader) refuseUnknown() {
	known := []string{
		refit.GateAnnotation,
		refit.DrainAnnotation,
		refit.LifecycleAnnotation,
		refit.RecreateAnnotation,
		refit.IgnoreBudgetsAnnotation,
		refit.ProgressDeadlineAnnotation,
		refit.ApproveAnnotation,
		refit.AbortAnnotation,
		refit.PromoteAnnotation,
		refit.RetryAnnotation,
		refit.PausedAnnotation,
		refit.UndoAnnotation,
	}
	for _, key := range slices.Sorted(maps.Keys(r.annotations)) {
		if strings.HasPrefix(key, "refit.dev/") && !slices.Contains(known, key) {
			r.invalid(key, "is not an option of Refit's, which has "+strings.Join(known, ", "))
		}
	}
}

func (r *optionReader) flag(key string) bool {
	value, found := r.annotations[key]
	if found && value != "true" && value != "false" {
		r.invalid(key, `must be "true" or "false"`)
	}
	return value == "true"
}

func (r *optionReader) duration(key string, least time.Duration) *time.Duration {
	text, found := r.annotations[key]
	if !found {
		return nil
	}
	value, err := time.ParseDuration(text)
	if err != nil || value < least {
		r.invalid(key, "must be a duration such as 30s or 5m, and at least "+least.String())
		return nil
	}
	return &value
}

func (r *optionReader) hook() *refit.LifecycleHook {
	text, found := r.annotations[refit.LifecycleAnnotation]
	if !found {
		return nil
	}
	var lifecycle struct {
		InPlaceUpdate refit.LifecycleHook `json:"inPlaceUpdate"`
	}
	hook := &lifecycle.InPlaceUpdate
	if yaml.UnmarshalStrict([]byte(text), &lifecycle) != nil || len(hook.LabelsHandler)+len(hook.FinalizersHandler) == 0 {
		r.invalid(
			refit.LifecycleAnnotation,
			`must look like {"inPlaceUpdate": {"labelsHandler": {"key": "value"}, "finalizersHandler": ["name"], "markPodNotReady": true}}, with a label or a finalizer`,
		)
		return nil
	}
	return hook
}

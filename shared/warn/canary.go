// Package warn finds, from an object alone, what is valid but will not do what its author expects. Admission accepts
// such an object, and returns these warnings. Each begins with the path of a field and a colon.
package warn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/router"
	"refit.dev/shared/router/providers"
)

// Defaults are canary-analyzer's --mesh-provider and --min-interval.
type Defaults struct {
	Provider    string
	MinInterval time.Duration
}

// Canary warns of what would stall a Canary, and of its fields that have no effect.
func Canary(canary *flagger.Canary, defaults Defaults) []string {
	provider := cmp.Or(canary.Spec.Provider, defaults.Provider)
	found, err := providers.Find(provider, router.Access{})
	if err != nil {
		return []string{fmt.Sprintf("spec.provider: %v; the Canary will stall", err)}
	}
	var warnings []string
	if err := found.Check(canary); err != nil {
		warnings = append(warnings, fmt.Sprintf("%v; the Canary will stall on the %s router", err, provider))
	}
	return append(warnings, IgnoredFields(canary, defaults)...)
}

// IgnoredFields warns of each field that is set, but has no effect with the Canary's router, target or strategy.
func IgnoredFields(canary *flagger.Canary, defaults Defaults) []string {
	spec, provider := &canary.Spec, cmp.Or(canary.Spec.Provider, defaults.Provider)
	found, err := providers.Find(provider, router.Access{})
	if err != nil {
		return nil
	}
	return describe(slices.Concat(
		found.Ignored(canary),
		byTarget(spec, provider),
		byStrategy(&spec.Analysis),
		inTiming(&spec.Analysis, defaults.MinInterval),
		inMetrics(spec),
		inWebhooks(spec.Analysis.Webhooks),
	))
}

// describe gives only the first reason for a field that has several.
func describe(ignored []router.Ignored) (warnings []string) {
	seen := map[string]bool{}
	for _, one := range ignored {
		if !seen[one.Field] {
			warnings = append(warnings, one.Field+": has no effect, since "+one.Why)
		}
		seen[one.Field] = true
	}
	return warnings
}

// when returns the field at path if it is ignored, and otherwise nothing.
func when(ignored bool, path, why string) []router.Ignored {
	if !ignored {
		return nil
	}
	return []router.Ignored{{Field: path, Why: why}}
}

func byTarget(spec *flagger.CanarySpec, provider string) []router.Ignored {
	service, scaler := &spec.Service, spec.AutoscalerRef
	if spec.TargetRef.Kind != "Service" {
		return when(scaler != nil && scaler.Kind != "ScaledObject" && len(scaler.PrimaryScalerQueries) > 0,
			"spec.autoscalerRef.primaryScalerQueries", "only a ScaledObject has queries")
	}
	// Istio's route depends on two of these fields, whatever the target.
	istio := provider == "istio"
	tcpRoute := istio && strings.EqualFold(service.AppProtocol, "tcp")
	return router.Ignore("spec.service", "the copies of a Service target have its own ports",
		router.Field{Name: "portName", Set: service.PortName != ""},
		router.Field{Name: "targetPort", Set: service.TargetPortOrNil() != nil},
		router.Field{Name: "appProtocol", Set: service.AppProtocol != "" && !tcpRoute},
		router.Field{Name: "portDiscovery", Set: service.PortDiscovery && !istio},
	)
}

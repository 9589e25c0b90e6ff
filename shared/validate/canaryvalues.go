package validate

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// maxDuration is the most whole hours that fit a 32-bit count of seconds, as the lifetimes in a route have to.
const maxDuration = math.MaxInt32 / 3600 * time.Hour

// CanaryValues finds the values that Refit could not read, or that the API server would refuse in an object that Refit
// derives. stored is the Canary before the edit, and is empty for a new one.
//
// A Canary that was stored with such a value may be running all the same. So these checks are not part of Canary, which
// stalls what it refuses, and a value that stored already has is returned in kept, to be only a warning.
func CanaryValues(stored, next *flagger.Canary) (refused, kept field.ErrorList) {
	// An item keeps its value when another is put in front of it.
	indexes := regexp.MustCompile(`\[\d+\]`)
	before := canaryValues(&stored.Spec)
	for _, err := range canaryValues(&next.Spec) {
		isSame := func(old *field.Error) bool {
			sameField := indexes.ReplaceAllString(old.Field, "") == indexes.ReplaceAllString(err.Field, "")
			return sameField && old.Detail == err.Detail && equality.Semantic.DeepEqual(old.BadValue, err.BadValue)
		}
		if slices.ContainsFunc(before, isSame) {
			kept = append(kept, err)
		} else {
			refused = append(refused, err)
		}
	}
	return refused, kept
}

func canaryValues(spec *flagger.CanarySpec) field.ErrorList {
	path := field.NewPath("spec")
	service := path.Child("service")
	return concat(
		analysisDurations(path.Child("analysis"), &spec.Analysis),
		thresholdRanges(path.Child("analysis", "metrics"), spec.Analysis.Metrics),
		routeDurations(service, &spec.Service),
		mainPort(service, &spec.Service),
		serviceMetadata(service.Child("apex"), spec.Service.Apex),
		serviceMetadata(service.Child("primary"), spec.Service.Primary),
		serviceMetadata(service.Child("canary"), spec.Service.Canary),
		replicaBounds(path.Child("autoscalerRef", "primaryScalerReplicas"), spec.AutoscalerRef),
	)
}

func analysisDurations(path *field.Path, analysis *flagger.Analysis) field.ErrorList {
	errs := optionalDuration(path.Child("interval"), analysis.Interval)
	for i, metric := range analysis.Metrics {
		errs = concat(errs, optionalDuration(path.Child("metrics").Index(i).Child("interval"), metric.Interval))
	}
	for i, webhook := range analysis.Webhooks {
		errs = concat(errs, optionalDuration(path.Child("webhooks").Index(i).Child("timeout"), webhook.Timeout))
	}
	return errs
}

func thresholdRanges(path *field.Path, metrics []flagger.Metric) (errs field.ErrorList) {
	for i, metric := range metrics {
		limits := metric.ThresholdRange
		if limits != nil && limits.Min != nil && limits.Max != nil && *limits.Min > *limits.Max {
			at := path.Index(i).Child("thresholdRange", "min")
			errs = append(errs, field.Invalid(at, *limits.Min, "must not be more than max"))
		}
	}
	return errs
}

func routeDurations(path *field.Path, service *flagger.Service) field.ErrorList {
	retries, cors := ptr.Deref(service.Retries, flagger.Retries{}), ptr.Deref(service.CorsPolicy, flagger.CorsPolicy{})
	return concat(
		optionalDuration(path.Child("timeout"), service.Timeout),
		optionalDuration(path.Child("backendTimeout"), service.BackendTimeout),
		optionalDuration(path.Child("retries", "perTryTimeout"), retries.PerTryTimeout),
		optionalDuration(path.Child("corsPolicy", "maxAge"), cors.MaxAge),
	)
}

func optionalDuration(path *field.Path, text string) field.ErrorList {
	duration, err := time.ParseDuration(text)
	if text == "" || (err == nil && duration >= 0 && duration <= maxDuration) {
		return nil
	}
	problem := fmt.Sprintf("must be a duration such as 30s, and at most %.0fh", maxDuration.Hours())
	return field.ErrorList{field.Invalid(path, text, problem)}
}

// mainPort applies the API server's rules for a Service's port.
// https://kubernetes.io/docs/reference/kubernetes-api/service-resources/service-v1/#ServiceSpec
func mainPort(path *field.Path, service *flagger.Service) (errs field.ErrorList) {
	check := func(name, value string, problems []string) {
		if value != "" && len(problems) > 0 {
			errs = append(errs, field.Invalid(path.Child(name), value, problems[0]))
		}
	}
	check("portName", service.PortName, validation.IsDNS1123Label(service.PortName))
	check("appProtocol", service.AppProtocol, validation.IsQualifiedName(service.AppProtocol))
	switch port := service.TargetPortOrNil(); {
	case port == nil:
	case port.Type == intstr.Int:
		check("targetPort", port.String(), validation.IsValidPortNum(port.IntValue()))
	default:
		check("targetPort", port.String(), validation.IsValidPortName(port.StrVal))
	}
	return errs
}

func serviceMetadata(path *field.Path, metadata *flagger.Metadata) field.ErrorList {
	if metadata == nil {
		return nil
	}
	return concat(
		metavalidation.ValidateLabels(metadata.Labels, path.Child("labels")),
		apivalidation.ValidateAnnotations(metadata.Annotations, path.Child("annotations")),
	)
}

func replicaBounds(path *field.Path, ref *flagger.AutoscalerReference) field.ErrorList {
	if ref == nil || ref.PrimaryScalerReplicas == nil || ref.PrimaryScalerReplicas.MinReplicas == nil {
		return nil
	}
	lowest, highest := *ref.PrimaryScalerReplicas.MinReplicas, ref.PrimaryScalerReplicas.MaxReplicas
	var problem string
	switch {
	case lowest == 0 && ref.Kind != "ScaledObject":
		problem = "must be at least 1 for a " + ref.Kind
	case highest != nil && lowest > *highest:
		problem = fmt.Sprintf("must not be more than maxReplicas, %d", *highest)
	default:
		return nil
	}
	return field.ErrorList{field.Invalid(path.Child("minReplicas"), lowest, problem)}
}

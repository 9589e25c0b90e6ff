package validate

import (
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canaryoptions"
)

// Canary checks a Canary. Which routers and metric providers there are is left to canary-analyzer.
func Canary(canary *flagger.Canary) field.ErrorList {
	_, errs := canaryoptions.Of(canary)
	spec, path := &canary.Spec, field.NewPath("spec")
	if len(canary.Name) > validation.LabelValueMaxLength {
		errs = append(errs, field.TooLong(field.NewPath("metadata", "name"), canary.Name, validation.LabelValueMaxLength))
	}
	if kinds := []string{"Deployment", "DaemonSet", "Service"}; !slices.Contains(kinds, spec.TargetRef.Kind) {
		errs = append(errs, field.NotSupported(path.Child("targetRef", "kind"), spec.TargetRef.Kind, kinds))
	}
	if len(validation.IsDNS1123Subdomain(spec.TargetRef.Name)) > 0 {
		errs = append(
			errs,
			field.Invalid(
				path.Child("targetRef", "name"),
				spec.TargetRef.Name,
				"must be the name of an object, without a kind or namespace",
			),
		)
	} else if len(validation.IsDNS1035Label(canary.PrimaryService())) > 0 {
		errs = append(
			errs,
			field.Invalid(
				path.Child("service", "name"),
				canary.ServiceName(),
				"must be the name of a Service, with room for -primary",
			),
		)
	}
	if strings.HasPrefix(spec.TargetRef.APIVersion, "serving.knative.dev/") && spec.Provider != "knative" {
		errs = append(
			errs,
			field.Invalid(
				path.Child("targetRef", "apiVersion"),
				spec.TargetRef.APIVersion,
				"a Knative Service is not supported",
			),
		)
	}
	for _, ref := range []struct {
		name   string
		object *flagger.ObjectReference
	}{{"targetRef", &spec.TargetRef}, {"ingressRef", spec.IngressRef}} {
		if ref.object != nil && ref.object.Namespace != "" && ref.object.Namespace != canary.Namespace {
			errs = append(
				errs,
				field.Invalid(path.Child(ref.name, "namespace"), ref.object.Namespace, "must be the Canary's own"),
			)
		}
	}
	if spec.IngressRef != nil && len(validation.IsDNS1123Subdomain(spec.IngressRef.Name)) > 0 {
		errs = append(
			errs,
			field.Invalid(path.Child("ingressRef", "name"), spec.IngressRef.Name, "must be the name of an Ingress"),
		)
	}
	if spec.RouteRef != nil && len(validation.IsDNS1123Subdomain(spec.RouteRef.Name)) > 0 {
		errs = append(errs, field.Invalid(path.Child("routeRef", "name"), spec.RouteRef.Name, "must be the name of a route"))
	}
	if spec.Service.Port == 0 && spec.TargetRef.Kind != "Service" {
		errs = append(errs, field.Required(path.Child("service", "port"), ""))
	}
	if spec.AutoscalerRef != nil && spec.TargetRef.Kind != "Deployment" {
		errs = append(errs, field.Forbidden(path.Child("autoscalerRef"), "only a Deployment can be autoscaled"))
	}
	return concat(errs, analysis(path.Child("analysis"), &spec.Analysis))
}

// CanaryChange checks an edit of a Canary that has begun.
func CanaryChange(old, next *flagger.Canary) (errs field.ErrorList) {
	run, path := old.Status.Run, field.NewPath("spec")
	if run == nil {
		return nil
	}
	if was, is := old.Spec.TargetRef, next.Spec.TargetRef; was.Kind != is.Kind || was.Name != is.Name {
		errs = append(errs, field.Forbidden(path.Child("targetRef"), "cannot change; create another Canary"))
	}
	if run.Route == (flagger.Route{}) && run.Pending == nil && old.Status.CanaryWeight == 0 {
		return errs
	}
	// The route that is left behind would keep its weight after the canary's pods have gone. And the weight of
	// an A/B release, which is of the requests that match, would become one of all requests.
	fixed := func(path *field.Path, changed bool) {
		if changed {
			errs = append(
				errs,
				field.Forbidden(
					path,
					"cannot change while the canary has traffic; wait for the run to end, or annotate the Canary with "+refit.AbortAnnotation+"="+run.Name,
				),
			)
		}
	}
	ingress := func(c *flagger.Canary) string { return ptr.Deref(c.Spec.IngressRef, flagger.ObjectReference{}).Name }
	matches := func(c *flagger.Canary) bool { return len(c.Spec.Analysis.Match) > 0 }
	fixed(path.Child("provider"), old.Spec.Provider != next.Spec.Provider)
	fixed(path.Child("service", "name"), old.ServiceName() != next.ServiceName())
	fixed(path.Child("ingressRef"), ingress(old) != ingress(next))
	fixed(path.Child("analysis", "match"), matches(old) && !matches(next))
	return errs
}

func analysis(path *field.Path, a *flagger.Analysis) (errs field.ErrorList) {
	if given := min(a.Iterations, 1) + min(a.StepWeight, 1) + int32(min(len(a.StepWeights), 1)); given > 1 {
		errs = append(errs, field.Forbidden(path, "give only one of iterations, stepWeight and stepWeights"))
	}
	for i, weight := range a.StepWeights {
		if weight < 1 || weight > 100 || (i > 0 && weight <= a.StepWeights[i-1]) {
			errs = append(
				errs,
				field.Invalid(path.Child("stepWeights").Index(i), weight, "must be from 1 to 100, and more than the one before"),
			)
		}
	}
	if affinity := a.SessionAffinity; affinity != nil && affinity.CookieName == affinity.PrimaryCookieName {
		errs = append(
			errs,
			field.Invalid(
				path.Child("sessionAffinity", "primaryCookieName"),
				affinity.PrimaryCookieName,
				"must differ from cookieName",
			),
		)
	}
	for i, metric := range a.Metrics {
		if !metric.Builtin() && strings.TrimSpace(metric.Query) == "" && metric.TemplateRef == nil {
			errs = append(errs, field.Invalid(path.Child("metrics").Index(i), metric.Name,
				"must have a templateRef or a query, or be named "+flagger.SuccessRate+" or "+flagger.Duration))
		}
	}
	for i, hook := range a.Webhooks {
		// The value is not repeated, since a URL can be a secret.
		parsed, err := url.Parse(hook.URL)
		if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" {
			errs = append(
				errs,
				field.Invalid(path.Child("webhooks").Index(i).Child("url"), field.OmitValueType{}, "must be an http or https URL"),
			)
		}
	}
	return errs
}

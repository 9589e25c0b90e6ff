package resourceexpr

import (
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

const (
	modeSum = "sum"
	modeMax = "max"
)

// Policy is a parsed resourcesPolicy.
type Policy struct {
	targets          *regexp.Regexp
	sum              bool
	limits, requests []Expression
}

// NewPolicy parses the policy at path. The result is usable only if there are no errors.
func NewPolicy(path *field.Path, spec *kruise.ResourcesPolicy) (Policy, field.ErrorList) {
	var errs field.ErrorList
	policy := Policy{sum: spec.TargetContainersMode == modeSum}
	if !policy.sum && spec.TargetContainersMode != modeMax {
		errs = append(
			errs,
			field.NotSupported(path.Child("targetContainersMode"), spec.TargetContainersMode, []string{modeSum, modeMax}),
		)
	}
	pattern, patternPath := spec.TargetContainersNameRegex, path.Child("targetContainersNameRegex")
	if len(pattern) > maxLength {
		errs = append(errs, field.TooLong(patternPath, pattern, maxLength))
	} else if targets, err := regexp.Compile(pattern); err != nil {
		errs = append(errs, field.Invalid(patternPath, pattern, "must be a regular expression: "+err.Error()))
	} else {
		policy.targets = targets
	}
	path = path.Child("resourcesExpr")
	if spec.ResourcesExpr.Limits == nil && spec.ResourcesExpr.Requests == nil {
		errs = append(errs, field.Required(path, "give limits or requests"))
	}
	policy.limits, errs = parseAll(path.Child("limits"), spec.ResourcesExpr.Limits, errs)
	policy.requests, errs = parseAll(path.Child("requests"), spec.ResourcesExpr.Requests, errs)
	return policy, errs
}

func parseAll(path *field.Path, spec *kruise.ResourceExpr, errs field.ErrorList) ([]Expression, field.ErrorList) {
	if spec == nil {
		return nil, errs
	}
	var expressions []Expression
	add := func(name corev1.ResourceName, text string) {
		if text == "" {
			return
		}
		expression, err := Parse(text, name)
		if err != nil {
			errs = append(errs, field.Invalid(path.Child(string(name)), text, err.Error()))
		}
		expressions = append(expressions, expression)
	}
	add(corev1.ResourceCPU, spec.CPU)
	add(corev1.ResourceMemory, spec.Memory)
	return expressions, errs
}

// Resources computes a sidecar's resources from the containers whose names the policy matches.
func (p Policy) Resources(containers []corev1.Container) (corev1.ResourceRequirements, error) {
	var limits, requests []corev1.ResourceList
	for i := range containers {
		if p.targets.MatchString(containers[i].Name) {
			limits = append(limits, containers[i].Resources.Limits)
			requests = append(requests, containers[i].Resources.Requests)
		}
	}
	resources := corev1.ResourceRequirements{Limits: corev1.ResourceList{}, Requests: corev1.ResourceList{}}
	if len(limits) == 0 {
		return resources, fmt.Errorf("none of the pod's own containers matches targetContainersNameRegex %q", p.targets)
	}
	for _, expression := range p.limits {
		amounts := amountsOf(expression.name, limits)
		// If any of the containers is unlimited, the sidecar is too.
		if len(amounts) < len(limits) {
			continue
		}
		if err := p.evaluate(expression, amounts, resources.Limits); err != nil {
			return resources, fmt.Errorf("the %s limit: %w", expression.name, err)
		}
	}
	for _, expression := range p.requests {
		if err := p.evaluate(expression, amountsOf(expression.name, requests), resources.Requests); err != nil {
			return resources, fmt.Errorf("the %s request: %w", expression.name, err)
		}
	}
	return resources, nil
}

func amountsOf(name corev1.ResourceName, lists []corev1.ResourceList) []resource.Quantity {
	var amounts []resource.Quantity
	for _, list := range lists {
		if amount, found := list[name]; found {
			amounts = append(amounts, amount)
		}
	}
	return amounts
}

func (p Policy) evaluate(expression Expression, amounts []resource.Quantity, into corev1.ResourceList) (err error) {
	var total resource.Quantity
	for _, amount := range amounts {
		if amount.IsZero() {
			continue
		}
		switch {
		case !inRange(amount):
			return errTooLarge
		case p.sum:
			total.Add(amount)
		case amount.Cmp(total) > 0:
			total = amount
		}
	}
	into[expression.name], err = expression.Of(total)
	return err
}

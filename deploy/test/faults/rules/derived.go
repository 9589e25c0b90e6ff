package rules

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// JudgeDerived returns how a Canary's primary, Services and autoscaler differ from what the user has asked for, as of
// the end of a history. They follow an edit after a moment, so a test waits until this returns nothing.
func JudgeDerived(history History) []Violation {
	r := play(history)
	r.violations = nil
	r.checkDerived()
	return r.violations
}

func (r *replay) checkDerived() {
	if up, all := r.count((*pod).up), int(*r.canary.primary.Spec.Replicas); up != all || r.workload.replicas != 0 {
		r.report(SameEnd, "%d pods are up, where the primary wants %d and the target %d", up, all, r.workload.replicas)
	}
	r.checkServices()
	if r.canary.Spec.AutoscalerRef != nil {
		r.checkAutoscalers()
		return
	}
	replicas := *r.canary.primary.Spec.Replicas
	if target, found := lastApplied[*appsv1.Deployment](r.History); found && *target.Spec.Replicas != replicas {
		r.report(SameEnd, "the primary has %d replicas, and the user applied %d", replicas, *target.Spec.Replicas)
	}
}

func (r *replay) checkServices() {
	c := r.canary
	source := c.services[c.ServiceName()]
	if applied, found := lastApplied[*corev1.Service](r.History); found {
		source = applied
	}
	want := portsOf(source)
	for _, name := range []string{c.ServiceName(), c.PrimaryService(), c.CanaryService()} {
		if got := portsOf(c.services[name]); !slices.Equal(got, want) {
			r.report(SameEnd, "Service %s has the ports %v, not %v", name, got, want)
		}
	}
}

func portsOf(service *corev1.Service) (ports []string) {
	if service == nil {
		return nil
	}
	for _, port := range service.Spec.Ports {
		ports = append(ports, fmt.Sprintf("%s:%d:%s", port.Name, port.Port, &port.TargetPort))
	}
	slices.Sort(ports)
	return ports
}

func (r *replay) checkAutoscalers() {
	c := r.canary
	name := c.Spec.AutoscalerRef.Name
	source, copied := c.autoscalers[name], c.autoscalers[name+flagger.PrimarySuffix]
	if source == nil || copied == nil {
		r.report(SameEnd, "the autoscaler %s or its copy is missing", name)
		return
	}
	want := source.Spec.DeepCopy()
	want.ScaleTargetRef.Name = c.primary.Name
	if !equality.Semantic.DeepEqual(&copied.Spec, want) {
		r.report(SameEnd, "%s has %v, not %v", copied.Name, &copied.Spec, want)
	}
	for key, value := range source.Annotations {
		// kubectl's record describes the source alone.
		if key != corev1.LastAppliedConfigAnnotation && !writtenByRefit(key) && copied.Annotations[key] != value {
			r.report(SameEnd, "%s lacks the annotation %s=%s", copied.Name, key, value)
		}
	}
	minimum, maximum := *source.Spec.MinReplicas, source.Spec.MaxReplicas
	applied, found := lastApplied[*autoscalingv2.HorizontalPodAutoscaler](r.History)
	if found && (*applied.Spec.MinReplicas != minimum || applied.Spec.MaxReplicas != maximum) {
		r.report(
			SpecUntouched,
			"%s has the bounds %d and %d, which are not those that the user applied",
			name,
			minimum,
			maximum,
		)
	}
	if replicas := *c.primary.Spec.Replicas; replicas < minimum || replicas > maximum {
		r.report(SameEnd, "the primary has %d replicas, and its autoscaler allows %d to %d", replicas, minimum, maximum)
	}
}

// lastApplied returns the user's latest manifest of a kind.
func lastApplied[T client.Object](history History) (manifest T, found bool) {
	for _, apply := range slices.Backward(history.Applies) {
		if manifest, found = apply.Manifest.(T); found {
			break
		}
	}
	return manifest, found
}

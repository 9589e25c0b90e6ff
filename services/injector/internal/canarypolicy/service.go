package canarypolicy

import (
	"fmt"
	"maps"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
	"refit.dev/shared/fieldmanagers"
)

// Service admits a user's update of a Service that a Canary has pointed at its primary. It keeps the selector and the
// target ports, and notes those that the user asks for. The user's selector matches the target's pods, of which there
// are usually none, and a new targetPort may be one that only the next release listens on.
func Service(old, next *corev1.Service, now time.Time) (patch mutation.Patch, warnings []string) {
	// A Service with no selector leads wherever its user points it.
	if len(next.Spec.Selector) == 0 {
		return FormerService(next), nil
	}

	usersSelector := old.Annotations[canarytarget.SelectorAnnotation]
	// The user's selector always differs from the stored one, so an apply of the whole manifest always sends it.
	wholeManifest := !maps.Equal(old.Spec.Selector, next.Spec.Selector)
	if wholeManifest {
		usersSelector = labels.Set(next.Spec.Selector).String()
		next.Spec.Selector = old.Spec.Selector
		patch = append(patch, jsonpatch.NewOperation("add", "/spec/selector", old.Spec.Selector))
		setManagers(&patch, next, fieldmanagers.WithoutSpecField(next.ManagedFields, "selector"))
	}
	others, warnings := keepTargetPorts(&patch, old, next, wholeManifest, now)

	setLabel(&patch, next, refit.CanaryLabel, old.Labels[refit.CanaryLabel])
	setAnnotation(&patch, next, canarytarget.SelectorAnnotation, usersSelector)
	setAnnotation(&patch, next, canarytarget.OtherPortsAnnotation, others.String())
	return patch, warnings
}

func keepTargetPorts(
	patch *mutation.Patch,
	old, next *corev1.Service,
	wholeManifest bool,
	now time.Time,
) (others canarytarget.OtherPorts, warnings []string) {
	stored := map[string]intstr.IntOrString{}
	for _, port := range old.Spec.Ports {
		stored[canarytarget.PortKey(port)] = port.TargetPort
	}
	before, others := canarytarget.OtherPortsOf(old), canarytarget.OtherPorts{}
	for i, port := range next.Spec.Ports {
		key := canarytarget.PortKey(port)
		if other, found := before[key]; found {
			others[key] = other
		}
		kept, found := stored[key]
		// The user has taken back their request, as a rollback does.
		if kept == port.TargetPort && wholeManifest && others[key].Asked() {
			delete(others, key)
		}
		if !found || kept == port.TargetPort {
			continue
		}
		// A tool that applies again and again must not restart the wait.
		if other := others[key]; other.TargetPort != port.TargetPort || !other.Asked() {
			others[key] = canarytarget.OtherPort{TargetPort: port.TargetPort, AskedAt: new(metav1.NewTime(now))}
		}
		mutation.Set(patch, fmt.Sprintf("/spec/ports/%d/targetPort", i), &next.Spec.Ports[i].TargetPort, kept)
		const format = "Canary %s gives port %d the targetPort %s. If only a new release listens there, that waits for it"
		warnings = append(warnings, fmt.Sprintf(format, old.Labels[refit.CanaryLabel], port.Port, &port.TargetPort))
	}
	return others, warnings
}

// FormerService admits a Service that has a Canary's label and is no longer that Canary's to keep.
func FormerService(next *corev1.Service) (patch mutation.Patch) {
	setLabel(&patch, next, refit.CanaryLabel, "")
	setAnnotation(&patch, next, canarytarget.SelectorAnnotation, "")
	setAnnotation(&patch, next, canarytarget.OtherPortsAnnotation, "")
	return patch
}

package sidecars

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func recreate(s *scenario) {
	verdicts, err := observe.WatchVerdicts(s.Context(), s.user)
	s.must(err)
	s.deploy(s.example("recreate"))
	s.edit("value: blue", "value: green")
	status := s.awaitSet(user.Want{Phase: refit.PhaseComplete, Ready: replicas}).Status
	s.must(
		claim(status.NeedRecreationPods == 0, "%d pods still need recreating", status.NeedRecreationPods),
		claim(status.Run != nil, "there was no GateRun"),
	)
	pods := s.appPods()
	for _, pod := range pods {
		s.must(claim(green(&pod) && ready(&pod), "pod %s is not ready with the new value", pod.Name))
	}

	var births []observe.ImageChange
	// If the injector's claim of a slot times out, the new pod gets the old value, and is later replaced again.
	unanswered := 0
	seen, serving, full := map[types.UID]bool{}, map[types.UID]bool{}, false
	for _, pod := range s.awaitTrail(pods) {
		if !seen[pod.UID] && green(pod) {
			births = append(births, observe.ImageChange{Pod: pod.Name, Version: observe.Version(pod)})
		} else if !seen[pod.UID] && pod.Annotations[refit.ClaimAnnotation] != "" {
			unanswered++
		}
		seen[pod.UID] = true
		delete(serving, pod.UID)
		if ready(pod) {
			serving[pod.UID] = true
		}
		full = full || len(serving) == replicas
		s.must(
			claim(!full || len(serving) >= replicas-1, "only %d pods served after a change to pod %s", len(serving), pod.Name),
		)
	}
	s.must(
		claim(len(seen) == 2*replicas+unanswered, "it took %d new pods to replace %d, with %d claims unanswered",
			len(seen)-replicas, replicas, unanswered),
	)
	s.must(verdicts.Paced(s.Context(), status.Run.Name, births, 1, 2, observe.All))
}

func green(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(container corev1.Container) bool {
		return slices.Contains(container.Env, corev1.EnvVar{Name: "COLOUR", Value: "green"})
	})
}

package sidecars

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func badTag(s *scenario) {
	s.deploy(s.example("bad-tag"))
	s.mistypeAndCorrect(refitNamespace)
}

// badPrivateTag has a pull secret, which can be used only in the pods' own namespace.
func badPrivateTag(s *scenario) {
	s.must(s.user.Create(s.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "registry"},
		Type:       corev1.SecretTypeDockerConfigJson,
		StringData: map[string]string{corev1.DockerConfigJsonKey: `{"auths":{}}`},
	}))
	s.deploy(s.replace(s.example("bad-tag"), "bad-tag", s.namespace) + "  imagePullSecrets: [{name: registry}]\n")
	s.mistypeAndCorrect(s.namespace)
}

func (s *scenario) mistypeAndCorrect(preflightNamespace string) {
	preflights := s.follow(preflightNamespace)
	s.edit("proxy:1", "proxy:2-missing")
	set := s.awaitSet(user.Want{Phase: refit.PhaseStalled, Reason: "ImagePullFailed", Ready: replicas})
	s.kubectl("", "wait", "sidecarset/"+set.Name, "--for=condition=Stalled", "--timeout=30s")
	message := user.Message(set.Status.RolloutStatus)
	h := withoutPreflights(s.history())
	s.must(
		h.AllRun(edge, "1"),
		h.Reached(edge, "2-missing", 0),
		h.AtMostDown(0),
		h.Restarted(edge, 0),
		h.Restarted(shop, 0),
		h.SamePods(),
		claim(strings.Contains(message, "proxy:2-missing"), "status does not name the image: %s", message),
	)

	s.edit("proxy:2-missing", "proxy:2")
	h = withoutPreflights(s.complete())
	s.must(
		h.AllRun(edge, "2"),
		h.Reached(edge, "2-missing", 0),
		h.AtMostDown(1),
		h.Restarted(edge, 1),
		h.Restarted(shop, 0),
		h.SamePods(),
	)

	// Refit skips a preflight whose pod is refused, so the good tag's success alone does not show that one ran.
	first := h.Given(edge, "2")[0]
	s.eventually(func(context.Context) error {
		return claim(slices.ContainsFunc(preflights.versions(), func(pod *corev1.Pod) bool {
			container := pod.Spec.Containers[0]
			return pod.Labels[refit.OwnerLabel] == string(set.UID) && strings.HasSuffix(container.Image, "proxy:2") &&
				statusOf(pod, container.Name).ImageID != "" && observe.Version(pod) < first.Version
		}), "no pod in %s pulled proxy:2 before pod %s was given it", preflightNamespace, first.Pod)
	})
	s.eventually(func(ctx context.Context) error {
		var left corev1.PodList
		s.must(s.user.List(ctx, &left, client.MatchingLabels{refit.OwnerLabel: string(set.UID)}))
		return claim(len(left.Items) == 0, "%d preflight pods are left", len(left.Items))
	})
}

func withoutPreflights(h observe.History) observe.History {
	preflight := func(pod observe.Pod) bool { return strings.HasPrefix(pod.Name, "refit-preflight-") }
	h.Before, h.Now = slices.DeleteFunc(slices.Clone(h.Before), preflight), slices.DeleteFunc(h.Now, preflight)
	return h
}

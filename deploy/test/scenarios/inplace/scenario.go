package inplace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// These must match the example manifests.
const (
	web  = "web"
	shop = "shop"
)

// scenario is one workload in its namespace.
type scenario struct {
	*testing.T
	Options
	user            *user.User
	kind, namespace string
	pods            *observe.Pods
}

func (s *scenario) workload() string { return strings.ToLower(s.kind) + "/" + web }

func (s *scenario) example() string {
	return "deploy/examples/in-place/" + strings.ToLower(s.kind) + ".yaml"
}

func (s *scenario) must(errs ...error) {
	s.Helper()
	if err := errors.Join(errs...); err != nil {
		s.Fatal(err)
	}
}

func (s *scenario) kubectl(input string, args ...string) string {
	s.Helper()
	output, err := s.user.KubectlWith(s.Context(), input, append(args, "--namespace", s.namespace)...)
	s.must(err)
	return output
}

func (s *scenario) deploy() {
	s.Helper()
	s.must(s.user.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}))
	s.must(user.Await(s.Context(), func(ctx context.Context) error {
		return s.user.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: "default"}, &corev1.ServiceAccount{})
	}))
	var err error
	s.pods, err = observe.WatchPods(s.Context(), s.user, s.namespace, nil)
	s.must(err)
	// Apply the rollout first. On a busy machine, pods could otherwise be created before the injector's cache has it.
	rollout, _, _ := strings.Cut(
		s.kubectl("", "create", "--dry-run=client", "--output=yaml", "--filename="+s.example()),
		"\n---\n",
	)
	s.kubectl(rollout, "apply", "--filename=-")
	s.must(s.user.AwaitReadinessGate(s.Context(), s.namespace, refit.TargetReference{Kind: s.kind, Name: web}))
	s.kubectl("", "apply", "--filename="+s.example())
	s.await()
}

func (s *scenario) await() {
	s.Helper()
	s.kubectl("", "wait", "--for=condition=Ready", "inplacerollout/"+web, "--timeout=3m")
	s.kubectl("", "rollout", "status", s.workload(), "--timeout=1m")
}

// change runs kubectl, waits as the example says, and returns what the workload's pods went through.
func (s *scenario) change(args ...string) observe.History {
	s.Helper()
	s.must(s.pods.Reset(s.Context()))
	s.kubectl("", args...)
	s.await()
	return s.history()
}

func (s *scenario) history() observe.History {
	s.Helper()
	h, err := s.pods.History(s.Context())
	s.must(err)
	standsIn := func(pod observe.Pod) bool { return strings.HasPrefix(pod.Name, standIn) }
	h.Before, h.Now = slices.DeleteFunc(slices.Clone(h.Before), standsIn), slices.DeleteFunc(h.Now, standsIn)
	if len(h.Now) == 0 {
		s.must(fmt.Errorf("%s has no pods", s.workload()))
	}
	return h
}

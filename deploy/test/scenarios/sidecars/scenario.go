package sidecars

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/toolchain"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// These must match the example manifests.
const (
	refitNamespace = "refit-system"
	web            = "web"
	shop           = "shop"
	edge           = "edge"
	replicas       = 3
)

// scenario is one test of an example. Its SidecarSet has the namespace's name.
type scenario struct {
	*testing.T
	Options
	user      *user.User
	namespace string
	// manifest is the example as it was last applied.
	manifest string
	pods     *observe.Pods
	trail    *trail
}

func (s *scenario) open() {
	s.must(s.user.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}))
	s.eventually(func(ctx context.Context) error { return s.user.Get(ctx, s.key("default"), &corev1.ServiceAccount{}) })
	var err error
	s.pods, err = observe.WatchPods(s.Context(), s.user, s.namespace, nil)
	s.must(err)
	s.trail = s.follow(s.namespace)
}

// close deletes the scenario's objects. It is not registered with t.Cleanup, so that a failed test leaves them for
// inspection.
func (s *scenario) close() {
	s.kubectl(s.manifest, "delete", "--filename=-", "--timeout=2m")
	s.kubectl("", "delete", "namespace", s.namespace, "--wait=false")
}

func (s *scenario) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

func (s *scenario) must(errs ...error) {
	s.Helper()
	if err := errors.Join(errs...); err != nil {
		s.Fatal(err)
	}
}

func (s *scenario) eventually(check func(context.Context) error) {
	s.Helper()
	s.must(user.Await(s.Context(), check))
}

func (s *scenario) kubectl(input string, args ...string) {
	s.Helper()
	_, err := s.user.KubectlWith(s.Context(), input, args...)
	s.must(err)
}

func (s *scenario) example(name string) string {
	s.Helper()
	root, err := toolchain.RepoRoot()
	s.must(err)
	text, err := os.ReadFile(filepath.Join(root, "deploy", "examples", "sidecars", name+".yaml"))
	s.must(err)
	return string(text)
}

func (s *scenario) replace(text, old, with string) string {
	s.Helper()
	if !strings.Contains(text, old) {
		s.Fatalf("the example does not say %q", old)
	}
	return strings.ReplaceAll(text, old, with)
}

// deploy applies a SidecarSet and then the app, and returns once the pods are ready.
func (s *scenario) deploy(manifest string) {
	s.Helper()
	s.manifest = manifest
	s.kubectl(manifest, "apply", "--filename=-")
	s.awaitSet(user.Want{Phase: refit.PhaseComplete})
	s.must(s.user.AwaitSidecars(s.Context(), s.namespace, map[string]string{"app": web}))
	s.kubectl(s.example("app"), "apply", "--namespace", s.namespace, "--filename=-")
	s.complete()
}

// edit starts a new history, and applies the example again with each old text replaced by the next.
func (s *scenario) edit(oldNew ...string) {
	s.Helper()
	s.must(s.pods.Reset(s.Context()))
	for i := 0; i < len(oldNew); i += 2 {
		s.manifest = s.replace(s.manifest, oldNew[i], oldNew[i+1])
	}
	s.kubectl(s.manifest, "apply", "--filename=-")
}

func (s *scenario) awaitSet(want user.Want) *kruise.SidecarSet {
	s.Helper()
	set, err := s.user.AwaitSidecarSet(s.Context(), s.namespace, want)
	s.must(err)
	return set
}

// complete waits for the rollout's end, and returns what the pods went through.
func (s *scenario) complete() observe.History {
	s.Helper()
	s.awaitSet(user.Want{Phase: refit.PhaseComplete, Ready: replicas})
	return s.history()
}

func (s *scenario) history() observe.History {
	s.Helper()
	history, err := s.pods.History(s.Context())
	s.must(err)
	return history
}

// appPods returns the app's pods that are not being deleted. It fails the test if their number has changed.
func (s *scenario) appPods() []corev1.Pod {
	s.Helper()
	var list corev1.PodList
	s.must(s.user.List(s.Context(), &list, client.InNamespace(s.namespace), client.MatchingLabels{"app": web}))
	var pods []corev1.Pod
	for _, pod := range list.Items {
		if pod.DeletionTimestamp == nil {
			pods = append(pods, pod)
		}
	}
	s.must(claim(len(pods) == replicas, "the app has %d pods, not %d", len(pods), replicas))
	return pods
}

// claim returns the complaint unless ok.
func claim(ok bool, complaint string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(complaint, args...)
}

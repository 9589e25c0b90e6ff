package upgrade

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
)

// The names of the app's objects and of its two containers.
const (
	web   = "web"
	shop  = "shop"
	proxy = "proxy"
)

// app is one scenario's namespace.
type app struct {
	*user.User
	t    *testing.T
	pods *observe.Pods
	// values last from one phase of the test to the next.
	values *values
}

// values fill in the manifests in testdata.
type values struct {
	Namespace string
	Replicas  int
	// Kind is the workload's.
	Kind              string
	ShopTag, ProxyTag string
	Gated, Approval   bool
	Partition         int
	// Paused is the Deployment's own setting.
	Paused bool
	// Hook is the type of the Canary's one webhook, if it has one.
	Hook, HookURL string
}

// newApp watches the namespace's pods for as long as t runs.
func newApp(t *testing.T, admin *user.User, namespace string) *app {
	t.Helper()
	must(t, admin.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	pods, err := observe.WatchPods(t.Context(), admin, namespace, nil)
	must(t, err)
	initial := &values{Namespace: namespace, Replicas: replicas, Kind: deployment, ShopTag: "1", ProxyTag: "1"}
	return &app{User: admin, t: t, pods: pods, values: initial}
}

// in returns the same app for a subtest.
func (a *app) in(t *testing.T) *app {
	return &app{User: a.User, t: t, pods: a.pods, values: a.values}
}

func (a *app) must(errs ...error) {
	a.t.Helper()
	must(a.t, errs...)
}

// key names the workload, and each other object of the app that has a namespace.
func (a *app) key() client.ObjectKey {
	return client.ObjectKey{Namespace: a.values.Namespace, Name: web}
}

func (a *app) kubectl(args ...string) string {
	a.t.Helper()
	output, err := a.Kubectl(a.t.Context(), append([]string{"--namespace", a.values.Namespace}, args...)...)
	a.must(err)
	return output
}

func (a *app) render(name string) *unstructured.Unstructured {
	a.t.Helper()
	manifest, err := template.ParseFiles(filepath.Join("testdata", name+".yaml"))
	a.must(err)
	var text strings.Builder
	a.must(manifest.Execute(&text, a.values))
	object := &unstructured.Unstructured{}
	a.must(yaml.Unmarshal([]byte(text.String()), &object.Object))
	return object
}

// apply applies a manifest server-side and without force, so a field that Refit has taken over fails the test.
func (a *app) apply(name string) {
	a.t.Helper()
	a.must(a.Apply(a.t.Context(), client.ApplyConfigurationFromUnstructured(a.render(name)), client.FieldOwner("user")))
}

func (a *app) history() observe.History {
	a.t.Helper()
	history, err := a.pods.History(a.t.Context())
	a.must(err)
	return history
}

// awaitPods waits until every pod is up, and so many have each tag in a container.
func (a *app) awaitPods(container string, want map[string]int) {
	a.t.Helper()
	a.must(user.Await(a.t.Context(), func(context.Context) error {
		got := map[string]int{}
		for _, pod := range a.history().Now {
			if pod.Down() {
				return fmt.Errorf("pod %s is down", pod.Name)
			}
			got[pod.Containers[container].Tag]++
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the tags of %s are %v, not %v", container, got, want)
		}
		return nil
	}))
}

// checkUndisturbed checks that no pod has been replaced, restarted, changed or drained.
func (a *app) checkUndisturbed() {
	a.t.Helper()
	h := a.history()
	a.must(h.SamePods(), h.AtMostDown(0))
	for container := range h.Before[0].Containers {
		a.must(h.Restarted(container, 0))
	}
	if len(h.Changes) > 0 {
		a.t.Fatalf("images changed: %+v", h.Changes)
	}
}

// checkNewPodIsStable deletes a pod, and checks that its replacement never has another tag than 1.
func (a *app) checkNewPodIsStable(container string) {
	a.t.Helper()
	old := a.history().Now[0]
	a.kubectl("delete", "pod", old.Name, "--wait=false")
	a.awaitPods(container, map[string]int{"1": replicas})
	h := a.history()
	if slices.ContainsFunc(h.Now, func(pod observe.Pod) bool { return pod.UID == old.UID }) || len(h.Changes) > 0 {
		a.t.Fatalf("pod %s was not simply replaced; these images changed: %+v", old.Name, h.Changes)
	}
	a.must(a.pods.Reset(a.t.Context()))
}

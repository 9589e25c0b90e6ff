package integration

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/stack/embedded"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

func TestSidecarsOfAPrimary(t *testing.T) {
	t.Parallel()
	r := startRig(t, embedded.Options{})
	// These share a stack and take turns, since the second stops the injector.
	t.Run("are injected, counted, explained and upgraded", func(t *testing.T) { primaryKeepsSidecars(r.newApp(t)) })
	t.Run("the fallback webhooks select what the injector does", func(t *testing.T) { fallbacksAgree(t, r) })
}

// asPrimary gives a pod the label and the annotation that a Canary gives the pods of its primary.
func asPrimary(pod *metav1.ObjectMeta) {
	pod.Labels = map[string]string{"app": web + "-primary"}
	pod.Annotations = map[string]string{refit.TargetLabelsAnnotation: "app=" + web}
}

func (a *app) selector(text string) *metav1.LabelSelector {
	a.t.Helper()
	selector, err := metav1.ParseToLabelSelector(text)
	a.must(err)
	return selector
}

func primaryKeepsSidecars(a *app) {
	older := a.pod("older")
	asPrimary(&older.ObjectMeta)
	a.create(older)
	a.installSet(func(set *kruise.SidecarSet) { set.Spec.UpdateStrategy.Selector = a.selector("app=web") })
	primary := a.deployment(2)
	asPrimary(&primary.Spec.Template.ObjectMeta)
	primary.Spec.Selector.MatchLabels = primary.Spec.Template.Labels
	a.create(primary)
	eventually(a.t, func(context.Context) error {
		return equal("missingPods", a.awaitSet(complete(2)).Status.MissingPods, 1)
	})

	injected := strings.Fields(a.mustKubectl("get", "pods", "--output=name"))[1]
	upgrade := a.edited("sidecarset/"+a.name, image(proxy, "1"), image(proxy, "2"))
	a.must(
		says(a.plugin(0, "", "why", injected), "it has the sidecars"),
		says(a.plugin(0, "", "why", older.Name), "older than the SidecarSet"),
		says(a.plugin(0, upgrade, "plan", "-f", "-"), "2 in place", "1 to recreate"),
	)

	a.mustKubectl("delete", "pod", older.Name)
	a.begin()
	a.setSidecarImage("2")
	status := a.awaitSet(complete(2)).Status
	h := a.history()
	a.must(h.AllRun(proxy, "2"), h.SamePods(), equal("updatedPods", status.UpdatedPods, 2))

	a.editSet(func(set *kruise.SidecarSet) { set.Spec.Selector = a.selector("app notin (web)") })
	a.awaitSet(complete(0))
	a.must(says(a.plugin(0, "", "why", injected), "the labels of the target's pods do not meet app notin (web)"))
}

// fallbacksAgree compares the CEL program, which decides while the injector is down, with the injector itself.
func fallbacksAgree(t *testing.T, r *rig) {
	t.Helper()
	type probe struct {
		app *app
		pod *corev1.Pod
	}
	selected := map[probe]bool{}
	for selector, selectsPrimary := range map[string]bool{
		"app=web": true, "app=web-primary": true, "app in (web,web-primary)": true, "app": true, "!team": true,
		"app notin (web)": false, "app=web,app notin (web-primary)": false, "app=web,tier=edge": false, "team": false,
		"app=web,tier notin (web-primary)": true, "app=web-primary,tier=front": true,
	} {
		a := r.newApp(t)
		a.create(a.sidecarSet(func(set *kruise.SidecarSet) { set.Spec.Selector = a.selector(selector) }))
		a.awaitInjectorsSets()
		a.awaitGuardsFor(a.name)
		for i, annotation := range []string{
			"app=web", "", "app=web,tier=edge", "app=db,app=web", ",app,app=a=b,app=web", "app=", "app==", "team=a",
		} {
			pod := a.labelledPod(fmt.Sprint("probe-", i), map[string]string{"app": "web-primary", "tier": "front"})
			pod.Annotations = map[string]string{refit.TargetLabelsAnnotation: annotation}
			admitted := pod.DeepCopy()
			a.must(a.Create(t.Context(), admitted, client.DryRunAll))
			injected := len(admitted.Spec.Containers) > 1
			selected[probe{a, pod}] = injected
			if i == 0 {
				a.must(equal("whether "+selector+" selects a primary's pod", injected, selectsPrimary))
			}
		}
	}
	must(t, r.stack.Service(bus.Injector).Stop(t.Context()))
	for probe, want := range selected {
		// The API server loads the admission webhooks a moment after they are stored.
		eventually(t, func(ctx context.Context) error { return probe.app.heldUp(ctx, probe.pod, want) })
	}
}

package integration

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/stack/embedded"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/bus"
	"refit.dev/shared/sidecarset"
)

// awaitGuardsFor waits until the admission webhooks that fail closed mention each of the names.
func (a *app) awaitGuardsFor(names ...string) {
	a.t.Helper()
	eventually(a.t, func(ctx context.Context) error {
		var configuration admissionv1.MutatingWebhookConfiguration
		a.must(a.Get(ctx, client.ObjectKey{Name: "refit"}, &configuration))
		text := configuration.String()
		if i := slices.IndexFunc(names, func(name string) bool { return !strings.Contains(text, name) }); i >= 0 {
			return fmt.Errorf("no entry mentions %s", names[i])
		}
		return nil
	})
}

// heldUp checks whether a pod is refused because the injector is down.
func (a *app) heldUp(ctx context.Context, pod *corev1.Pod, want bool) error {
	err := a.Create(ctx, pod.DeepCopy(), client.DryRunAll)
	if want {
		err = refused(err, "failed calling webhook", ".pods.refit.dev")
	}
	if err != nil {
		return fmt.Errorf("pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}

func (a *app) labelledPod(name string, labels map[string]string) *corev1.Pod {
	pod := a.pod(name)
	pod.Labels = labels
	return pod
}

func (a *app) replicaPod(deployment string) *corev1.Pod {
	pod := a.labelledPod(deployment, map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: "hash"})
	pod.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: deployment + "-hash", UID: "none", Controller: new(true)},
	}
	return pod
}

func TestAnInjectorOutageHoldsUpOnlySelectedPods(t *testing.T) {
	t.Parallel()
	r := startRig(t, embedded.Options{})
	a, labelled, other := r.newApp(t), r.newApp(t), r.newApp(t)
	a.installSet()
	a.installRollout()
	a.mustKubectl("label", "namespace", labelled.name, "mesh=on")
	a.create(labelled.sidecarSet(func(set *kruise.SidecarSet) {
		set.Spec.Containers[0].Name = "mesh"
		set.Spec.NamespaceSelector.MatchLabels = map[string]string{"mesh": "on"}
		set.Spec.Selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{
				Key:      "tier",
				Operator: metav1.LabelSelectorOpExists,
			},
			{Key: "opt-out", Operator: metav1.LabelSelectorOpDoesNotExist},
			{Key: "tier", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"db", "cache"}},
		}}
	}))
	a.create(other.sidecarSet(func(set *kruise.SidecarSet) { set.Spec.InjectionStrategy.Paused = true }))
	a.create(other.sidecarSet(func(set *kruise.SidecarSet) {
		set.Name, set.Spec.Containers[0].Name, set.Spec.NamespaceSelector = "everywhere", "agent", nil
		set.Spec.Selector.MatchLabels = map[string]string{"agent": ""}
	}))
	injected := a.admittedAs(a.pod("injected"), admittedWith("[proxy shop]"))
	a.awaitGuardsFor("lacks proxy", "lacks mesh", "lacks agent", "ungated Deployment web")
	a.must(a.stack.Service(bus.Injector).Stop(t.Context()))

	forged, copied, system := a.pod("forged"), a.pod("copied"), a.labelledPod("injector", map[string]string{"agent": ""})
	forged.Annotations, copied.Spec, system.Namespace = injected.Annotations, injected.Spec, embedded.Namespace
	forged.Annotations["skipped.refit.dev/"+a.name] = "the pod already has a container named proxy"
	marked := a.labelledPod("marked", injected.Labels)
	for pod, want := range map[*corev1.Pod]bool{
		a.pod("selected"): true, forged: true, marked: true, copied: false, system: false, other.pod("paused"): false,
		a.labelledPod("bare", nil): false, a.labelledPod("unselected", map[string]string{"app": "db", "tier": "web"}): false,
		a.replicaPod(web): true, a.replicaPod("unmanaged"): false, other.replicaPod(web): false,
		other.labelledPod("agent", map[string]string{"agent": ""}):                         true,
		labelled.labelledPod("meshed", map[string]string{"tier": "web"}):                   true,
		labelled.labelledPod("excluded", map[string]string{"tier": "cache"}):               false,
		labelled.labelledPod("opted-out", map[string]string{"tier": "web", "opt-out": ""}): false,
		labelled.labelledPod("no-tier", nil):                                               false,
	} {
		// The API server loads the admission webhooks a moment after they are stored.
		eventually(t, func(ctx context.Context) error { return a.heldUp(ctx, pod, want) })
	}
	_, refits := a.tryPreflightAs(bus.SidecarUpgrader)
	_, tenants := a.tryPreflightAs("")
	a.must(refits, refused(tenants, "failed calling webhook"))

	a.must(a.stack.Service(bus.Injector).Start(t.Context()))
	a.admittedAs(forged, admittedWith("[proxy shop]"))
	a.admittedAs(marked, admittedWith("[proxy shop]"))
}

func TestAnInjectorOutageUnderIgnoreAdmitsSelectedPods(t *testing.T) {
	t.Parallel()
	a := startRig(t, embedded.Options{
		Env: []string{"REFIT_POD_FAILURE_POLICY=Ignore", "REFIT_ALLOW_ANY_POD_ANNOTATION=true"},
	}).newApp(t)
	a.installSet(func(set *kruise.SidecarSet) {
		set.Spec.PatchPodMetadata = []kruise.PodMetadataPatch{{Annotations: map[string]string{"unlisted": "true"}}}
	})
	// Admission webhooks that reappear after this were written by an injector whose cache has the SidecarSet.
	a.mustKubectl("patch", "mutatingwebhookconfiguration", "refit", "--type=merge", `-p={"webhooks": []}`)
	a.awaitGuardsFor("pods.refit.dev")
	a.admittedAs(a.pod("probe"), admittedWith("[proxy shop]"))
	a.must(a.stack.Service(bus.Injector).Stop(t.Context()))
	pod := a.pod("selected")
	a.create(pod)
	a.must(admittedWith("[shop]")(pod), equal("the sets", pod.Annotations[sidecarset.InjectedListAnnotation], ""))
}

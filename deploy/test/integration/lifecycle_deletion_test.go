package integration

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/stack/embedded"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

func TestPreDelete(t *testing.T) {
	t.Parallel()
	startRig(t, embedded.Options{}).run(t, map[string]func(*app){
		"a scale-down waits for the hook, for only as many pods": scaleDownHeld,
		"a pod that is wanted again returns to service":          scaleDownCalledOff,
		"a Deployment's own rollout waits for the hook":          nativeRolloutHeld,
		"a StatefulSet's scale-down and own rollout wait":        statefulSetHeld,
		"a DaemonSet's own rollout takes one pod at a time":      daemonSetHeld,
		"a pod that is leaving is not updated":                   leavingPodNotUpdated,
		"a user's deletion and an eviction are not held":         othersDeletionsPass,
		"a deleted pod's finalizer hook is told to let go":       finalizerToldOfDeletion,
		"garbage collection is not held":                         garbageNotHeld,
		"a namespace's removal is not held":                      namespaceNotHeld,
		"a node's removal is not held":                           nodeNotHeld,
		"a dry run is refused, and leaves no trace":              dryRunLeavesNoTrace,
	})
}

func preDelete(notReady bool) refit.Lifecycle { return refit.Lifecycle{PreDelete: byLabel(notReady)} }

// deleteAs deletes a pod as one of the cluster's own controllers.
func (a *app) deleteAs(user, pod string, flags ...string) error {
	_, err := a.kubectl(
		append([]string{"delete", "pod", pod, "--wait=false", "--as=" + user, "--as-group=system:masters"}, flags...)...)
	return err
}

const (
	replicaSetController = "system:serviceaccount:kube-system:replicaset-controller"
	controllerManager    = "system:kube-controller-manager"
)

func scaleDownHeld(a *app) {
	a.startMarked(5, preDelete(false))
	trail := a.followStates()
	a.scale(3)
	pods := a.awaitStandings("PreparingDelete", "PreparingDelete", "Normal", "Normal", "Normal")
	// The controller may name any pod when it tries again.
	a.must(refused(a.deleteAs(replicaSetController, pods[2]), "preDelete hook of InPlaceRollout web"))
	a.releasePod(pods[0])
	a.must(
		equal("the pod that is still held", a.awaitStandings("PreparingDelete", "Normal", "Normal", "Normal")[0], pods[1]),
	)
	a.releasePod(pods[1])
	for _, pod := range a.awaitStandings("Normal", "Normal", "Normal") {
		eventually(a.t, func(context.Context) error {
			return equal("the request", a.getPod(pod).Annotations[refit.DeletionAskedAnnotation], "")
		})
		trail.await(pod, "Normal")
	}
}

func scaleDownCalledOff(a *app) {
	a.startMarked(2, preDelete(true))
	trail := a.followStates()
	a.scale(1)
	pod := a.awaitStandings("PreparingDelete/unready", "Normal")[0]
	a.scale(2)
	a.awaitStandings("Normal", "Normal")
	trail.await(pod, "Normal PreparingDelete PreparingNormal Normal")
	a.must(a.history().SamePods())
}

func needNewPods(template *corev1.PodTemplateSpec) {
	template.Spec.Containers[0].Args = []string{"--new"}
}

func nativeRolloutHeld(a *app) {
	a.startMarked(1, preDelete(false))
	old := a.awaitStandings("Normal")[0]
	a.editDeployment(func(d *appsv1.Deployment) { needNewPods(&d.Spec.Template) })
	a.must(equal("the pod that is held", a.awaitStandings("PreparingDelete", "Normal")[0], old))
	a.releasePod(old)
	a.awaitStandings("Normal")
	a.awaitWorkload(1)
}

func statefulSetHeld(a *app) {
	target{a, "StatefulSet"}.manage(withHooks(preDelete(true)))
	a.create(a.markedStatefulSet(2))
	a.awaitStandings("Normal", "Normal")
	a.mustKubectl("scale", "statefulset", web, "--replicas=1")
	a.must(equal("the pod that is held", a.awaitStandings("PreparingDelete/unready", "Normal")[0], "web-1"))
	a.releasePod("web-1")
	a.awaitStandings("Normal")

	a.must(tryEdit(a, a.key(web), func(set *appsv1.StatefulSet) { needNewPods(&set.Spec.Template) }))
	a.awaitStandings("PreparingDelete/unready")
	a.releasePod("web-0")
	a.awaitStandings("Normal")
	a.must(equal("the arguments", fmt.Sprint(a.getPod("web-0").Spec.Containers[0].Args), "[--new]"))
}

func daemonSetHeld(a *app) {
	target{a, "DaemonSet"}.manage(withHooks(preDelete(false)))
	like := a.markedDeployment(0).Spec
	a.create(
		&appsv1.DaemonSet{
			ObjectMeta: a.meta(web),
			Spec:       appsv1.DaemonSetSpec{Selector: like.Selector, Template: like.Template},
		},
	)
	a.awaitStandings("Normal", "Normal", "Normal")
	a.begin()
	a.must(tryEdit(a, a.key(web), func(set *appsv1.DaemonSet) { needNewPods(&set.Spec.Template) }))
	for range 3 {
		pod := a.awaitStandings("PreparingDelete", "Normal", "Normal")[0]
		a.releasePod(pod)
		a.awaitAbsent(a.key(pod), &corev1.Pod{})
	}
	a.mustKubectl("rollout", "status", "daemonset/"+web, "--timeout=1m")
	a.awaitStandings("Normal", "Normal", "Normal")
	a.must(a.history().AtMostDown(1))
}

func leavingPodNotUpdated(a *app) {
	a.startMarked(3, preDelete(false))
	a.scale(2)
	pod := a.awaitStandings("PreparingDelete", "Normal", "Normal")[0]
	a.setAppImage("2")
	eventually(a.t, func(context.Context) error {
		return errors.Join(
			a.history().Reached(shop, "2", 2),
			says(fmt.Sprint(a.awaitRollout(waiting("")).Status.BlockedPods), pod, "preDelete"),
		)
	})
	a.must(equal("the image", a.getPod(pod).Spec.Containers[0].Image, image(shop, "1")))
	a.releasePod(pod)
	a.awaitRollout(complete(2))
}

func othersDeletionsPass(a *app) {
	a.startMarked(3, preDelete(false))
	pods := a.awaitStandings("Normal", "Normal", "Normal")
	a.mustKubectl("delete", "pod", pods[0])
	a.must(a.SubResource("eviction").Create(a.t.Context(), a.getPod(pods[1]), &policyv1.Eviction{}))
	// This is how the controller manager takes a pod off a node that is tainted or gone.
	a.mustKubectl(
		"patch",
		"pod",
		pods[2],
		"--subresource=status",
		`-p={"status":{"conditions":[{"type":"DisruptionTarget","status":"True","lastTransitionTime":"`+time.Now().
			UTC().
			Format(time.RFC3339)+
			`"}]}}`,
	)
	a.must(a.deleteAs(controllerManager, pods[2]))
	for _, pod := range pods {
		a.awaitAbsent(a.key(pod), &corev1.Pod{})
	}
}

func finalizerToldOfDeletion(a *app) {
	a.startMarked(1, refit.Lifecycle{PreDelete: byFinalizer()})
	pod := a.awaitStandings("Normal")[0]
	a.finalizePod(pod)
	a.mustKubectl("delete", "pod", pod, "--wait=false")
	a.awaitStandings("PreparingDelete/deleted", "Normal")
	a.releasePod(pod)
	a.awaitStandings("Normal")
}

func garbageNotHeld(a *app) {
	a.startMarked(2, preDelete(true))
	a.scale(1)
	a.awaitStandings("PreparingDelete/unready", "Normal")
	a.mustKubectl("delete", "deployment", web, "--cascade=foreground", "--wait=false")
	a.awaitStandings()
}

func namespaceNotHeld(a *app) {
	a.startMarked(2, preDelete(false))
	a.mustKubectl("delete", "namespace", a.name, "--wait=false")
	a.awaitAbsent(client.ObjectKey{Name: a.name}, &corev1.Namespace{})
}

// nodeNotHeld binds its pod to a node that is gone, so that the other scenarios keep theirs.
func nodeNotHeld(a *app) {
	a.installRollout(withHooks(preDelete(false)))
	deployment := a.markedDeployment(1)
	deployment.Spec.Template.Spec.NodeName = "removed"
	a.create(deployment)
	var pods corev1.PodList
	eventually(a.t, func(ctx context.Context) error {
		return errors.Join(a.List(ctx, &pods, client.InNamespace(a.name)), equal("the number of pods", len(pods.Items), 1))
	})
	pod := pods.Items[0].Name
	a.must(refused(a.deleteAs(replicaSetController, pod, "--dry-run=server"), "preDelete hook"))
	a.awaitAbsent(a.key(pod), &corev1.Pod{})
}

func dryRunLeavesNoTrace(a *app) {
	a.startMarked(1, preDelete(false))
	pod := a.awaitStandings("Normal")[0]
	before := a.getPod(pod).ResourceVersion
	a.must(
		refused(a.deleteAs(replicaSetController, pod, "--dry-run=server"), "preDelete hook"),
		equal("the pod's version", a.getPod(pod).ResourceVersion, before),
	)
}

func TestLifecycleAndTheServices(t *testing.T) {
	t.Parallel()
	r := startRig(t, embedded.Options{})
	t.Run("while hooks hold pods, inplace-updater makes no request", func(t *testing.T) {
		r.newApp(t).holdNewAndLeaving()
		// Time is measured in lease renewals here.
		var renewals, others int
		eventually(t, func(ctx context.Context) error {
			puts, rest := requests(r.metrics(ctx, bus.InPlaceUpdater))
			if rest != others {
				renewals, others = puts, rest
			}
			return equal("ten quiet renewals", puts >= renewals+10, true)
		})
	})
	t.Run("an injector outage holds up only a workload's deletion of hooked pods", func(t *testing.T) {
		a, plain := r.newApp(t), r.newApp(t)
		defer a.restore()
		a.startMarked(1, preDelete(false))
		plain.startWorkload(1)
		hooked, unhooked := a.awaitStandings("Normal")[0], plain.awaitStandings("Normal")[0]
		a.must(a.stack.Service(bus.Injector).Stop(t.Context()))
		const dry = "--dry-run=server"
		a.must(
			refused(a.deleteAs(replicaSetController, hooked, dry), "failed calling webhook", "deletions.refit.dev"),
			plain.deleteAs(replicaSetController, unhooked, dry),
			a.deleteAs("someone", hooked, dry),
			a.deleteAs(controllerManager, hooked, dry),
		)
	})
	t.Run("without inplace-updater no pod gets a gate, and no deletion is held", func(t *testing.T) {
		a, drained := r.newApp(t), r.newApp(t)
		a.startMarked(1, preDelete(true))
		drained.installSet(annotated(refit.DrainAnnotation, "1s"))
		gates := func(want int) func(*corev1.Pod) error {
			return func(pod *corev1.Pod) error {
				return equal("the number of readiness gates", len(pod.Spec.ReadinessGates), want)
			}
		}
		drained.admittedAs(drained.pod("probe"), gates(1))

		a.must(a.stack.Service(bus.InPlaceUpdater).Stop(t.Context()))
		a.must(
			a.Delete(t.Context(), &corev1.ServiceAccount{
				ObjectMeta: metav1.ObjectMeta{Namespace: embedded.Namespace, Name: "refit-inplace-updater"},
			}),
		)
		drained.admittedAs(drained.pod("probe"), gates(0))
		a.scale(2)
		a.awaitStandings("Normal", "")
		a.scale(0)
		a.awaitStandings()
	})
}

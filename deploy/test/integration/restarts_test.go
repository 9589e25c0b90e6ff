package integration

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
)

func TestRestartingAContainer(t *testing.T) {
	t.Parallel()
	startRig(t, embedded.Options{}).run(t, map[string]func(*app){
		"a second tag of one image is done when the container is new": secondTagOfApp,
		"a node agent's word settles which image a container has":     agentsWord,
		"the name of the image in status does not matter":             statusNamesAnotherImage,
		"no image changes while the stored gate is open":              contestedGate,
		"no image changes before the pod is seen unready":             kubeletSlowToDrain,
		"a revert reaches a pod whose image cannot be pulled":         revertOfUnpullable,
		"prePull reaches every node before its turn":                  pulledAhead,
		"prePull of a bad image touches no pod":                       pulledAheadInVain,
	})
}

func secondTagOfApp(a *app) {
	// The old container stays ready all through its hook, with the same image ID as its successor.
	a.startTemplate(2, func(t *corev1.PodTemplateSpec) {
		t.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{
			PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 2}},
		}
	})
	before := podhealth.ContainerStatus(a.getPod(a.history().Now[0].Name), shop)
	a.setAppImage("1-alias")
	a.awaitRollout(complete(2))
	h := a.history()
	after := podhealth.ContainerStatus(a.getPod(h.Now[0].Name), shop)
	a.must(h.AllRun(shop, "1-alias"), h.Restarted(shop, 1), h.AtMostDown(1), h.SamePods(),
		equal("the image ID", after.ImageID, before.ImageID), equal("the image in status", after.Image, before.Image))
}

func statusNamesAnotherImage(a *app) {
	a.startTemplate(2, func(t *corev1.PodTemplateSpec) {
		shopReadsMode(t)
		t.Spec.Containers[0].Image = "shop:1"
	})
	for _, edit := range []func(*corev1.PodTemplateSpec){
		func(t *corev1.PodTemplateSpec) { t.Spec.Containers[0].Image = "shop:2" }, setOptions("fast"),
	} {
		a.changeTemplate(edit)
		a.awaitRollout(complete(2))
		h := a.history()
		a.must(
			h.AllRun(shop, "2"),
			h.Restarted(shop, 1),
			h.SamePods(),
			equal("the image in status", podhealth.ContainerStatus(a.getPod(h.Now[0].Name), shop).Image,
				"docker.io/library/shop:2"),
		)
		a.awaitWorkload(2)
	}
}

func agentsWord(a *app) {
	a.create(a.gate(step("100%", forever)))
	a.startWorkload(2, a.gatedRollout)
	a.setAppImage("2")
	a.awaitRollout(waiting("Holding"))
	pod := a.getPod(a.history().Now[0].Name)
	for i, tag := range []string{"1", "2"} {
		hash := fnv.New32a()
		_, _ = fmt.Fprintf(hash, "([]uint8)%d", fmt.Appendf(nil, `{"image":%q,"name":%q}`, image(shop, tag), shop))
		a.mustKubectl(
			"annotate",
			"--overwrite",
			"pod/"+pod.Name,
			fmt.Sprintf(`%s={"containers":[{"name":%q,"containerID":%q,"hashes":{"plainHash":%d}}]}`,
				podupdate.RuntimeMetaAnnotation, shop, podhealth.ContainerStatus(pod, shop).ContainerID, hash.Sum32()),
		)
		a.awaitRollout(waiting([]string{"WaitingForPods", "Holding"}[i]))
	}
	a.must(a.history().Restarted(shop, 1))
}

// contestedGate sets each pod's readiness gate to true as soon as the pod is drained. That is when inplace-updater,
// whose cache still shows the drain, sends the new image.
func contestedGate(a *app) {
	a.startWorkload(3)
	ctx, stop := context.WithCancel(a.t.Context())
	defer stop()
	var mu sync.Mutex
	reopened := map[string]int{}
	open := client.RawPatch(
		types.StrategicMergePatchType,
		[]byte(`{"status":{"conditions":[{"type":"InPlaceUpdateReady","status":"True"}]}}`),
	)
	_, err := observe.WatchPods(ctx, a.User, a.name, func(pods []observe.Pod) {
		mu.Lock()
		defer mu.Unlock()
		for _, pod := range pods {
			if !pod.Ready && pod.Gate == corev1.ConditionFalse && pod.Containers[shop].Tag == "1" && reopened[pod.Name] < 8 &&
				a.Status().Patch(ctx, a.pod(pod.Name), open) == nil {
				reopened[pod.Name]++
			}
		}
	})
	a.must(err)
	a.setAppImage("2")
	a.awaitRollout(complete(3))
	mu.Lock()
	defer mu.Unlock()
	h := a.history()
	a.must(
		equal("the number of contested pods", len(reopened), 3),
		h.AllRun(shop, "2"),
		h.Drained(shop),
		h.Restarted(shop, 1),
	)
}

// kubeletSlowToDrain refuses every write that marks a pod unready. If inplace-updater wrote Ready along with its own
// condition, it could not even set the readiness gate to false.
func kubeletSlowToDrain(a *app) {
	a.startWorkload(2, func(r *refit.InPlaceRollout) { r.Spec.ProgressDeadlineSeconds = new(int32(3)) })
	policy := a.installPolicy(
		"pods/status",
		`!has(object.metadata.labels.app) || object.status.conditions.all(c, c.type != "Ready" || c.status == "True")`,
		"this pod stays ready",
	)
	unready := client.RawPatch(
		types.StrategicMergePatchType,
		[]byte(`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`),
	)
	eventually(a.t, func(ctx context.Context) error {
		return refused(
			a.Status().Patch(ctx, a.pod(a.history().Now[0].Name), unready, client.DryRunAll),
			"this pod stays ready",
		)
	})

	a.setAppImage("2")
	a.until(func(h observe.History) error { return running(h, shop, map[string]int{"1": 1, "1 (down)": 1}) })
	a.awaitRollout(stalled("ProgressDeadlineExceeded"))
	a.must(a.history().Reached(shop, "2", 0))

	_, err := a.KubectlWith(a.t.Context(), policy, "delete", "-f", "-")
	a.must(err)
	a.awaitRollout(complete(2))
	a.must(a.history().AllRun(shop, "2"), a.history().Drained(shop))
}

func revertOfUnpullable(a *app) {
	a.startWorkload(3)
	imageID := podhealth.ContainerStatus(a.getPod(a.history().Now[0].Name), shop).ImageID
	// The quota refuses the preflight pod, so the image reaches a serving pod.
	a.mustKubectl("create", "quota", web, "--hard=pods=3")
	eventually(a.t, func(ctx context.Context) error {
		return refused(a.Create(ctx, a.pod("probe"), client.DryRunAll), "exceeded quota")
	})
	a.setAppImage("2-missing")
	eventually(a.t, func(context.Context) error {
		return says(a.mustKubectl("get", "pods", "-o", "json"), "ImagePullBackOff")
	})

	a.setAppImage("1")
	a.awaitRollout(complete(3))
	h := a.history()
	a.must(
		h.AllRun(shop, "1"),
		h.Reached(shop, "2-missing", 1),
		h.SamePods(),
		a.released(),
		a.inEveryPod(func(pod *corev1.Pod) error {
			return equal("the image ID", podhealth.ContainerStatus(pod, shop).ImageID, imageID)
		}),
	)
}

func prePulling(r *refit.InPlaceRollout) { r.Spec.InPlaceUpdateStrategy.PrePull = true }

func pulledAhead(a *app) {
	a.create(a.gate(step("1", forever)))
	a.startWorkload(6, a.gatedRollout, prePulling)
	var nodes []string
	for _, pod := range a.history().Now {
		nodes = append(nodes, a.getPod(pod.Name).Spec.NodeName)
	}
	slices.Sort(nodes)
	nodes = slices.Compact(nodes)
	pulls, err := observe.WatchPreflights(a.t.Context(), a.User, a.name)
	a.must(err, equal("the pods being on several nodes", len(nodes) > 1, true))

	a.setAppImage("2")
	a.awaitRollout(waiting("Holding"))
	eventually(a.t, func(context.Context) error {
		return errors.Join(
			equal("the nodes that pulled", fmt.Sprint(pulls.Nodes()), fmt.Sprint(nodes)),
			equal("the number of preflights", a.preflights(), 0),
		)
	})
	a.must(a.history().Reached(shop, "2", 1))
}

func pulledAheadInVain(a *app) {
	a.startWorkload(3, prePulling)
	a.setAppImage("2-missing")
	rollout := a.awaitRollout(stalled("ImagePullFailed"))
	a.must(says(user.Message(rollout.Status.RolloutStatus), "shop:2-missing"), a.history().AtMostDown(0))
	a.setAppImage("2")
	a.awaitRollout(complete(3))
	eventually(a.t, func(context.Context) error { return equal("the number of preflights", a.preflights(), 0) })
}

package integration

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/toolchain"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestEveryKindOfWorkload(t *testing.T) {
	t.Parallel()
	startRig(t, embedded.Options{}).run(t, forEachKind(map[string]func(target){
		"apply, undo and history work, and kubectl wait is right": ownToolsWork,
		"helm upgrades it in place":                               helmUpgrades,
		"replacements get the stable revision":                    replacementsAreStable,
		"a rejected image stays out, and a revert ends the hold":  rejectedThenReverted,
		"new pods get a revision that was promoted and overtaken": promotedThenOvertaken,
		"deleting the rollout keeps an unproven image out":        deletedUnproven,
		"deleting an ungated rollout leaves no pod drained":       deletedUngated,
	}))
}

func ownToolsWork(w target) {
	w.start()
	for _, tag := range []string{"2", "1", "3"} {
		switch tag {
		case "2":
			w.submit(w.yaml(tag))
		case "1":
			w.mustKubectl("rollout", "undo", w.ref())
		default:
			w.setImage(tag)
		}
		w.kubectlWait()
		h := w.history()
		w.must(h.AllRun(shop, tag), h.SamePods(), h.Restarted(shop, 1), h.Drained(shop), h.AtMostDown(1), w.untouched())
		w.mustKubectl("rollout", "status", w.ref(), "--timeout=1m")
		w.must(w.history().SamePods())
		w.begin()
	}
	w.awaitTidy()
	w.must(equal("the history", w.historyTags(), "[2 1 3]"))

	// Only the image has had other writers.
	w.submit(w.yaml("3"))
	w.must(equal("a new pod's tag", w.replacePod(podWith(w.history(), "3")), "3"), w.history().Reached(shop, "3", 0))
}

func (a *app) helm(args ...string) error {
	a.t.Helper()
	tools, err := toolchain.Open(a.t.Output())
	a.must(err)
	helm, err := tools.Path(a.t.Context(), toolchain.Helm)
	a.must(err)
	command := exec.CommandContext(a.t.Context(), helm, append(args, "--kubeconfig", a.Cluster.Kubeconfig)...)
	command.Env = append(os.Environ(), "HOME="+a.t.TempDir())
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("helm: %w: %s", err, output)
	}
	return nil
}

func (a *app) runHelm(args ...string) {
	a.t.Helper()
	a.must(a.helm(args...))
}

func helmUpgrades(w target) {
	chart := w.t.TempDir()
	w.must(os.Mkdir(filepath.Join(chart, "templates"), 0o755),
		os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: web, version: 1.0.0}"), 0o600),
		os.WriteFile(filepath.Join(chart, "templates", "web.yaml"), []byte(w.yaml("{{ .Values.tag }}")), 0o600))
	upgrade := func(tag string) {
		w.runHelm("upgrade", "--install", web, chart, "--set", "tag="+tag, "--wait", "--timeout=2m", "--namespace", w.name)
	}
	w.manage()
	upgrade("1")
	for _, tag := range []string{"2", "3"} {
		w.settle(three)
		upgrade(tag)
		w.must(w.history().Reached(shop, tag, three))
		w.awaitRollout(complete(three))
		w.must(w.history().AllRun(shop, tag), w.history().SamePods(), w.untouched())
	}
}

// The step reaches every pod, so that the workload's own controller has no use for the old revision.
func replacementsAreStable(w target) {
	w.hold("100%")
	w.awaitTags(map[string]int{"2": three})
	w.submit(w.yaml("2"), "replace")
	w.must(tryEdit(w.app, w.key(web), func(rollout *refit.InPlaceRollout) { rollout.Spec.Paused = true }))
	w.awaitRollout(waiting("Holding"))
	w.must(equal("the replacement's tag", w.replacePod(podWith(w.history(), "2")), "1"))

	w.must(tryEdit(w.app, w.key(web), func(rollout *refit.InPlaceRollout) { rollout.Spec.Paused = false }))
	w.awaitTags(map[string]int{"2": three})
	w.must(equal("the number of pods kept", kept(w.history()), 2))
}

func rejectedThenReverted(w target) {
	w.create(w.gate(step("1", 0)))
	w.start(w.gatedRollout)
	w.submit(w.yaml("3-crash"))
	w.awaitRollout(rolledBack(three))
	h := w.history()
	w.must(
		h.AllRun(shop, "1"),
		h.SamePods(),
		h.Reached(shop, "3-crash", 1),
		says(w.field("{.spec.template..image}"), "3-crash"),
	)
	_, err := w.kubectl("wait", "--for=condition=Ready", "inplacerollout/"+web, "--timeout=0")
	w.must(refused(err), equal("the replacement's tag", w.replacePod(podWith(h, "1")), "1"))

	w.awaitRollout(rolledBack(three))
	w.begin()
	w.submit(w.yaml("1"))
	w.awaitRollout(complete(three))
	w.mustKubectl("rollout", "status", w.ref(), "--timeout=1m")
	w.must(w.history().Restarted(shop, 0), w.history().SamePods(), w.untouched())
}

func promotedThenOvertaken(w target) {
	w.create(w.gate(step("1", 0)))
	w.start(w.gatedRollout, func(rollout *refit.InPlaceRollout) { rollout.Spec.Partition = new(intstr.FromInt32(2)) })
	w.setImage("2")
	w.awaitRollout(user.Want{Phase: refit.PhaseComplete, Reason: "PartlyUpdated"})
	w.must(tryEdit(w.app, w.key(web), func(rollout *refit.InPlaceRollout) { rollout.Spec.Paused = true }))
	w.setImage("3")
	stable := w.awaitRollout(waiting("WaitingForPods")).Status.StableRevision
	eventually(w.t, func(context.Context) error {
		const path = `{.items[*].metadata.annotations.refit\.dev/hold}` +
			`{.items[?(@.spec.replicas>0)].spec.template.metadata.annotations}`
		return says(w.mustKubectl("get", "replicasets,daemonsets,statefulsets", "--output=jsonpath="+path), stable)
	})
	w.must(equal("the replacement's tag", w.replacePod(podWith(w.history(), "1")), "2"))

	w.must(
		tryEdit(w.app, w.key(web), func(rollout *refit.InPlaceRollout) {
			rollout.Spec.Paused, rollout.Spec.Partition = false, nil
		}),
	)
	w.awaitRollout(complete(three))
	w.must(w.history().AllRun(shop, "3"), equal("the number of pods kept", kept(w.history()), 2), w.untouched(),
		equal("the history", w.historyTags(), "[1 2 3]"))
}

func deletedUnproven(w target) {
	w.hold("1")
	w.removeRollout()
	h := w.history()
	w.must(h.AllRun(shop, "1"), h.SamePods(), equal("the replacement's tag", w.replacePod(podWith(h, "1")), "1"))

	w.begin()
	w.submit(w.yaml("1"))
	w.mustKubectl("rollout", "status", w.ref(), "--timeout=1m")
	w.must(
		w.history().SamePods(),
		w.untouched(),
		equal("the label", w.field(`{.metadata.labels.refit\.dev/inplace-rollout}`), ""),
	)
}

func deletedUngated(w target) {
	w.start(func(rollout *refit.InPlaceRollout) { *rollout.Spec.InPlaceUpdateStrategy.GracePeriodSeconds = 3600 })
	w.setImage("2")
	w.awaitTags(map[string]int{"1": 2, "1 (down)": 1})
	w.removeRollout()
	w.must(w.untouched(), equal("the label", w.field(`{.metadata.labels.refit\.dev/inplace-rollout}`), ""))
	w.awaitNewPods("2")
}

func (w target) startBeforeRollout(edit func(*refit.InPlaceRollout)) {
	w.t.Helper()
	w.submit(w.yaml("1"))
	w.awaitTags(map[string]int{"1": three})
	w.manage(edit)
	w.settle(three)
}

// evict waits for the budgets to allow it.
func (a *app) evict(name string) {
	a.t.Helper()
	eventually(a.t, func(ctx context.Context) error {
		return a.SubResource("eviction").Create(ctx, &corev1.Pod{ObjectMeta: a.meta(name)}, &policyv1.Eviction{})
	})
}

package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
)

func TestConfigsOfTheStableRevision(t *testing.T) {
	t.Parallel()
	scenarios := forEachKind(map[string]func(target){
		"stable pods read the ConfigMap as it was, until it is put back": stablePodsKeepTheirConfig,
	})
	scenarios["kubectl rollout undo puts no pod on a rejected ConfigMap"] = as("Deployment", undoKeepsTheOldConfig)
	scenarios["a ConfigMap that the release deletes still serves"] = as("StatefulSet", deletedConfigStillServes)
	scenarios["status names a Secret that differs"] = as("Deployment", changedSecretIsNamed)
	scenarios["a copy outlasts orphaning and its rollout"] = as("Deployment", copyOutlastsItsOwners)
	scenarios["Recreate has no outage only to leave a copy"] = as("Deployment", recreateKeepsItsCopy)
	startRig(t, embedded.Options{}).run(t, scenarios)
}

// reading is the workload's manifest with env from a ConfigMap and a Secret. It has no checksum of either.
func (w target) reading(tag, configMap string, fields ...string) string {
	sources := fmt.Sprintf(
		"name: shop, envFrom: [{configMapRef: {name: %s}}, {secretRef: {name: login, optional: true}}],",
		configMap,
	)
	return strings.Replace(w.yaml(tag, fields...), "name: shop,", sources, 1)
}

func (w target) setConfig(name, mode string) {
	w.t.Helper()
	w.submit(fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {MODE: %s}", name, mode))
}

func (w target) startReading() {
	w.t.Helper()
	w.setConfig("settings", "good")
	w.create(w.gate(awaitsApproval("1")))
	w.manage(w.gatedRollout)
	w.submit(w.reading("1", "settings"))
	w.settle(three)
}

// modeOf returns the value that a pod would read if it started now.
func (w target) modeOf(pod observe.Pod) string {
	w.t.Helper()
	var configMap corev1.ConfigMap
	w.must(w.Get(w.t.Context(), w.key(w.getPod(pod.Name).Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name), &configMap))
	return configMap.Data["MODE"]
}

// modeOfReplacement deletes a stable pod, and returns what its replacement reads.
func (w target) modeOfReplacement() string {
	w.t.Helper()
	w.must(equal("the replacement's tag", w.replacePod(podWith(w.history(), "1")), "1"))
	pods := w.history().Now
	return w.modeOf(pods[len(pods)-1])
}

func (w target) noPodReadsACopy(context.Context) error {
	return errors.Join(running(w.history(), shop, map[string]int{"1": three}), w.inEveryPod(func(pod *corev1.Pod) error {
		return equal("the ConfigMap of "+pod.Name, pod.Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name, "settings")
	}))
}

func stablePodsKeepTheirConfig(w target) {
	w.startReading()
	w.setConfig("settings", "bad")
	w.submit(w.reading("2", "settings"))
	w.awaitStep(1)
	h := w.history()
	w.must(
		h.Reached(shop, "2", 0),
		equal("the candidate's mode", w.modeOf(h.Created[0]), "bad"),
		equal("a stable pod's mode", w.modeOfReplacement(), "good"),
	)

	w.begin()
	w.plugin(0, "", "abort", web)
	w.must(says(user.Message(w.awaitRollout(rolledBack(three)).Status.RolloutStatus), "ConfigMap settings as it was"))
	for _, pod := range w.history().Created {
		w.must(equal("the mode of "+pod.Name, w.modeOf(pod), "good"))
	}

	w.setConfig("settings", "good")
	w.submit(w.reading("1", "settings"))
	w.must(w.rolloutStatus("2m"))
	eventually(w.t, w.noPodReadsACopy)
	w.awaitRollout(complete(three))
	w.removeRollout()
	w.must(equal("the copies", w.mustKubectl("get", "configmaps", "--selector=refit.dev/owner", "--output=name"), ""))
}

func undoKeepsTheOldConfig(w target) {
	w.startReading()
	w.setConfig("settings", "bad")
	w.submit(w.reading("3-crash", "settings"))
	w.awaitRollout(rolledBack(three))
	w.mustKubectl("rollout", "undo", w.ref())
	w.settle(three)
	w.must(equal("a new pod's mode", w.modeOfReplacement(), "good"))

	w.setConfig("settings", "fixed")
	eventually(w.t, w.noPodReadsACopy)
	w.awaitRollout(complete(three))
	w.must(equal("a new pod's mode", w.modeOfReplacement(), "fixed"))
}

func copyOutlastsItsOwners(w target) {
	w.startReading()
	w.setConfig("settings", "bad")
	w.submit(w.reading("3-crash", "settings"))
	w.awaitRollout(rolledBack(three))
	w.mustKubectl("delete", w.ref(), "--cascade=orphan")
	w.awaitRollout(stalled("TargetNotFound"))
	w.submit(w.reading("3-crash", "settings"))
	w.awaitRollout(rolledBack(three))
	eventually(w.t, func(context.Context) error {
		owners := w.mustKubectl("get", "configmaps", "--selector=refit.dev/owner",
			"--output=jsonpath={..ownerReferences[*].uid}")
		return says(owners, w.field("{.metadata.uid}"))
	})
}

func recreateKeepsItsCopy(w target) {
	recreating := func(tag string) string { return w.reading(tag, "settings", "strategy: {type: Recreate}") }
	w.setConfig("settings", "good")
	w.create(w.gate(awaitsApproval("1")))
	w.manage(w.gatedRollout)
	w.submit(recreating("1"))
	w.settle(three)
	w.setConfig("settings", "bad")
	w.submit(recreating("3-crash"))
	w.awaitRollout(rolledBack(three))

	w.begin()
	w.setConfig("settings", "good")
	w.submit(recreating("1"))
	w.must(w.rolloutStatus("2m"), w.history().SamePods())
}

func deletedConfigStillServes(w target) {
	w.startReading()
	w.setConfig("settings-2", "bad")
	w.mustKubectl("delete", "configmap", "settings")
	w.submit(w.reading("3-crash", "settings-2"))
	w.awaitRollout(rolledBack(three))
	pods := w.history().Now
	w.must(equal("the mode of the pod that was rolled back", w.modeOf(pods[len(pods)-1]), "good"))
}

func changedSecretIsNamed(w target) {
	w.mustKubectl("create", "secret", "generic", "login", "--from-literal=PASSWORD=old")
	w.startReading()
	w.mustKubectl("patch", "secret", "login", "--patch", `{"stringData": {"PASSWORD": "new"}}`)
	w.submit(w.reading("3-crash", "settings"))
	w.must(says(user.Message(w.awaitRollout(rolledBack(three)).Status.RolloutStatus), "Secret login differs"),
		equal("the Secrets", w.mustKubectl("get", "secrets", "--output=name"), "secret/login"))
}

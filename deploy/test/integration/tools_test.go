package integration

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"refit.dev/deploy/test/stack/embedded"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestOtherToolsAreToldTheTruth(t *testing.T) {
	t.Parallel()
	scenarios := forEachKind(map[string]func(target){
		"Helm, with the rollout outside the chart": func(w target) { helmIsRight(w, false, "--wait") },
		"Helm, with the rollout inside the chart":  func(w target) { helmIsRight(w, true, "--wait") },
		"Helm's legacy wait":                       legacyWaitIsRight,
		"kubectl rollout":                          kubectlRolloutIsRight,
	})
	scenarios["kubectl rollout pause stops a run"] = as("Deployment", pauseStopsARun)
	scenarios["a Gate outlasts progressDeadlineSeconds"] = as("Deployment", gateOutlastsDeadline)
	scenarios["a stalled change with no Gate fails"] = as("Deployment", stallFails)
	startRig(t, embedded.Options{}).run(t, scenarios)
}

// chart writes a chart whose value "tag" sets the image and a variable, and returns a function that upgrades to a
// tag.
func (w target) chart(manifests ...string) (upgrade func(tag string, flags ...string) error) {
	dir := w.t.TempDir()
	w.must(os.Mkdir(filepath.Join(dir, "templates"), 0o755),
		os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, name: web, version: 1.0.0}"), 0o600),
		os.WriteFile(filepath.Join(dir, "templates", "web.yaml"), []byte(strings.Join(manifests, "\n---\n")), 0o600))
	return func(tag string, flags ...string) error {
		return w.helm(
			append([]string{"upgrade", "--install", web, dir, "--set-string", "tag=" + tag, "--namespace", w.name}, flags...)...)
	}
}

func (w target) rolloutManifest() string {
	return `
apiVersion: refit.dev/v1alpha1
kind: InPlaceRollout
metadata: {name: web}
spec:
  targetRef: {kind: ` + w.kind + `, name: web}
  gateRef: {namespace: ` + embedded.Namespace + `, name: ` + w.name + `}
`
}

// inBackground starts a command that waits, and returns where its result will be.
func inBackground(command func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- command() }()
	return result
}

func (w target) stillWaits(result <-chan error) {
	w.t.Helper()
	select {
	case err := <-result:
		w.t.Fatalf("the command returned while the change was being judged, with: %v", err)
	default:
	}
}

func helmIsRight(w target, inside bool, wait string) {
	// With every pod on the candidate, nothing but admission keeps Helm waiting.
	w.create(w.gate(step("1", 0), awaitsApproval("100%")))
	manifests := []string{w.withEnv("{{ .Values.tag }}")}
	if inside {
		manifests = append(manifests, w.rolloutManifest())
	} else {
		w.manage(w.gatedRollout)
	}
	upgrade := w.chart(manifests...)
	w.must(upgrade("1", wait))
	w.settle(three)

	result := inBackground(func() error { return upgrade("2", wait) })
	w.awaitStep(2)
	w.stillWaits(result)
	w.approveStep(2)
	w.must(<-result, w.history().AllRun(shop, "2"))

	w.begin()
	// Helm's own timeout would give another message.
	w.must(refused(upgrade("3-crash", wait, "--rollback-on-failure"), "has been rolled back", "Failed"))
	w.must(w.history().AllRun(shop, "2"), w.history().CreatedWith(shop, "3-crash", 1), w.untouched())

	w.must(
		refused(upgrade("3-crash", wait), "Failed"),
		w.helm("rollback", web, "1", wait, "--namespace", w.name),
		w.history().AllRun(shop, "1"),
	)
}

func legacyWaitIsRight(w target) {
	const wait = "--wait=legacy"
	// Helm asks for replicas - maxUnavailable ready pods of the new revision, which here is none.
	strategy := map[string][]string{"Deployment": {"strategy: {rollingUpdate: {maxUnavailable: 3}}"}}[w.kind]
	w.create(w.gate(step("1", 0)))
	w.manage(w.gatedRollout)
	upgrade := w.chart(w.withEnv("{{ .Values.tag }}", strategy...))
	w.must(upgrade("1", wait))
	w.settle(three)
	w.must(upgrade("2", wait))
	w.leftOnly("2")

	w.must(upgrade("3-crash"))
	w.awaitRollout(rolledBack(three))
	w.awaitReportedFailed()
	w.must(refused(upgrade("3-crash", wait, "--timeout=5s"), "deadline exceeded"))
	w.must(w.helm("rollback", web, "2", wait, "--namespace", w.name))
	w.leftOnly("2")
}

// leftOnly checks that no pod has another tag now, and then waits for the pods to be ready. Helm's legacy wait returns
// while maxUnavailable pods are still starting, as it does without Refit.
// https://github.com/helm/helm/blob/002ac7844eb621bf2ed2a5214c08d8d0da7c5c8f/pkg/kube/ready.go
func (w target) leftOnly(tag string) {
	w.t.Helper()
	for _, pod := range w.history().Now {
		w.must(equal("the tag of pod "+pod.Name, pod.Containers[shop].Tag, tag))
	}
	w.settle(three)
}

func (w target) awaitReportedFailed() {
	w.t.Helper()
	eventually(w.t, func(context.Context) error { return says(w.field("{.status.conditions}"), "rejected this template") })
}

func kubectlRolloutIsRight(w target) {
	w.startGated(three, []string{"100%"})
	w.setImage("2")
	result := inBackground(func() error { return w.rolloutStatus("3m") })
	w.awaitStep(1)
	w.stillWaits(result)
	w.mustKubectl("rollout", "undo", w.ref())
	w.must(<-result, w.history().AllRun(shop, "1"), w.history().SamePods(), w.untouched(),
		equal("the template's annotations", w.field("{.spec.template.metadata.annotations}"), ""))

	w.setImage("3-crash")
	w.awaitReportedFailed()
	w.must(
		refused(
			w.rolloutStatus("3s"),
			map[bool]string{true: "exceeded its progress deadline", false: "timed out"}[w.kind == "Deployment"],
		),
	)
	w.mustKubectl("rollout", "undo", w.ref())
	w.must(w.rolloutStatus("1m"), w.history().AllRun(shop, "1"))

	w.settle(three)
	w.mustKubectl("rollout", "restart", w.ref())
	w.approveStep(1)
	w.must(w.rolloutStatus("1m"), equal("the number of pods kept", kept(w.history()), 0),
		equal("a failure being left in status", strings.Contains(w.field("{.status.conditions}"), "rejected"), false))
}

func pauseStopsARun(w target) {
	w.startGated(three, []string{"1"})
	w.submit(w.withEnv("2"))
	w.awaitStep(1)
	w.mustKubectl("rollout", "pause", w.ref())
	w.approveStep(1)
	w.awaitRollout(waiting("Paused"))
	w.must(running(w.history(), shop, map[string]int{"1": three, "2": 1}))
	w.mustKubectl("rollout", "resume", w.ref())
	w.must(w.rolloutStatus("1m"), w.history().AllRun(shop, "2"))
}

func gateOutlastsDeadline(w target) {
	const deadline = "progressDeadlineSeconds: 1"
	w.create(w.gate(step("1", 4*time.Second)))
	w.start(w.gatedRollout)
	w.submit(w.withEnv("2", deadline))
	w.must(w.rolloutStatus("1m"), w.history().AllRun(shop, "2"))
}

func stallFails(w target) {
	w.start(func(rollout *refit.InPlaceRollout) { rollout.Spec.ProgressDeadlineSeconds = new(int32(2)) })
	w.submit(w.withEnv("3-unready"))
	w.must(refused(w.rolloutStatus("1m"), "exceeded its progress deadline"))
	// On a busy machine, the deadline may pass once before the pod has been created.
	eventually(w.t, func(context.Context) error { return says(w.field("{.status.conditions}"), "is not ready") })
}

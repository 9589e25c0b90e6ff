package integration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"refit.dev/deploy/test/scenarios/observe"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// three is how many pods a target has: as many as there are simulated nodes.
const three = 3

// target is an app whose workload may be of any kind.
type target struct {
	*app
	kind string
}

// forEachKind turns each scenario into three, one for each kind of workload.
func forEachKind(scenarios map[string]func(target)) map[string]func(*app) {
	all := map[string]func(*app){}
	for name, scenario := range scenarios {
		for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
			all[kind+": "+name] = as(kind, scenario)
		}
	}
	return all
}

func as(kind string, scenario func(target)) func(*app) {
	return func(a *app) { scenario(target{a, kind}) }
}

func (w target) ref() string { return strings.ToLower(w.kind) + "/" + web }

// yaml is the workload as a chart would spell it, with its strategy stated. more adds to its spec.
func (w target) yaml(tag string, more ...string) string {
	fields := map[string][]string{
		"Deployment": {"replicas: 3", "paused: false", "strategy: {type: RollingUpdate}"},
		"StatefulSet": {
			"replicas: 3", "serviceName: web", "podManagementPolicy: Parallel",
			"updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}",
		},
		"DaemonSet": {"updateStrategy: {type: RollingUpdate}"},
	}[w.kind]
	for _, field := range more {
		key, _, _ := strings.Cut(field, " ")
		fields = append(slices.DeleteFunc(fields, func(given string) bool { return strings.HasPrefix(given, key) }), field)
	}
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: web}
spec:
  %s
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: shop, image: "%s", readinessProbe: {httpGet: {path: /healthz, port: 8080}}}
`, w.kind, strings.Join(fields, "\n  "), image(shop, tag))
}

// submit applies a manifest server-side, unless verb says otherwise.
func (w target) submit(manifest string, verb ...string) string {
	w.t.Helper()
	if len(verb) == 0 {
		verb = []string{"apply", "--server-side"}
	}
	output, err := w.KubectlWith(w.t.Context(), manifest, append(verb, "-n", w.name, "-f", "-")...)
	w.must(err)
	return output
}

// manage returns once new pods of the workload would get the readiness gate.
func (w target) manage(edits ...func(*refit.InPlaceRollout)) {
	w.t.Helper()
	w.installRollout(append(edits, func(rollout *refit.InPlaceRollout) { rollout.Spec.TargetRef.Kind = w.kind })...)
}

func (w target) start(edits ...func(*refit.InPlaceRollout)) {
	w.t.Helper()
	w.manage(edits...)
	w.submit(w.yaml("1"))
	w.settle(three)
}

// settle waits for both Refit and the workload's own controller, and starts a new history.
func (w target) settle(pods int32) {
	w.t.Helper()
	w.awaitRollout(complete(pods))
	w.mustKubectl("rollout", "status", w.ref(), "--timeout=1m")
	w.begin()
}

func (w target) kubectlWait() {
	w.t.Helper()
	w.mustKubectl("wait", "--for=condition=Ready", "inplacerollout/"+web, "--timeout=2m")
}

// hold takes a gated update into a step that never ends.
func (w target) hold(pods string, edits ...func(*refit.InPlaceRollout)) {
	w.t.Helper()
	w.create(w.gate(step(pods, forever)))
	w.start(append(edits, w.gatedRollout)...)
	w.submit(w.yaml("2"))
	w.awaitRollout(waiting("Holding"))
}

func (w target) setImage(tag string) {
	w.t.Helper()
	w.mustKubectl("set", "image", w.ref(), shop+"="+image(shop, tag))
}

func (w target) field(path string) string {
	w.t.Helper()
	return w.mustKubectl("get", w.ref(), "--output=jsonpath="+path)
}

// untouched checks that the workload is as its manifest has it.
func (w target) untouched() error {
	want := map[string]string{"Deployment": "", "StatefulSet": "RollingUpdate0", "DaemonSet": "RollingUpdate"}[w.kind]
	got := w.field(
		`{.spec.paused}{.spec.updateStrategy.type}{.spec.updateStrategy.rollingUpdate.partition}` +
			`{.metadata.annotations.refit\.dev/hold}`,
	)
	return equal("what holds the workload", got, want)
}

func (w target) awaitTags(want map[string]int) {
	w.t.Helper()
	w.until(func(h observe.History) error { return running(h, shop, want) })
}

// awaitNewPods waits for every pod to have been replaced by one with this tag.
func (w target) awaitNewPods(tag string) {
	w.t.Helper()
	w.until(func(h observe.History) error {
		return errors.Join(equal("the number of pods kept", kept(h), 0), running(h, shop, map[string]int{tag: three}))
	})
}

func kept(h observe.History) (count int) {
	for _, pod := range h.Now {
		if slices.ContainsFunc(h.Before, func(old observe.Pod) bool { return old.UID == pod.UID }) {
			count++
		}
	}
	return count
}

// deletePod waits by UID. kubectl's own wait can hang when a StatefulSet makes the pod again under its name.
func (w target) deletePod(name string) {
	w.t.Helper()
	uid := func() string {
		return w.mustKubectl("get", "pod", name, "--ignore-not-found", "--output=jsonpath={.metadata.uid}")
	}
	if old := uid(); old != "" {
		w.mustKubectl("delete", "pod", name, "--ignore-not-found", "--wait=false")
		eventually(w.t, func(context.Context) error { return equal("pod "+name+" being there", uid() == old, false) })
	}
}

// replacePod deletes a pod, and returns the tag that its replacement was created with.
func (w target) replacePod(name string) (tag string) {
	w.t.Helper()
	before := w.history().Now
	w.deletePod(name)
	w.until(func(h observe.History) error {
		for _, pod := range h.Now {
			if !slices.ContainsFunc(before, func(old observe.Pod) bool { return old.UID == pod.UID }) {
				tag = pod.Containers[shop].Tag
				return equal("the replacement being down", pod.Down(), false)
			}
		}
		return errors.New("there is no replacement")
	})
	return tag
}

func podWith(h observe.History, tag string) string {
	return h.Now[slices.IndexFunc(h.Now, func(pod observe.Pod) bool { return pod.Containers[shop].Tag == tag })].Name
}

func (w target) removeRollout() {
	w.t.Helper()
	w.mustKubectl("delete", "inplacerollout", web, "--timeout=2m")
}

// awaitTidy waits until no copy of the hold is left on the workload's history.
func (w target) awaitTidy() {
	w.t.Helper()
	eventually(w.t, func(context.Context) error {
		return equal("the holds",
			w.mustKubectl("get", "replicasets,controllerrevisions", `--output=jsonpath={..annotations.refit\.dev/hold}`), "")
	})
}

// historyTags lists the image tags of the revisions in `kubectl rollout history`, oldest first.
func (w target) historyTags() string {
	w.t.Helper()
	var tags []string
	for line := range strings.Lines(w.mustKubectl("rollout", "history", w.ref())) {
		if number, found := strings.CutSuffix(strings.TrimSpace(line), "<none>"); found {
			revision := w.mustKubectl("rollout", "history", w.ref(), "--revision="+strings.TrimSpace(number))
			_, rest, _ := strings.Cut(revision, image(shop, ""))
			tags = append(tags, strings.Fields(rest)[0])
		}
	}
	return fmt.Sprint(tags)
}

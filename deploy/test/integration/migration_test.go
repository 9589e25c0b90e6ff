package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/toolchain"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/bus"
)

// TestMigration follows docs/guides/migration.md, from a cluster whose CRDs belong to another Helm release.
func TestMigration(t *testing.T) {
	t.Parallel()
	r := startCanaryRig(t, embedded.Options{})
	fleet, c := r.newApp(t), r.newApp(t).forCanary()
	for _, name := range bus.Services() {
		must(t, r.stack.Service(name).Stop(t.Context()))
	}
	fleet.plugin(0, "", "release", "--wait=1m")
	fleet.mustKubectl("delete", "crd", "sidecarsets.apps.kruise.io", "canaries.flagger.app", "metrictemplates.flagger.app",
		"alertproviders.flagger.app")
	predecessors := []string{"upgrade", "--install", "kruise", filepath.Join("testdata", "predecessors"), "--wait"}
	fleet.runHelm(predecessors...)
	fleet.restoreFrom("kruise-cold.yaml")
	canary := c.canary()
	c.create(canary)
	c.leaveAsFlaggerWould(canary, flagger.Succeeded, "1")
	fleet.until(func(h observe.History) error { return running(h, "log", map[string]int{"2": 3}) })
	fleet.runHelm(append(predecessors, "--set=webhooks=true")...)
	fleet.mustKubectl("create", "deployment", "flagger", "--image=registry.example/fluxcd/flagger:1.44.0", "--replicas=0",
		"--", "./flagger", "-mesh-provider=gatewayapi:v1", "-slack-url", "https://hooks.example/secret")

	unservable := filepath.Join(mustGetwd(t), "testdata", "unservable.yaml")
	fleet.mustKubectl("create", "--filename", unservable)
	report := fleet.plugin(2, "", "migrate", "check")
	must(t, equal("the Slack URL being shown", strings.Contains(report, "secret"), false), says(
		report,
		"crd/clonesets.apps.kruise.io: It has 1 object",
		"no field spec.containers[0].novelty",
		"sidecarset/odd: It would inject nothing: spec.updateStrategy.maxUnavailable",
		`no router for the provider "linkerd"`,
		"its provider is datadog",
		"stops at maxWeight, 50%",
		"REFIT_MESH_PROVIDER=gatewayapi:v1",
		"REFIT_SLACK_URL=<as Flagger has it>",
		"Set spec.conversion",
		"kruise-mutating-webhook-configuration",
		"SidecarSets checked: 2",
	))
	fleet.mustKubectl("delete", "--filename", unservable)
	fleet.plugin(0, "", "migrate", "check", "-o", "json")

	fleet.begin()
	objects := func() string {
		return fleet.mustKubectl("get", "sidecarsets.v1beta1.apps.kruise.io,canaries", "-A",
			"--output=jsonpath={.items[*]['metadata.uid','metadata.generation']}") +
			c.get(
				"deployments",
				"{.items[*].metadata.generation}",
			) + c.get(
			"services,httproutes,pods",
			"{.items[*].metadata.resourceVersion}",
		)
	}
	before := objects()
	root, err := toolchain.RepoRoot()
	must(t, err)
	fleet.mustKubectl("patch", "crd", "sidecarsets.apps.kruise.io", "--type=merge",
		`--patch={"spec": {"conversion": {"strategy": "None", "webhook": null}}}`)
	fleet.mustKubectl("label", "namespace", embedded.Namespace, "control-plane=refit")
	fleet.runHelm("install", "refit", filepath.Join(root, "charts", "refit"), "--namespace", embedded.Namespace,
		"--take-ownership", "--force-conflicts", "--wait")
	for _, name := range bus.Services() {
		must(t, r.stack.Service(name).Start(t.Context()))
	}
	fleet.mustKubectl("delete", "mutatingwebhookconfiguration", "kruise-mutating-webhook-configuration")

	_, err = r.AwaitSidecarSet(t.Context(), "log", complete(3))
	c.await(flagger.Succeeded, 0)
	must(t, err, fleet.history().SamePods(), fleet.history().Restarted("log", 0), equal("the objects", objects(), before))

	must(
		t,
		tryEdit(fleet, client.ObjectKey{Name: "log"}, func(set *kruise.SidecarSet) {
			set.Spec.Containers[0].Image = "log:3"
		}),
	)
	c.setAppImage("2")
	_, err = r.AwaitSidecarSet(t.Context(), "log", complete(3))
	c.await(flagger.Succeeded, 1)
	must(t, err, fleet.history().AllRun("log", "3"), fleet.history().Restarted("app", 0))
}

func mustGetwd(t *testing.T) string {
	t.Helper()
	dir, err := os.Getwd()
	must(t, err)
	return dir
}

// leaveAsFlaggerWould writes a Canary's objects and status in Flagger's formats, with a target that has this tag.
func (c released) leaveAsFlaggerWould(canary *flagger.Canary, phase flagger.Phase, tag string) {
	c.t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "flagger.yaml"))
	c.must(err)
	// Flagger writes the route last, once the primary has pods.
	const routeBegins = "apiVersion: gateway.networking.k8s.io/"
	rest, route, _ := strings.Cut(
		strings.NewReplacer("CANARY-UID", string(canary.UID), "TARGET-TAG", tag).Replace(string(text)),
		"---\n"+routeBegins,
	)
	c.mustApply(rest)
	c.mustKubectl("patch", "canary", web, "--subresource=status", "--type=merge", fmt.Sprintf(
		`--patch={"status": {"phase": %q, "lastAppliedSpec": "6b8c9d7f5", "lastPromotedSpec": "59f4c7b6d8", `+
			`"trackedConfigs": {"configmap/shop": "241889ca0604e333"}}}`,
		phase,
	))
	c.mustKubectl("rollout", "status", "deployment/"+primaryService, "--timeout=1m")
	c.mustApply(routeBegins + route)
}

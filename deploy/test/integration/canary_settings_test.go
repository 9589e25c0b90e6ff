package integration

import (
	"context"
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/deploy/test/stack/embedded"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/bus"
)

func TestCanarySettings(t *testing.T) {
	t.Parallel()
	operator := newHookServer(t)
	r := startCanaryRig(t, embedded.Options{ShortLease: true, Env: []string{
		"REFIT_SLACK_URL=" + operator.URL + "/slack",
		"REFIT_SLACK_CHANNEL=releases",
		"REFIT_CLUSTER_NAME=north",
		"REFIT_EVENT_WEBHOOK=" + operator.URL + "/events",
		"REFIT_ENABLE_CONFIG_TRACKING=false",
		"REFIT_SELECTOR_LABELS=component",
		"REFIT_INCLUDE_LABEL_PREFIX=cost/",
	}})
	c := r.newApp(t).forCanary()
	c.create(&corev1.ConfigMap{ObjectMeta: c.meta("shop"), Data: map[string]string{"colour": "red"}})
	target := c.reading("shop", web)
	target.Labels, target.Spec.Selector.MatchLabels["component"] = map[string]string{
		"cost/centre": "7",
		"team":        "shop",
	}, "front"
	c.start(target)

	t.Run("labels follow the flags", func(t *testing.T) {
		must(t, equal("the primary's labels", fmt.Sprint(c.primary().Labels), "map[component:front-primary cost/centre:7]"),
			equal("the selector", c.get("service/web", "{.spec.selector}"), `{"app":"web","component":"front-primary"}`))
	})
	t.Run("with no tracking, a config starts no run and has no copy", func(t *testing.T) {
		c.mustKubectl("patch", "configmap/shop", `--patch={"data": {"colour": "blue"}}`)
		c.setAppImage("2")
		must(t, equal("the tracked configs", len(c.await(flagger.Succeeded, 1).TrackedConfigs), 0),
			equal("the primary's config", c.get("deployment/"+primaryService, "{..configMapRef.name}"), "shop"))
	})
	t.Run("the operator's channels hear of it", func(t *testing.T) {
		eventually(t, func(context.Context) error {
			return says(fmt.Sprint(operator.to("slack"), operator.to("events")), `"channel":"releases"`, "north",
				"Promoted web-release-", `"eventMessage":"Promoted`)
		})
	})
	t.Run("at rest nothing is asked but leases", func(t *testing.T) { r.awaitSilence(t, bus.CanaryAnalyzer) })
	t.Run("under Flagger's own definition nothing is begun", func(t *testing.T) {
		underForeignDefinition(r.newApp(t).forCanary())
	})
}

func underForeignDefinition(c released) {
	move := func(from, to string) {
		const fields = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/"
		_, err := c.Kubectl(c.t.Context(), "patch", "crd", "canaries.flagger.app", "--type=json",
			fmt.Sprintf(`--patch=[{"op": "move", "from": %q, "path": %q}]`, fields+from, fields+to))
		c.must(err)
	}
	c.create(c.canary())
	move("run", "other")
	eventually(c.t, func(context.Context) error {
		output, err := c.kubectl("patch", "canary", web, "--subresource=status", "--dry-run=server", "--type=merge",
			`--patch={"status": {"run": {}}}`)
		return errors.Join(err, says(output, "unknown field"))
	})
	target := c.deployment(1)
	target.Spec.Selector.MatchLabels["component"] = "front"
	c.create(target)
	c.awaitSaying("ForeignDefinition")
	c.must(equal("the objects", c.get("deployments,services", "{.items[*].metadata.name}"), web))
	move("other", "run")
	c.await(flagger.Initialized, 0)
}

package e2e

import (
	"context"
	"sync"
	"testing"
	"time"

	"refit.dev/deploy/test/scenarios/inplace"
	"refit.dev/deploy/test/scenarios/sidecars"
	"refit.dev/deploy/test/scenarios/story"
	"refit.dev/deploy/test/stack/kubeletcheck"
)

// TestE2E is one test because its parts share a node. Each can run alone, as in -run /kubelet.
func TestE2E(t *testing.T) {
	r := startRig(t)
	if !r.step(t, "node", r.testNode) {
		return
	}
	r.step(t, "kubelet", func(t *testing.T) { kubeletcheck.Run(t, r.Access()) })
	t.Run("refit", r.testRefit)
}

// testRefit follows one installation through its life.
func (r *rig) testRefit(t *testing.T) {
	refit := r.installationIn(t, "refit-system")
	if !r.step(t, "install", func(t *testing.T) { refit.install(t) }) {
		return
	}
	r.step(t, "runs exactly the archives", refit.testRunsExactlyTheArchives)
	r.step(t, "services are on the bus", refit.testServicesAreOnTheBus)
	r.step(t, "helm test", refit.testHelmTest)
	r.step(t, "bus refuses strangers", refit.testBusRefusesStrangers)
	r.step(t, "secrets are private", refit.testSecretsArePrivate)
	// This is the first of the long steps, so that it has the CPU lock while the compose test is still building images.
	r.withCPULock(t, func() { r.step(t, "metrics", refit.testMetricsStory) })
	r.step(t, "stock chart", refit.testStockChart)
	r.step(t, "sidecars", func(t *testing.T) { sidecars.Run(t, r.Access(), sidecars.Options{Traffic: true}) })
	r.withCPULock(t, func() {
		// These three spend much of their time waiting for pods to stay up, so they run side by side.
		var others sync.WaitGroup
		others.Go(func() { r.step(t, "fleet", refit.testFleet) })
		others.Go(func() { r.step(t, "story", refit.testStory) })
		r.step(t, "in place", func(t *testing.T) { inplace.Run(t, r.Access(), inplace.Options{Traffic: true}) })
		others.Wait()
	})
	r.step(t, "canary", refit.testCanary)
	r.step(t, "ran cleanly", refit.testRanCleanly)
	r.step(t, "upgrade with no changes", refit.testUpgradeWithNoChanges)
	r.step(t, "upgrade with every value", refit.testUpgradeWithEveryValue)
	if r.step(t, "uninstall", refit.testUninstall) {
		r.step(t, "install in another namespace", r.installationIn(t, "elsewhere").testReinstall)
	}
}

func (i installation) testStory(t *testing.T) {
	// Ending before the test binary's own timeout leaves time to report on the cluster.
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	cluster, err := i.Access(ctx)
	must(t, err)
	must(t, story.Play(ctx, cluster, t.Output()))
}

func (i installation) testMetricsStory(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	cluster, err := i.Access(ctx)
	must(t, err)
	must(
		t,
		story.PlayMetrics(ctx, cluster, story.MetricsOptions{Prometheus: i.rig.Prometheus(), Traffic: true}, t.Output()),
	)
}

package e2e

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/toolchain/toolchaintest"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

const (
	// The start of a step is not measured for settling, because Traefik applies one change every two seconds. Its end
	// is not measured for lag, because the status changes after the route does.
	settling = 3 * time.Second
	lag      = time.Second
	// A step's share must be within tolerance points of its weight, over at least enough requests.
	tolerance = 3
	enough    = 200
)

// market is the example in deploy/examples/canary, behind a real gateway.
type market struct {
	*testing.T
	admin    *user.User
	shoppers *shoppers
}

// testCanary takes a live app through adoption, a promotion, a rollback and the Canary's deletion.
func (i installation) testCanary(t *testing.T) {
	url, err := i.rig.StartTraefik(t.Context())
	toolchaintest.Require(t, err)
	admin, err := user.New(i.Cluster)
	must(t, err)
	m := market{t, admin, newShoppers(url)}
	m.kubectl("apply", "-f", "deploy/examples/canary/1-gateway.yaml", "-f", "deploy/examples/canary/2-app.yaml")
	m.kubectl("rollout", "status", "deployment/web", "--timeout=2m")
	eventually(t, "the gateway leads to the app", func(ctx context.Context) error {
		if got := m.shoppers.ask(ctx); got != "200 shop 1" {
			return fmt.Errorf("it answers %q", got)
		}
		return nil
	})
	began, route := time.Now(), m.kubectl("get", "httproute/web", "-o=jsonpath={.spec}")
	stop := m.shoppers.start(t.Context())
	defer func() {
		stop()
		m.checkNoneLost(began)
	}()

	m.kubectl("apply", "-f", "deploy/examples/canary/3-canary.yaml")
	// This Prometheus scrapes often, so the steps can be short. The metric keeps its minute, which spans both releases.
	m.kubectl("patch", "canary/web", "--type=merge", `--patch={"spec": {"analysis": {"interval": "10s"}}}`)
	m.follow(flagger.Initialized)
	m.checkAlone(time.Now(), "app=web", "200 shop 1")

	m.kubectl("set", "image", "deployment/web", "shop=refit.local/examples/shop:2")
	steps := m.follow(flagger.Succeeded)
	m.checkShare(steps, 20, "200 shop 2")
	m.checkShare(steps, 50, "200 shop 2")
	m.checkAlone(time.Now(), "app=web", "200 shop 2")

	m.kubectl("set", "image", "deployment/web", "shop=refit.local/examples/shop:3-flaky")
	steps = m.follow(flagger.Failed)
	// Unlike the other phases, this one begins as the route changes, and not once it has drained.
	returned := time.Now().Add(settling)
	m.checkShare(steps, 20, "200 shop 3", flakyAnswer)
	status := m.kubectl("get", "canary/web", "-o=jsonpath={.status.conditions}")
	if !strings.Contains(status, "request-success-rate") || steps[50] != nil {
		t.Errorf("the flaky image should have failed its first step by its success rate: %s", status)
	}
	m.checkAlone(returned, "app=web", "200 shop 2")

	m.kubectl("set", "image", "deployment/web", "shop=refit.local/examples/shop:2")
	m.kubectl("delete", "canary/web", "--timeout=2m")
	m.checkAlone(time.Now(), "app=web-primary", "200 shop 2")
	if now := m.kubectl("get", "httproute/web", "-o=jsonpath={.spec}"); now != route {
		t.Errorf("the route is now %s, and was %s", now, route)
	}
}

func (m market) kubectl(args ...string) string {
	m.Helper()
	output, err := m.admin.Kubectl(m.Context(), append(args, "--namespace=market")...)
	must(m.T, err)
	return output
}

type period struct{ from, to time.Time }

// follow waits for a phase, and returns when the analysis had each weight on the way.
func (m market) follow(phase flagger.Phase) map[int32]*period {
	m.Helper()
	began, steps := time.Now(), map[int32]*period{}
	eventually(m.T, "the Canary is "+string(phase), func(ctx context.Context) error {
		var canary flagger.Canary
		if err := m.admin.Get(ctx, client.ObjectKey{Namespace: "market", Name: "web"}, &canary); err != nil {
			return err
		}
		status := canary.Status
		if status.Phase == flagger.Progressing {
			if steps[status.CanaryWeight] == nil {
				steps[status.CanaryWeight] = &period{from: time.Now()}
			}
			steps[status.CanaryWeight].to = time.Now()
		}
		if status.Phase != phase {
			return fmt.Errorf("it is %s: %+v", status.Phase, status.Conditions)
		}
		return nil
	})
	m.Logf("%s after %s", phase, time.Since(began).Round(time.Second))
	return steps
}

func (m market) checkShare(steps map[int32]*period, weight int32, canary ...string) {
	m.Helper()
	step := steps[weight]
	if step == nil {
		m.Fatalf("the Canary never had the weight %d", weight)
	}
	answers := m.shoppers.between(step.from.Add(settling), step.to.Add(-lag))
	share := 100 * float64(count(answers, canary...)) / float64(len(answers))
	m.Logf("at weight %d the canary answered %.1f%% of %d requests", weight, share, len(answers))
	if len(answers) < enough || math.Abs(share-float64(weight)) > tolerance {
		m.Errorf("that is not %d%% of at least %d", weight, enough)
	}
}

// checkAlone checks that one version gives every response, from the given time until after some pods have gone.
func (m market) checkAlone(began time.Time, going, version string) {
	m.Helper()
	m.kubectl("wait", "--for=delete", "pods", "--selector="+going, "--timeout=2m")
	gone := time.Now()
	eventually(m.T, "enough requests are answered", func(context.Context) error {
		if n := len(m.shoppers.between(gone, time.Now())); n < enough {
			return fmt.Errorf("%d have been", n)
		}
		return nil
	})
	if answers := m.shoppers.between(began, time.Now()); count(answers, version) != len(answers) {
		m.Errorf("only %d of %d answers were %q", count(answers, version), len(answers), version)
	}
}

func (m market) checkNoneLost(began time.Time) {
	answers, lost := m.shoppers.between(began, time.Now()), 0
	for _, got := range answers {
		if strings.HasPrefix(got.text, "200 shop ") || got.text == flakyAnswer {
			continue
		}
		// Report only the first few. They show when the losses began, and hundreds would bury the cluster's report.
		lost++
		if lost <= 10 {
			m.Errorf("a request at %s was lost: %s", got.sent.Format("15:04:05.000"), got.text)
		}
	}
	m.Logf("%d of %d requests were lost, and the flaky image failed %d", lost, len(answers), count(answers, flakyAnswer))
}

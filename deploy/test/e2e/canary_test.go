package e2e

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/stockchart"
	"refit.dev/deploy/test/scenarios/traffic"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/toolchain/toolchaintest"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/podhealth"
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

const (
	// marketNamespace has the Gateway of deploy/examples/canary.
	marketNamespace = "market"
	sidecarSetFile  = "deploy/test/e2e/testdata/sidecarset.yaml"
	targetPods      = "app.kubernetes.io/name=shop"
	primaryPods     = "app.kubernetes.io/name=shop-primary"
)

// market is the stock chart behind a real gateway, with an autoscaler, a PodDisruptionBudget, a second port and an
// injected sidecar.
type market struct {
	*testing.T
	admin    *user.User
	release  stockchart.Release
	shoppers *shoppers
}

// testCanary takes a live app through adoption, a promotion, a rejection, a rollback and the Canary's deletion. Helm
// makes each release, with its default of a server-side apply that forces nothing.
func (i installation) testCanary(t *testing.T) {
	m := i.openMarket(t)
	const specs = "--output=jsonpath={.items[*].spec}"
	began, before := time.Now(), m.kubectl("get", "httproutes,services,pdb,hpa", specs)
	address := m.kubectl("get", "service/shop", "--output=jsonpath={.spec.clusterIP}")
	secondPort := traffic.Start(t, traffic.Target{Address: net.JoinHostPort(address, fmt.Sprint(stockchart.SecondPort))})
	checkServing, stop := m.watchServing(), m.shoppers.start(t.Context())
	finish := sync.OnceFunc(func() {
		stop()
		m.checkNoneLost(began)
		checkServing()
		if err := secondPort.Finish(); err != nil {
			t.Errorf("requests to the second port failed: %v", err)
		}
	})
	defer finish()

	m.kubectl("apply", "-f", "deploy/test/e2e/testdata/canary.yaml")
	m.await(flagger.Initialized)
	m.checkAlone(time.Now(), targetPods, "200 shop 1")
	m.kubectl("get", "hpa/shop-primary")

	m.releaseGoodImage()
	m.releaseFlakyImage()

	rolledBack := time.Now()
	must(t, m.release.Rollback(t.Context()))
	m.checkPrimaryRuns("2")
	m.kubectl("delete", "canary/shop", "--timeout=2m")
	m.checkAlone(rolledBack, primaryPods, "200 shop 2")
	// The app is Helm's alone again, so the same values apply and change nothing.
	must(t, m.release.Upgrade(t.Context(), "image.tag=2"))
	eventually(t, "the app is as it was before the Canary", func(context.Context) error {
		if now := m.kubectl("get", "httproutes,services,pdb,hpa", specs); now != before {
			return fmt.Errorf("it has %s, and had %s", now, before)
		}
		return nil
	})
	finish()
	m.kubectl("delete", "namespace/"+marketNamespace, "sidecarset/market-proxy", "--wait=false")
	// The next test compares the webhooks before and after an upgrade, and must not see this change.
	eventually(t, "the webhooks no longer name the deleted SidecarSet", func(context.Context) error {
		if strings.Contains(m.kubectl("get", "mutatingwebhookconfiguration/refit", "--output=json"), "market-proxy") {
			return errors.New("one still does")
		}
		return nil
	})
}

// openMarket returns once the gateway leads to the app.
func (i installation) openMarket(t *testing.T) market {
	t.Helper()
	url, err := i.rig.StartTraefik(t.Context())
	toolchaintest.Require(t, err)
	admin, err := user.New(i.Cluster)
	must(t, err)
	chart, err := stockchart.Create(t.Context(), i.rig.tools, t.TempDir())
	must(t, err)
	m := market{t, admin, stockchart.Release{Chart: chart, User: admin, Namespace: marketNamespace}, newShoppers(url)}
	m.kubectl("apply", "-f", "deploy/examples/canary/1-gateway.yaml", "-f", sidecarSetFile)
	eventually(t, "new pods get the sidecar", func(ctx context.Context) error {
		containers, err := admin.Kubectl(ctx, "run", "probe", "--namespace="+marketNamespace, "--image=probe",
			"--labels="+targetPods+",app.kubernetes.io/instance=shop", "--dry-run=server",
			"--output=jsonpath={.spec.containers[*].name}")
		if err == nil && !strings.Contains(containers, "market-proxy") {
			return fmt.Errorf("they get %s", containers)
		}
		return err
	})
	must(t, m.release.InstallBehindGateway(t.Context()))
	m.kubectl("wait", "deployment/shop", "--for=jsonpath={.status.readyReplicas}=2", "--timeout=2m")
	eventually(t, "the gateway leads to the app", func(ctx context.Context) error {
		if got := m.shoppers.ask(ctx); got != "200 shop 1" {
			return fmt.Errorf("it answers %q", got)
		}
		return nil
	})
	return m
}

func (m market) releaseGoodImage() {
	steps, err := m.upgrade("image.tag=2")
	must(m.T, err)
	m.checkPrimaryRuns("2")
	m.await(flagger.Succeeded)
	m.checkShare(steps, 20, "200 shop 2")
	m.checkShare(steps, 50, "200 shop 2")
	m.checkAlone(time.Now(), targetPods, "200 shop 2")
}

func (m market) releaseFlakyImage() {
	steps, err := m.upgrade("image.tag=3-flaky")
	// A conflict, or Helm's own timeout, would give another message.
	if err == nil || !strings.Contains(err.Error(), "status: Failed") {
		m.Fatal("Helm did not fail on the rejection")
	}
	status := m.canary().Status
	if status.Phase != flagger.Failed || !strings.Contains(fmt.Sprint(status.Conditions), "request-success-rate") ||
		steps[50] != nil {
		m.Fatalf("the flaky image should have failed its first step by its success rate: %+v", status)
	}
	// Unlike the other phases, this one begins as the route changes, and not once it has drained.
	returned := time.Now().Add(settling)
	m.checkShare(steps, 20, "200 shop 3", flakyAnswer)
	m.checkAlone(returned, targetPods, "200 shop 2")
}

func (m market) kubectl(args ...string) string {
	m.Helper()
	output, err := m.admin.Kubectl(m.Context(), append(args, "--namespace="+marketNamespace)...)
	must(m.T, err)
	return output
}

func (m market) canary() *flagger.Canary {
	m.Helper()
	var canary flagger.Canary
	must(m.T, m.admin.Get(m.Context(), client.ObjectKey{Namespace: marketNamespace, Name: stockchart.Name}, &canary))
	return &canary
}

func (m market) await(phase flagger.Phase) {
	m.Helper()
	eventually(m.T, "the Canary is "+string(phase), func(context.Context) error {
		if status := m.canary().Status; status.Phase != phase {
			return fmt.Errorf("it is %s: %+v", status.Phase, status.Conditions)
		}
		return nil
	})
}

type period struct{ from, to time.Time }

// upgrade runs helm upgrade --wait. It returns when the analysis had each weight meanwhile, and Helm's error.
func (m market) upgrade(values string) (steps map[int32]*period, failure error) {
	m.Helper()
	began, done := time.Now(), make(chan error, 1)
	go func() { done <- m.release.Upgrade(m.Context(), values) }()
	steps = map[int32]*period{}
	eventually(m.T, "Helm returns", func(context.Context) error {
		select {
		case failure = <-done:
			return nil
		default:
		}
		status := m.canary().Status
		if status.Phase == flagger.Progressing {
			if steps[status.CanaryWeight] == nil {
				steps[status.CanaryWeight] = &period{from: time.Now()}
			}
			steps[status.CanaryWeight].to = time.Now()
		}
		return fmt.Errorf("the Canary is %s: %+v", status.Phase, status.Conditions)
	})
	m.Logf("%s: after %s, Helm returned %v", values, time.Since(began).Round(time.Second), failure)
	return steps, failure
}

// checkPrimaryRuns checks, without waiting, that the primary has pods and that all of them run a tag.
func (m market) checkPrimaryRuns(tag string) {
	m.Helper()
	selector, err := labels.Parse(primaryPods)
	must(m.T, err)
	var pods corev1.PodList
	must(m.T, m.admin.List(m.Context(), &pods,
		client.InNamespace(marketNamespace), client.MatchingLabelsSelector{Selector: selector}))
	running := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	if len(running) == 0 {
		m.Fatal("Helm succeeded while the primary had no pods")
	}
	isWanted := func(container corev1.Container) bool { return container.Image == "refit.local/examples/shop:"+tag }
	for _, pod := range running {
		if !slices.ContainsFunc(pod.Spec.Containers, isWanted) || !podhealth.Ready(&pod) {
			m.Fatalf("Helm succeeded before pod %s was ready on the tag %s", pod.Name, tag)
		}
	}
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

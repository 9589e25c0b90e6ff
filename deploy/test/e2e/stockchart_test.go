package e2e

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/stockchart"
	"refit.dev/deploy/test/scenarios/traffic"
	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
)

const (
	// A crash has to show within the first step's soak time, and the kubelet of a busy node takes seconds to report
	// one.
	healthGate = `{apiVersion: refit.dev/v1alpha1, kind: Gate, metadata: {name: health},
  spec: {steps: [{pods: 1, hold: 5s}, {pods: 50%}]}}`
	// Prometheus can take ten seconds to find a new pod, and the check needs some hundred of its requests after that.
	// With the default for negligible a good release would need 7,500, which a busy node does not serve
	// before Helm gives up.
	errorsGate = `{apiVersion: refit.dev/v1alpha1, kind: Gate, metadata: {name: errors},
  spec: {steps: [{pods: 1, hold: 45s}, {pods: 50%}], interval: 1s, warmup: 1s,
    checks: [{name: errors, compare: {bad: 'http_requests_total{code=~"5.."}', total: http_requests_total,
      negligible: 0.01}}]}}`

	// extraRate is the requests a second that errorsGate gets on top of the steady load.
	extraRate = 100
)

// testStockChart releases a chart that knows nothing of Refit. Each series of releases has a namespace, and they
// run side by side, since most of their time is spent waiting.
func (i installation) testStockChart(t *testing.T) {
	admin, err := user.New(i.Cluster)
	must(t, err)
	chart, err := stockchart.Create(t.Context(), i.rig.tools, t.TempDir())
	must(t, err)
	var running sync.WaitGroup
	for _, series := range []struct {
		name, gate, manifest string
		play                 func(team)
	}{
		{"good", "health", healthGate, releaseGoodChanges},
		{"crashing", "health", healthGate, releaseCrashingChanges},
		{"flaky", "errors", errorsGate, releaseFlakyImage},
		{"default", "default", "", releaseUnderDefaultGate},
	} {
		running.Go(func() {
			t.Run(series.name, func(t *testing.T) {
				release := stockchart.Release{Chart: chart, User: admin, Namespace: "stock-" + series.name}
				series.play(newTeam(t, release, series.gate, series.manifest))
				must(t, admin.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: release.Namespace}}))
			})
		})
	}
	running.Wait()
}

func releaseGoodChanges(t team) {
	must(t, t.promoted("image.tag=2", "2").SamePods())
	t.promoted("image.tag=3,mode=fast", "3")
	t.promoted("config.GREETING=welcome", "3")
	t.allRead("GREETING", "welcome")
	t.rolledBack("3")
	t.allRead("GREETING", "hello")
	t.allRead("MODE", "fast")
}

func releaseCrashingChanges(t team) {
	t.rejected("image.tag=3-crash", "1", "crash")
	t.promoted("image.tag=2", "2")
	t.rejected("config.EXAMPLE_FAULT=crash", "2", "crash")
	t.promoted("config.GREETING=fixed", "2")
	t.allRead("GREETING", "fixed")
	t.rejected("image.tag=3-crash,mode=fast", "2", "crash")
	must(t, t.rolledBack("2").SamePods())
}

func releaseFlakyImage(t team) {
	defer traffic.GenerateAt(t.Context(), t.service.Address, extraRate)()
	t.rejected("image.tag=3-flaky,mode=fast", "1", "check errors")
	t.promoted("image.tag=3,mode=fast", "3")
}

// releaseUnderDefaultGate shows that the Gate that Refit ships fits Helm's default timeout.
func releaseUnderDefaultGate(t team) { t.promoted("image.tag=2,mode=fast", "2") }

// team has the chart installed in a namespace with the Gate label.
type team struct {
	*testing.T
	release stockchart.Release
	pods    *observe.Pods
	service traffic.Target
}

func newTeam(t *testing.T, release stockchart.Release, gate, manifest string) team {
	t.Helper()
	ctx, admin := t.Context(), release.User
	must(
		t,
		admin.Create(
			ctx,
			&corev1.Namespace{
				ObjectMeta: metav1.ObjectMeta{Name: release.Namespace, Labels: map[string]string{gatelabel.Label: gate}},
			},
		),
	)
	if manifest != "" {
		_, err := admin.KubectlWith(ctx, "---\n"+manifest, "apply", "--filename=-", "--namespace", release.Namespace)
		must(t, err)
	}
	pods, err := observe.WatchPods(ctx, admin, release.Namespace, nil)
	must(t, err)
	must(t, release.Install(ctx))
	var service corev1.Service
	must(t, admin.Get(ctx, client.ObjectKey{Namespace: release.Namespace, Name: stockchart.Name}, &service))
	return team{
		T:       t,
		release: release,
		pods:    pods,
		service: traffic.Target{Address: net.JoinHostPort(service.Spec.ClusterIP, "8080")},
	}
}

// begin starts a new history, and steady load. Each request has a connection of its own, since one that is kept
// open stays with its pod whatever the Service says.
func (t team) begin() *traffic.Load {
	t.Helper()
	must(t, t.pods.Reset(t.Context()))
	return traffic.Start(t.T, t.service)
}

func (t team) history() observe.History {
	t.Helper()
	history, err := t.pods.History(t.Context())
	must(t, err)
	return history
}

func (t team) await(phase refit.RolloutPhase) (refit.RolloutStatus, refit.GateRun) {
	t.Helper()
	status, err := t.release.Await(t.Context(), phase)
	must(t, err)
	if status.Run == nil {
		t.Fatal("the release was not judged")
	}
	var run refit.GateRun
	must(t, t.release.User.Get(t.Context(), client.ObjectKey{Namespace: t.release.Namespace, Name: status.Run.Name}, &run))
	return status, run
}

// succeeds checks that Helm succeeds only once every pod runs the tag, and that no request fails.
func (t team) succeeds(what, tag string, helm func() error) observe.History {
	t.Helper()
	load, began := t.begin(), time.Now()
	must(t, helm())
	t.Logf("%s: Helm succeeded after %s", what, time.Since(began).Round(time.Second))
	history := t.history()
	must(t, history.AllRun(stockchart.Name, tag))
	_, err := t.release.Await(t.Context(), refit.PhaseComplete)
	must(t, err)
	load.AwaitAnswersFrom("shop " + tag)
	must(t, load.Finish())
	return history
}

func (t team) rolledBack(tag string) observe.History {
	t.Helper()
	return t.succeeds("helm rollback", tag, func() error { return t.release.Rollback(t.Context()) })
}

func (t team) promoted(values, tag string) observe.History {
	t.Helper()
	began := metav1.Now().Rfc3339Copy()
	history := t.succeeds(values, tag, func() error { return t.release.Upgrade(t.Context(), values) })
	_, run := t.await(refit.PhaseComplete)
	if run.Status.Phase != refit.RunPromoted || run.CreationTimestamp.Before(&began) {
		t.Fatalf("%s was not promoted by a run of its own: %+v", values, run.Status)
	}
	return history
}

// rejected checks that Helm fails because of the Gate's verdict, that the change reached one pod, and that no stable
// pod was lost.
func (t team) rejected(values, stableTag, reason string) {
	t.Helper()
	load, began := t.begin(), time.Now()
	failure := t.release.Upgrade(t.Context(), values)
	t.Logf("%s: after %s, Helm said: %v", values, time.Since(began).Round(time.Second), failure)
	// Helm's own timeout would give another message.
	if failure == nil || !strings.Contains(failure.Error(), "status: Failed") {
		t.Fatalf("Helm did not fail on the rejection of %s", values)
	}
	status, run := t.await(refit.PhaseRolledBack)
	// The one pod that had the change may have failed requests.
	_ = load.Finish()
	if message := user.Message(status); run.Status.Step != 1 || !strings.Contains(message, reason) {
		t.Fatalf("%s was to be rejected in step 1 for %q, and got to step %d: %s", values, reason, run.Status.Step, message)
	}
	history := t.history()
	must(t, errors.Join(history.SamePods(), history.AllRun(stockchart.Name, stableTag)))
	reached := map[string]bool{}
	for _, pod := range history.Created {
		reached[pod.Name] = true
	}
	for _, change := range history.Changes {
		reached[change.Pod] = true
	}
	if len(reached) != 1 {
		t.Fatalf("%s reached the pods %v, not one", values, reached)
	}
}

// allRead asks each pod for a variable.
func (t team) allRead(variable, want string) {
	t.Helper()
	for _, pod := range t.history().Now {
		got, err := fetch(t.Context(), fmt.Sprintf("http://%s/env/%s", net.JoinHostPort(pod.IP, "8080"), variable))
		if err != nil || string(got) != want {
			t.Fatalf("pod %s has %s=%s, not %s: %v", pod.Name, variable, got, want, err)
		}
	}
}

package integration

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"refit.dev/deploy/test/stack/embedded"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

func TestCanaryEvidence(t *testing.T) {
	t.Parallel()
	r := startCanaryRig(t, embedded.Options{Prometheus: true})
	r.run(t, withCanary(map[string]func(released){
		"built-in metrics judge the canary's pods alone": builtinMetrics,
		"they do so for a DaemonSet too":                 builtinOfDaemonSet,
		"they ignore the run before":                     backToBackRuns,
		"they find pods whose names were cut short":      longTargetName,
		"no data holds a run until the deadline":         noDataHolds,
		"a Gate compares the canary with the primary":    gatedCanary,
		"a hook that hangs delays only its own Canary":   hangingHook,
	}))
	t.Run("steps keep their pace with two controllers, restarts and no NATS", func(t *testing.T) {
		pacedThroughRestarts(r.newApp(t).forCanary())
	})
}

func measuring(metrics ...flagger.Metric) canaryEdit {
	return func(canary *flagger.Canary) { canary.Spec.Analysis.Metrics = metrics }
}

func successRate() flagger.Metric {
	return flagger.Metric{Name: flagger.SuccessRate, Interval: "2s", ThresholdRange: &refit.ThresholdRange{Min: new(97.0)}}
}

func builtinMetrics(c released) {
	// Over the primary's pods as well, a flaky canary's rate would be within the limit.
	c.start(
		c.deployment(1),
		weights(20, 40, 60),
		measuring(successRate(), flagger.Metric{Name: flagger.Duration, Interval: "2s", Threshold: new(450.0)}),
	)
	c.setAppImage("3-flaky")
	status := c.await(flagger.Failed, 1)
	c.must(
		says(status.Run.Message, "request-success-rate is 9", "at least 97"),
		says(status.Run.Readings[0].Query, c.name),
	)
	c.setAppImage("3-slow")
	c.must(says(c.await(flagger.Failed, 2).Run.Message, "request-duration", "at most 450"))
	c.setAppImage("2")
	c.await(flagger.Succeeded, 3)
	c.awaitMetrics(
		c.t,
		bus.CanaryAnalyzer,
		fmt.Sprintf(`flagger_canary_metric_analysis{metric="request-success-rate",name="web",namespace=%q} 99`, c.name),
		fmt.Sprintf(
			`flagger_canary_failures_total{analysis_status="completed",deployment_strategy="canary",name="web",namespace=%q} 2`,
			c.name,
		),
	)
}

func builtinOfDaemonSet(c released) {
	c.start(c.daemonSet(), ofKind("DaemonSet"), weights(20, 40, 60), measuring(successRate()))
	c.mustKubectl("set", "image", "daemonset/web", shop+"="+image(shop, "3-flaky"))
	c.must(says(c.await(flagger.Failed, 1).Run.Message, "request-success-rate"))
}

func backToBackRuns(c released) {
	overAMinute := successRate()
	overAMinute.Interval = "1m"
	c.start(c.deployment(1), weights(20, 40), measuring(overAMinute))
	c.setAppImage("3-broken")
	c.await(flagger.Failed, 1)
	c.setAppImage("2")
	c.await(flagger.Succeeded, 2)
	c.setAppImage("3-flaky")
	c.await(flagger.Failed, 3)
}

func longTargetName(c released) {
	target := c.deployment(1)
	target.Name = strings.Repeat("w", 60)
	c.start(target, measuring(successRate()), func(canary *flagger.Canary) {
		canary.Spec.TargetRef.Name = target.Name
		canary.Spec.Service.Name = web
	})
	c.mustKubectl("set", "image", "deployment/"+target.Name, shop+"="+image(shop, "2"))
	c.await(flagger.Succeeded, 1)
}

func noDataHolds(c released) {
	prometheus := fmt.Sprintf("type: prometheus, address: %q", c.stack.Prometheus().URL())
	c.applyTemplate(prometheus, "rate(absent_metric)")
	c.start(
		c.deployment(1),
		measuring(
			flagger.Metric{
				Name:              "queue",
				Interval:          "1s",
				TemplateRef:       &refit.Reference{Name: "queue"},
				TemplateVariables: map[string]string{"owner": `a"b`},
				Threshold:         new(1.0),
			},
		),
	)
	c.setAppImage("2")
	c.must(equal("the stage", c.awaitSaying("MetricInvalid", "range vector").Run.Stage, flagger.StageConfirming))
	c.applyTemplate(prometheus, `rate(absent_metric{owner="{{ variables.owner }}"}[{{ interval }}])`)
	c.must(equal("the query", c.awaitSaying("no series").Run.Readings[0].Query, `rate(absent_metric{owner="a\"b"}[1s])`))
	c.applyTemplate(prometheus, "vector(0) / 0")
	c.awaitSaying("NaN")
	c.applyTemplate(prometheus, `http_requests_total{namespace="{{ namespace }}"}`)
	c.awaitSaying("aggregated to one")
	c.hooks.on("api/v1/query", func() int { return http.StatusServiceUnavailable })
	c.applyTemplate(fmt.Sprintf("type: prometheus, address: %q", c.hooks.URL), "1")
	status := c.awaitSaying("503")
	c.must(equal("the failed checks", status.FailedChecks, 0), equal("the weight", status.CanaryWeight, 50))

	c.edit(option(refit.DeadlineAnnotation, "1s"))
	c.must(equal("the reason", c.await(flagger.Failed, 1).Run.Reason, refit.ReasonInconclusive))
	c.edit(option(refit.OnInconclusiveAnnotation, "Proceed"))
	c.steer(refit.RetryAnnotation)
	c.await(flagger.Succeeded, 2)

	c.edit(option(refit.OnInconclusiveAnnotation, "Hold"))
	c.applyTemplate(prometheus, "2")
	c.setAppImage("3")
	c.must(says(c.await(flagger.Failed, 3).Run.Message, "queue is 2"))
}

func gatedCanary(c released) {
	c.start(c.deployment(2), option(refit.GateAnnotation, web))
	c.setAppImage("3-flaky")
	c.awaitSaying("GateNotFound")
	c.applyGate("{pods: 1}", "{name: cpu, compare: {resource: cpu}}")
	c.awaitSaying("CheckInvalid", "metrics.k8s.io")
	c.applyGate("{pods: 1, hold: 1h}", errorsCheck)
	status := c.await(flagger.Failed, 1)
	c.must(says(status.Run.Message, "check errors", "times as many"), c.neverServed("3-flaky", primaryService))
	c.awaitRun(c.name, status.Run.Name, refit.RunRejected)

	// The Gate is there from the run's first moment now.
	c.applyGate(
		"{pods: 1}",
		`{name: errors, compare: {bad: 'http_requests_total{cod="500"}', total: http_requests_total}}`,
	)

	c.setAppImage("2")
	c.must(equal("the stage", c.awaitSaying("CheckInvalid", "label cod").Run.Stage, flagger.StageConfirming))
	c.applyGate("{pods: 1, hold: 1h}", errorsCheck)
	run := c.awaitRun(c.name, c.await(flagger.Succeeded, 2).Run.Name, refit.RunPromoted)
	c.must(equal("the check's outcome", run.Status.Checks[0].Outcome, refit.OutcomePass))
}

func hangingHook(c released) {
	c.hooks.on(flagger.ConfirmRollout, func() int { <-c.t.Context().Done(); return http.StatusOK })
	// That is more than there are workers.
	for i := range 9 {
		name, target := fmt.Sprint("slow-", i), c.deployment(1)
		target.Name, target.Spec.Selector.MatchLabels["app"] = name, name
		c.create(target)
		c.create(c.canary(iterations(1), c.calling(flagger.ConfirmRollout), func(canary *flagger.Canary) {
			canary.Name, canary.Spec.TargetRef.Name, canary.Spec.Provider = name, name, "kubernetes"
		}))
	}
	c.mustKubectl("wait", "--for=condition=promoted", "canaries", "--all", "--timeout=2m")
	c.mustKubectl("set", "image", "deployments", "--selector=app=web", shop+"="+image(shop, "2"))
	eventually(c.t, func(context.Context) error {
		return equal("the hanging calls", len(c.hooks.to("confirm-rollout")), 9)
	})
	c.start(c.deployment(1))
	c.setAppImage("2")
	c.await(flagger.Succeeded, 1)
	c.mustKubectl("delete", "canaries", "--all", "--cascade=orphan", "--timeout=1m")
}

func pacedThroughRestarts(c released) {
	c.stack.NATS().Stop()
	defer c.restore()
	analyzer := c.stack.Service(bus.CanaryAnalyzer)
	// This replica takes no lease, so it acts like a former leader that has not noticed losing its lease.
	rival, err := c.stack.StartReplica(c.t.Context(), bus.CanaryAnalyzer, "--leader-elect=false")
	c.must(err)
	defer rival.Kill()
	c.start(c.deployment(1), weights(10, 20, 30), c.stoppingAtTheEnd, c.calling(flagger.ConfirmTrafficIncrease),
		func(canary *flagger.Canary) { canary.Spec.Analysis.Interval = "4s" })
	// The first step comes an interval late. A controller that had yet to see the canary's pod would take that step back.
	c.hooks.refuse(flagger.ConfirmTrafficIncrease)
	c.setAppImage("2")
	c.awaitSaying("AwaitingConfirmation")
	c.hooks.agree(flagger.ConfirmTrafficIncrease)
	for _, weight := range []int32{10, 20} {
		c.when(func(status flagger.CanaryStatus) error {
			return equal("the weight having been reached", status.CanaryWeight >= weight, true)
		})
		c.must(analyzer.Stop(c.t.Context()), analyzer.Start(c.t.Context()))
	}
	steps := c.await(flagger.WaitingPromotion, 1).Run.Steps
	for i := 1; i < len(steps); i++ {
		c.must(
			equal(fmt.Sprintf("the steps %v being an interval apart", steps),
				steps[i].At.Sub(steps[i-1].At.Time) >= 4*time.Second, true),
		)
	}
	c.must(equal("the weights", c.weightsSeen(), "[0 10 20 30]"))
}

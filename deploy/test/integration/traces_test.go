package integration

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/stack/jaegerserver"
	"refit.dev/deploy/test/toolchain"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// TestObservability has one stack for traces and metrics, since the same failures should show in both.
func TestObservability(t *testing.T) {
	t.Parallel()
	tools, err := toolchain.Open(t.Output())
	must(t, err)
	jaeger, err := jaegerserver.Start(t.Context(), jaegerserver.Options{
		Tools: tools,
		Log:   filepath.Join(t.TempDir(), "jaeger.log"),
	})
	must(t, err)
	t.Cleanup(jaeger.Stop)
	r := startCanaryRig(
		t,
		embedded.Options{
			Prometheus: true,
			Env:        []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + jaeger.OTLPEndpoint(), "OTEL_BSP_SCHEDULE_DELAY=100"},
		},
	)
	monitor := r.startMonitor(t, tools)
	t.Run("no alert is raised by a healthy Refit", monitor.quiet)

	reading := func(scenario func(traced)) func(*app) { return func(a *app) { scenario(traced{a, jaeger.Client}) } }
	r.run(t, map[string]func(*app){
		"a failed check is one trace from admission to the rollback": reading(failedCheckTrace),
		"a Canary's run is one trace":                                reading(canaryTrace),
		"a trace of many batches stays small":                        reading(longTrace),
	})
	t.Run("a trace goes on across restarts", func(t *testing.T) { reading(restartedTrace)(r.newApp(t)) })
	t.Run("each alert is raised by its fault, and each panel has data", func(t *testing.T) { monitor.faults(r.newApp(t)) })
}

type traced struct {
	*app
	jaeger jaegerserver.Client
}

func traceID(traceParent string) string { return strings.Split(traceParent+"-", "-")[1] }

// await returns a trace once it has one root, no span without its parent, and a span at the end of each path.
// A path goes down from the root, and each of its steps is a service and a name.
func (a traced) await(traceParent string, paths ...string) (spans []jaegerserver.Span) {
	a.t.Helper()
	eventually(a.t, func(ctx context.Context) (err error) {
		if spans, err = a.jaeger.Trace(ctx, traceID(traceParent)); err != nil {
			return err
		}
		found, roots := make([]string, len(spans)), 0
		for i, span := range spans {
			if found[i] = pathOf(spans, span); span.Parent == "" {
				roots++
			}
		}
		errs := []error{
			equal("the number of roots", roots, 1),
			equal("a parent being missing", strings.Contains(fmt.Sprint(found), "?"), false),
		}
		for _, path := range paths {
			if !slices.Contains(found, path) {
				errs = append(
					errs,
					fmt.Errorf("there is no %s, only:\n%s", path,
						strings.Join(slices.Compact(slices.Sorted(slices.Values(found))), "\n")),
				)
			}
		}
		return errors.Join(errs...)
	})
	return spans
}

func pathOf(spans []jaegerserver.Span, span jaegerserver.Span) string {
	own := strings.TrimPrefix(span.Service, "refit-") + " " + span.Name
	switch parent := slices.IndexFunc(spans, func(other jaegerserver.Span) bool { return other.ID == span.Parent }); {
	case span.Parent == "":
		return own
	case parent < 0:
		return "? > " + own
	default:
		return pathOf(spans, spans[parent]) + " > " + own
	}
}

func spansCalled(spans []jaegerserver.Span, name string) []jaegerserver.Span {
	return slices.DeleteFunc(slices.Clone(spans), func(span jaegerserver.Span) bool { return span.Name != name })
}

// verdictPath leads from the analyzer's verdict to the plan that follows from it.
func verdictPath(owner bus.Service, action refit.Action, phase refit.RolloutPhase) string {
	return fmt.Sprintf(
		"canary-analyzer judge: %[2]s > canary-analyzer send verdict: %[2]s > %[1]s receive verdict: %[2]s > %[1]s "+
			"plan: %[3]s",
		owner,
		action,
		phase,
	)
}

func failedCheckTrace(a traced) {
	a.startChecked("{pods: 1, hold: 1h}", errorsCheck)
	a.setAppImage("3-flaky")
	status := a.awaitRollout(failedCheck()).Status
	const root = "inplace-updater rollout > "
	spans := a.await(
		status.TraceParent,
		root+"injector admit Deployment",
		root+"inplace-updater send progress > "+verdictPath(bus.InPlaceUpdater, refit.ActionAllow, refit.PhaseProgressing),
		root+"inplace-updater send progress > canary-analyzer query",
		root+"inplace-updater send progress > "+verdictPath(bus.InPlaceUpdater, refit.ActionRollBack,
			refit.PhaseRollingBack)+" > inplace-updater roll back pods",
		root+"inplace-updater plan: RolledBack",
	)
	verdict := spansCalled(spans, "judge: RollBack")[0].Attributes
	a.must(
		says(verdict["refit.message"], "check errors"),
		equal("the verdict being marked", verdict["error"], "true"),
		says(spansCalled(spans, "query")[0].Attributes["refit.queries"], "http_requests_total"),
		says(spansCalled(spans, "update pods")[0].Attributes["refit.first_pods"], a.name+"/web-"),
		equal("the GateRun's trace", traceID(a.awaitRun(a.name, status.Run.Name, refit.RunRejected).Spec.TraceParent),
			traceID(status.TraceParent)),
		says(a.plugin(2, "", "status", web), traceID(status.TraceParent)),
	)
	for _, name := range []bus.Service{bus.InPlaceUpdater, bus.CanaryAnalyzer} {
		log, err := os.ReadFile(a.stack.Service(name).LogPath)
		a.must(
			err,
			equal("the log of "+string(name)+" having the trace",
				strings.Contains(string(log), `"traceID":"`+traceID(status.TraceParent)), true),
		)
	}
}

func canaryTrace(a traced) {
	c := a.forCanary()
	c.start(c.deployment(1), weights(50), c.calling(flagger.Rollout))
	c.hooks.refuse(flagger.Rollout)
	c.setAppImage("2")
	const root = "canary-analyzer rollout > canary-analyzer "
	spans := a.await(c.await(flagger.Failed, 1).Run.TraceParent, root+"analysing", root+"webhook", root+"returning",
		root+"ended")
	a.must(equal("the rollback being marked", spansCalled(spans, "returning")[0].Attributes["error"], "true"))
}

func longTrace(a traced) {
	const pods = 52
	a.startFleet(pods, setBudget("1"))
	a.setSidecarImage("2")
	traceParent := a.awaitSet(complete(pods)).Status.TraceParent
	batches := spansCalled(
		a.await(traceParent, "sidecar-upgrader rollout > sidecar-upgrader plan: Complete"),
		"update pods",
	)
	a.must(
		equal("the number of batches with a span", len(batches), 41),
		equal("those left out", batches[40].Attributes["refit.omitted_before"], "9"),
	)
}

func restartedTrace(a traced) {
	a.create(a.approvedGate())
	a.startFleet(3, a.gatedSet)
	a.setSidecarImage("2")
	before := a.awaitSet(waiting("AwaitingApproval")).Status.TraceParent
	a.create(a.pod("newcomer"))
	for _, name := range []bus.Service{bus.SidecarUpgrader, bus.CanaryAnalyzer} {
		a.must(a.stack.Service(name).Stop(a.t.Context()), a.stack.Service(name).Start(a.t.Context()))
	}
	a.plugin(0, "", "approve", a.name)
	a.must(equal("the trace", a.awaitSet(complete(4)).Status.TraceParent, before))
	const root = "sidecar-upgrader rollout > "
	a.await(
		before,
		root+"injector admit SidecarSet",
		root+"injector inject",
		root+"sidecar-upgrader plan: Complete",
		root+"sidecar-upgrader send progress > "+verdictPath(bus.SidecarUpgrader, refit.ActionPromote,
			refit.PhaseProgressing),
	)
}

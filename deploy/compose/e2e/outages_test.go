package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/testcontainers/testcontainers-go/wait"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/compose/project"
	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/jaegerserver"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

const testdata = "deploy/compose/e2e/testdata/"

// rollout is one of the two that run through the outages. Between them they need every service.
type rollout struct {
	owner          bus.Service
	object         client.Object
	status         *refit.RolloutStatus
	changed, other string
	pods           *observe.Pods
}

// testOutages stops a container in each of five steps, just as the step has been approved.
func (r *rig) testOutages(t *testing.T) {
	ctx := t.Context()
	rollouts := r.prepareRollouts(t)
	verdicts, err := observe.WatchVerdicts(ctx, r.admin)
	must(t, err)
	r.kubectl(t, "--namespace", shopNamespace, "set", "image", "deployment/web", "shop=refit.local/examples/shop:2")
	r.kubectl(t, "patch", "sidecarset", "depot", "--type=json",
		`--patch=[{"op":"replace","path":"/spec/containers/0/image","value":"refit.local/examples/proxy:2"}]`)

	victims := []string{project.NATS}
	for _, service := range bus.Services() {
		victims = append(victims, string(service))
	}
	for i, victim := range victims {
		step := i + 1
		for _, o := range rollouts {
			r.awaitReach(t, o, step)
		}
		for _, o := range rollouts {
			r.approve(t, o, step)
		}
		r.interrupt(t, victim)
	}

	complete := user.Want{Phase: refit.PhaseComplete, Ready: replicas}
	_, appErr := r.admin.AwaitRollout(ctx, client.ObjectKeyFromObject(rollouts[0].object), complete)
	_, setErr := r.admin.AwaitSidecarSet(ctx, rollouts[1].object.GetName(), complete)
	must(t, errors.Join(appErr, setErr))
	for _, o := range rollouts {
		must(t, r.admin.Get(ctx, client.ObjectKeyFromObject(o.object), o.object))
		history, err := o.pods.History(ctx)
		must(t, err)
		err = errors.Join(
			history.AllRun(o.changed, "2"),
			history.Restarted(o.changed, 1),
			history.Restarted(o.other, 0),
			history.SamePods(),
			history.AtMostDown(2),
			verdicts.Paced(ctx, o.status.Run.Name, history.Given(o.changed, "2"), 1, 2, 3, 4, 5, observe.All),
		)
		if err != nil {
			t.Errorf("the rollout of %s did not end as it would have: %v", o.owner, err)
		}
		r.awaitTrace(t, o)
	}
	r.awaitMetric(t, fmt.Sprintf(`count(refit_bus_connected == 1) == %d`, len(bus.Services())))
	r.kubectl(t, "delete", "--wait=false", "--filename", testdata+"depot.yaml")
}

func (r *rig) prepareRollouts(t *testing.T) []rollout {
	t.Helper()
	ctx := t.Context()
	r.kubectl(t, "apply", "--filename", testdata+"gates.yaml")
	_, err := r.admin.AwaitSidecarSet(ctx, "depot", user.Want{Phase: refit.PhaseComplete})
	must(t, err)
	r.kubectl(t, "apply", "--filename", testdata+"depot.yaml")
	complete := user.Want{Phase: refit.PhaseComplete, Ready: replicas}
	set, err := r.admin.AwaitSidecarSet(ctx, "depot", complete)
	must(t, err)
	app, err := r.admin.AwaitRollout(ctx, client.ObjectKey{Namespace: shopNamespace, Name: "web"}, complete)
	must(t, err)
	watch := func(namespace string) *observe.Pods {
		pods, err := observe.WatchPods(ctx, r.admin, namespace, nil)
		must(t, err)
		must(t, pods.Reset(ctx))
		return pods
	}
	return []rollout{
		{bus.InPlaceUpdater, app, &app.Status.RolloutStatus, "shop", "edge", watch(shopNamespace)},
		{bus.SidecarUpgrader, set, &set.Status.RolloutStatus, "relay", "shop", watch("depot")},
	}
}

// awaitReach waits until the new image has been given to so many pods, the last of which is then still restarting.
func (r *rig) awaitReach(t *testing.T, o rollout, pods int) {
	t.Helper()
	must(t, user.Await(t.Context(), func(ctx context.Context) error {
		history, err := o.pods.History(ctx)
		if err := errors.Join(err, r.admin.Get(ctx, client.ObjectKeyFromObject(o.object), o.object)); err != nil {
			return err
		}
		if err := history.Reached(o.changed, "2", pods); err != nil || o.status.Run == nil {
			return errors.Join(err, errors.New(user.Message(*o.status)))
		}
		return nil
	}))
}

// approve retries, because the admission webhooks may just have been down.
func (r *rig) approve(t *testing.T, o rollout, step int) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"%s/%d"}}}`,
		refit.ApproveAnnotation, o.status.Run.Name, step)
	must(t, user.Await(t.Context(), func(ctx context.Context) error {
		return r.admin.Patch(ctx, o.object, client.RawPatch(types.MergePatchType, patch))
	}))
}

// interrupt starts a container again only once Prometheus has noticed that it is gone.
func (r *rig) interrupt(t *testing.T, name string) {
	t.Helper()
	container := r.container(t, name)
	must(t, container.Stop(t.Context(), nil))
	if name == project.NATS {
		r.awaitMetric(t, fmt.Sprintf(`count(refit_bus_connected == 0) == %d`, len(bus.Services())))
	} else {
		r.awaitMetric(t, fmt.Sprintf(`up{job="refit-%s"} == 0`, name))
	}
	must(t, container.Start(t.Context()))
	must(t, wait.ForHealthCheck().WithStartupTimeout(awaitTimeout).WaitUntilReady(t.Context(), container))
	t.Logf("%s was stopped, and is healthy again", name)
}

func (r *rig) awaitTrace(t *testing.T, o rollout) {
	t.Helper()
	fields := strings.Split(o.status.TraceParent, "-")
	if len(fields) != 4 {
		t.Fatalf("the rollout of %s has the trace context %q", o.owner, o.status.TraceParent)
	}
	jaeger := jaegerserver.Client{URL: "http://" + r.Address(project.Jaeger).String()}
	must(t, user.Await(t.Context(), func(ctx context.Context) error {
		spans, err := jaeger.Trace(ctx, fields[1])
		for _, service := range []bus.Service{o.owner, bus.CanaryAnalyzer} {
			if !slices.ContainsFunc(
				spans,
				func(span jaegerserver.Span) bool { return span.Service == "refit-"+string(service) },
			) {
				err = errors.Join(err, fmt.Errorf("trace %s has no span of %s", fields[1], service))
			}
		}
		return err
	}))
}

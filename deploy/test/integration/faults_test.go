package integration

import (
	"context"
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/stack/embedded"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/bus"
)

// These stop parts of the stack, so they run in turn.
func TestFaults(t *testing.T) {
	r := startRig(t, embedded.Options{NATSDown: true, ShortLease: true})
	for _, fault := range []struct {
		name string
		run  func(*app)
	}{
		{"NATS is absent at the start", absentBus},
		{"NATS is wiped in the middle of a run", wipedBus},
		{"each service is killed in the middle of a run", killedServices},
		{"an edit made while its controller is down is not injected", upgraderDown},
		{"a managed Deployment cannot change while the injector is down", injectorDown},
		{"the injector's authority is deleted", lostAuthority},
		{"a service that is told to stop gives up its lease", gracefulStop},
	} {
		t.Run(fault.name, func(t *testing.T) {
			a := r.newApp(t)
			// A failure must not leave something down for the next test.
			defer a.restore()
			fault.run(a)
		})
	}
}

func (a *app) restore() {
	a.must(a.stack.NATS().Start(a.t.Context()))
	for _, name := range bus.Services() {
		if service := a.stack.Service(name); service.PID() == 0 {
			a.must(service.Start(a.t.Context()))
		}
	}
}

func (a *app) listen() *observe.Bus {
	a.t.Helper()
	heard, err := observe.Listen(a.t.Context(), a.Cluster, nil)
	a.must(err)
	return heard
}

func absentBus(a *app) {
	a.must(a.stack.NATS().Wipe(a.t.Context()))
	a.stack.NATS().Stop()
	a.create(a.gate(step("1", 0)))
	a.startFleet(3)
	a.setSidecarImage("2")
	a.awaitSet(complete(3))

	a.editSet(func(set *kruise.SidecarSet) {
		a.gatedSet(set)
		set.Spec.Containers[0].Image = image(proxy, "3")
	})
	a.awaitSet(waiting("BusUnavailable"))
	a.must(a.history().AllRun(proxy, "2"))

	a.must(a.stack.NATS().Start(a.t.Context()))
	a.awaitSet(complete(3))
	// The injector's events all date from the outage.
	a.must(a.history().AllRun(proxy, "3"), a.listen().Carried(a.t.Context(), "refit.event.injector."))
}

func wipedBus(a *app) {
	a.create(a.gate(step("1", 3*time.Second), step("2", 0)))
	a.startFleet(4, a.gatedSet)
	a.setSidecarImage("2")
	a.until(func(h observe.History) error { return h.Reached(proxy, "2", 1) })
	a.must(a.stack.NATS().Wipe(a.t.Context()))

	set := a.awaitSet(complete(4))
	h := a.history()
	a.must(
		h.AllRun(proxy, "2"),
		h.Restarted(proxy, 1),
		a.verdicts.Paced(a.t.Context(), set.Status.Run.Name, h.Given(proxy, "2"), 1, 2, observe.All),
		a.listen().Carried(a.t.Context(), "refit.event.sidecar-upgrader."),
	)
}

func killedServices(a *app) {
	a.create(a.gate(step("1", time.Second), step("3", time.Second)))
	a.installSet(a.gatedSet)
	a.startWorkload(5, a.gatedRollout)
	a.setSidecarImage("2")
	a.setAppImage("2")
	for _, changes := range []int{1, 4, 7} {
		a.until(func(h observe.History) error {
			return equal("enough pods having changed", len(h.Changes) >= changes, true)
		})
		for _, name := range bus.Services() {
			a.stack.Service(name).Kill()
		}
		a.restore()
	}
	set, rollout := a.awaitSet(complete(5)), a.awaitRollout(complete(5))
	h := a.history()
	a.must(
		h.AllRun(proxy, "2"),
		h.AllRun(shop, "2"),
		h.Restarted(proxy, 1),
		h.Restarted(shop, 1),
		h.SamePods(),
		h.Drained(shop),
		a.released(),
		a.verdicts.Paced(a.t.Context(), set.Status.Run.Name, h.Given(proxy, "2"), 1, 3, observe.All),
		a.verdicts.Paced(a.t.Context(), rollout.Status.Run.Name, h.Given(shop, "2"), 1, 3, observe.All),
	)
}

func upgraderDown(a *app) {
	a.installSet(a.gatedSet)
	a.must(a.stack.Service(bus.SidecarUpgrader).Stop(a.t.Context()))
	// The selector shows when the injector has seen the edit.
	a.editSet(func(set *kruise.SidecarSet) {
		set.Spec.Containers[0].Image, set.Spec.Selector.MatchLabels["app"] = image(proxy, "2"), "other"
	})
	var pod *corev1.Pod
	eventually(a.t, func(ctx context.Context) error {
		pod = a.pod("probe")
		pod.Labels["app"] = "other"
		return errors.Join(
			a.Create(ctx, pod, client.DryRunAll),
			equal("the containers", containerNames(pod.Spec.Containers), "[proxy shop]"),
		)
	})
	a.must(equal("the sidecar's image", pod.Spec.Containers[0].Image, image(proxy, "1")))

	unrecorded := a.sidecarSet(a.gatedSet, func(set *kruise.SidecarSet) { set.Name += "-new" })
	a.create(unrecorded)
	unrecorded.Spec.Containers[0].Image = image(proxy, "2")
	a.must(refused(a.Update(a.t.Context(), unrecorded), "first revision"))
}

func injectorDown(a *app) {
	a.startWorkload(2)
	a.must(a.stack.Service(bus.Injector).Stop(a.t.Context()))
	err := tryEdit(a, a.key(web), func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Containers[0].Image = image(shop, "2")
	})
	a.must(refused(err, "workloads.refit.dev"))

	other, own := a.deployment(0), a.pod("injector")
	other.Name, own.Namespace = "other", embedded.Namespace
	a.must(a.Create(a.t.Context(), other), a.Create(a.t.Context(), own, client.DryRunAll))
}

func lostAuthority(a *app) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: embedded.Namespace, Name: "refit-injector-ca"}}
	a.must(a.Get(a.t.Context(), client.ObjectKeyFromObject(secret), secret), a.Delete(a.t.Context(), secret))
	eventually(a.t, func(ctx context.Context) error {
		var again corev1.Secret
		return errors.Join(
			a.Get(ctx, client.ObjectKeyFromObject(secret), &again),
			equal("the Secret being new", again.UID != secret.UID, true),
		)
	})
	// A restart ends the API server's open connections, so the next request has to verify afresh.
	a.must(a.stack.Service(bus.Injector).Stop(a.t.Context()))
	a.restore()
	eventually(a.t, func(ctx context.Context) error { return a.Create(ctx, a.sidecarSet(), client.DryRunAll) })
}

func gracefulStop(a *app) {
	for _, name := range bus.Services() {
		holder := func(ctx context.Context) string {
			var lease coordinationv1.Lease
			a.must(a.Get(ctx, client.ObjectKey{Namespace: embedded.Namespace, Name: "refit-" + string(name)}, &lease))
			return ptr.Deref(lease.Spec.HolderIdentity, "")
		}
		eventually(a.t, func(ctx context.Context) error {
			return says(a.metrics(ctx, name), `leader_election_master_status{name="refit-`+string(name)+`"} 1`)
		})
		a.must(
			equal(string(name)+" holding its lease", holder(a.t.Context()) != "", true),
			a.stack.Service(name).Stop(a.t.Context()),
			equal("the holder of the lease", holder(a.t.Context()), ""),
		)
	}
}

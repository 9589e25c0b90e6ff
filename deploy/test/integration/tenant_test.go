package integration

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/nats-io/nats.go"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/sidecarset"
)

// TestTenants installs the chart, for the roles that it gives tenants.
func TestTenants(t *testing.T) {
	t.Parallel()
	authority, apiServer := clientCertificate(t)
	r := startRig(t, embedded.Options{Chart: &embedded.Chart{}, APIServerFlags: []string{presenting(t, apiServer)}})
	r.run(t, map[string]func(*app){
		"a tenant can neither read nor steer another's rollout":    foreignRollout,
		"a tenant's references do not reach another namespace":     foreignReferences,
		"pods outside a Gate's steps neither fail nor stall a run": outsideTheSteps,
		"nor do pods in a namespace that the set does not select":  outsideTheSet,
		"pods inside the steps are evidence":                       insideTheSteps,
		"a stranger gets no sidecar and takes no slot":             strangersGetNoSidecar,
		"a stranger does not see a DaemonSet's stable template":    as("DaemonSet", strangersSeeNoStableTemplate),
		"a stranger cannot turn a rollout's Ready off":             strangersLeaveARolloutReady,
		"a stranger cannot have a deletion noted":                  strangersNoteNoDeletion,
		"a NATS user publishes only its own subjects":              ownSubjectsOnly,
		"corrupt hashes affect only their pod, which is named":     corruptHash,
		"a corrupt record affects only its pod of a workload, too": corruptWorkloadRecord,
	})
	t.Run("with a client authority, only the API server is answered", func(t *testing.T) {
		onlyCertifiedClients(r.newApp(t), authority)
	})
}

// asTenant returns the app as seen by an account that is the admin of its namespace, and nothing else. Only
// its client is the tenant's: kubectl stays the administrator's.
func (a *app) asTenant() *app {
	a.t.Helper()
	account, token := &corev1.ServiceAccount{ObjectMeta: a.meta("tenant")}, &authenticationv1.TokenRequest{}
	a.create(account)
	a.create(&rbacv1.RoleBinding{
		ObjectMeta: a.meta("tenant"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "admin"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.name, Name: account.Name}},
	})
	a.must(a.SubResource("token").Create(a.t.Context(), account, token))
	cluster := a.Cluster
	cluster.Config = rest.AnonymousClientConfig(cluster.Config)
	cluster.Config.BearerToken = token.Status.Token
	limited, err := user.New(cluster)
	a.must(err)
	tenant := &app{rig: &rig{User: limited, stack: a.stack}, t: a.t, name: a.name, pods: a.pods}
	eventually(a.t, func(ctx context.Context) error { return tenant.Create(ctx, a.rollout(), client.DryRunAll) })
	return tenant
}

// startAwaitingApproval brings an update to a step that needs approval, and returns its run.
func (a *app) startAwaitingApproval() string {
	a.t.Helper()
	first := step("1", 0)
	first.Approval = true
	gate := a.gate(first)
	gate.Namespace = a.name
	a.create(gate)
	a.startWorkload(2, func(rollout *refit.InPlaceRollout) {
		rollout.Spec.GateRef = &refit.GateReference{Name: gate.Name}
	})
	a.setAppImage("2")
	return a.awaitRollout(waiting("AwaitingApproval")).Status.Run.Name
}

func foreignRollout(victim *app) {
	ctx, tenant := victim.t.Context(), victim.newApp(victim.t).asTenant()
	theirs, own := victim.startAwaitingApproval(), tenant.startAwaitingApproval()
	for _, list := range []client.ObjectList{
		&refit.InPlaceRolloutList{},
		&refit.GateList{},
		&refit.GateRunList{},
		&flagger.CanaryList{},
		&kruise.SidecarSetList{},
	} {
		for _, namespace := range []string{victim.name, embedded.Namespace} {
			tenant.must(refused(tenant.List(ctx, list, client.InNamespace(namespace)), "forbidden"))
		}
	}
	command := func(in *app, key, value string) error {
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, key, value)
		return tenant.Patch(ctx, in.rollout(), client.RawPatch(client.Merge.Type(), patch))
	}
	forged := victim.awaitRun(victim.name, theirs, refit.RunRunning)
	forged.Namespace, forged.ResourceVersion = tenant.name, ""
	tenant.must(
		refused(command(victim, refit.ApproveAnnotation, theirs+"/1"), "forbidden"),
		refused(tenant.Create(ctx, forged), "forbidden"),
	)

	// The tenant's own rollout has the same name, and is given commands for the other's run.
	tenant.must(
		command(tenant, refit.ApproveAnnotation, theirs+"/1"),
		command(tenant, refit.PromoteAnnotation, theirs),
		command(tenant, refit.AbortAnnotation, theirs),
	)
	tenant.must(command(tenant, refit.ApproveAnnotation, own+"/1"))
	tenant.awaitRollout(complete(2))
	victim.must(
		equal("the other's run", victim.awaitRollout(waiting("AwaitingApproval")).Status.Run.Name, theirs),
		victim.history().Reached(shop, "2", 1),
	)
}

func foreignReferences(victim *app) {
	tenant := victim.newApp(victim.t).asTenant()
	theirs := victim.gate(step("1", 0))
	theirs.Namespace = victim.name
	victim.create(theirs)
	victim.create(
		&flagger.AlertProvider{
			ObjectMeta: victim.meta(victim.name),
			Spec:       flagger.AlertProviderSpec{Type: "slack", Address: "https://chat.invalid"},
		},
	)
	victim.mustApply(
		fmt.Sprintf(
			"{apiVersion: flagger.app/v1beta1, kind: MetricTemplate, metadata: {name: %s}, "+
				"spec: {provider: {type: prometheus}, query: up}}",
			victim.name,
		),
	)
	foreign := refit.Reference{Namespace: victim.name, Name: victim.name}

	tenant.startWorkload(2, func(rollout *refit.InPlaceRollout) {
		rollout.Spec.GateRef = new(refit.GateReference(foreign))
	})
	tenant.setAppImage("2")
	tenant.awaitRollout(stalled("GateNotShared"))

	own := tenant.gate(step("1", 0))
	own.Namespace, own.Spec.Alerts = tenant.name, []refit.Alert{{Name: "theirs", ProviderRef: foreign}}
	tenant.create(own)
	tenant.must(
		tryEdit(tenant, tenant.key(web), func(rollout *refit.InPlaceRollout) {
			rollout.Spec.GateRef = &refit.GateReference{Name: own.Name}
		}),
	)
	tenant.awaitRollout(stalled("AlertProviderNotShared"))

	tenant.must(tryEdit(tenant, tenant.key(own.Name), func(gate *refit.Gate) {
		gate.Spec.Alerts = nil
		gate.Spec.Checks = []refit.Check{
			{Name: "theirs", TemplateRef: &foreign, ThresholdRange: &refit.ThresholdRange{Max: new(1.0)}},
		}
	}))
	tenant.awaitRollout(stalled("MetricTemplateNotShared"))

	canary := released{app: tenant}.blueGreen()
	canary.Spec.TargetRef.Namespace = victim.name
	tenant.must(
		refused(tenant.Create(tenant.t.Context(), canary), "spec.targetRef.namespace"),
		tenant.history().Reached(shop, "2", 0),
	)

	// A label names a rollout only in the workload's own namespace.
	victim.create(
		victim.rollout(func(rollout *refit.InPlaceRollout) { rollout.Name, rollout.Spec.TargetRef.Name = "theirs", "other" }),
	)
	labelled := tenant.deployment(0)
	labelled.Name, labelled.Labels[refit.ManagedLabel] = "other", "theirs"
	tenant.create(labelled)
	tenant.must(
		tryEdit(tenant, tenant.key("other"), func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.Containers[0].Image = image(shop, "2")
		}),
	)
	var rollout refit.InPlaceRollout
	victim.must(
		victim.Get(victim.t.Context(), victim.key("theirs"), &rollout),
		equal("the change that it expects", rollout.Status.Incoming, nil),
	)
}

func ownSubjectsOnly(a *app) {
	_, err := nats.Connect(a.stack.NATS().URL())
	a.must(equal("a client with no credentials being refused", errors.Is(err, nats.ErrAuthorization), true))

	owners := map[string]bus.Service{
		"refit.progress.sidecarset.none":           bus.SidecarUpgrader,
		"refit.progress.inplacerollout.none":       bus.InPlaceUpdater,
		"refit.progress.canary.none":               bus.CanaryAnalyzer,
		"refit.verdict.sidecarset.none":            bus.CanaryAnalyzer,
		"refit.verdict.inplacerollout.none":        bus.CanaryAnalyzer,
		"$JS.API.STREAM.DELETE." + bus.EventStream: "",
		"$JS.API.STREAM.UPDATE." + bus.EventStream: "",
		"$JS.API.STREAM.PURGE." + bus.EventStream:  "",
	}
	for _, service := range bus.Services() {
		owners["refit.event."+string(service)+".none.sidecarset.none"] = service
	}
	for _, account := range bus.Accounts() {
		for subject, owner := range owners {
			conn, err := a.stack.NATS().Connect(account.User, nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
			a.must(err, conn.Publish(subject, nil), conn.Flush())
			if allowed := !errors.Is(conn.LastError(), nats.ErrPermissionViolation); allowed != (account.User == string(owner)) {
				a.t.Errorf("%s publishing %s: %v", account.User, subject, conn.LastError())
			}
			conn.Close()
		}
	}
}

func corruptHash(a *app) {
	a.startFleet(3)
	pods := a.history().Now
	victim, spared := pods[0].Name, pods[1].Name
	// One hash is enough to tell what a pod needs, and to repair the other. So the victim loses both in one write.
	a.mustKubectl("annotate", "--overwrite", "pod", victim, sidecarset.HashAnnotation+"={not json",
		sidecarset.HashWithoutImageAnnotation+"={not json")
	a.mustKubectl("annotate", "--overwrite", "pod", spared, sidecarset.HashAnnotation+"={not json")
	eventually(a.t, func(ctx context.Context) error {
		var pod corev1.Pod
		return errors.Join(a.Get(ctx, a.key(spared), &pod), says(pod.Annotations[sidecarset.HashAnnotation], a.name))
	})
	a.setSidecarImage("2")
	a.until(func(h observe.History) error { return running(h, proxy, map[string]int{"1": 1, "2": 2}) })
	eventually(a.t, func(context.Context) error {
		return says(fmt.Sprint(a.awaitSet(stalled("NeedsRecreation")).Status.BlockedPods), victim)
	})
}

func corruptWorkloadRecord(a *app) {
	a.startWorkload(3)
	victim := a.history().Now[0].Name
	a.mustKubectl("annotate", "pod", victim, refit.UpdateStateAnnotation+"={not json")
	a.setAppImage("2")
	a.until(func(h observe.History) error { return running(h, shop, map[string]int{"1": 1, "2": 2}) })
	eventually(a.t, func(context.Context) error {
		return says(fmt.Sprint(a.awaitRollout(waiting("")).Status.BlockedPods), victim, "is not valid; remove it")
	})
	a.mustKubectl("annotate", "pod", victim, refit.UpdateStateAnnotation+"-", "apps.kruise.io/inplace-update-state=[")
	a.awaitRollout(complete(3))
	eventually(a.t, func(context.Context) error {
		return says(a.mustKubectl("get", "events", "--namespace", a.name, "--field-selector=reason=AnnotationIgnored"),
			victim, "inplace-update-state")
	})
	a.must(a.history().AllRun(shop, "2"), a.history().SamePods())
}

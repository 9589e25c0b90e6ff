package controller

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	promclient "github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	"go.opentelemetry.io/otel/trace/noop"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"refit.dev/deploy/test/stack/simnode"
	"refit.dev/deploy/test/stack/testcluster"
	"refit.dev/services/canary-analyzer/internal/canary/analysis"
	"refit.dev/services/canary-analyzer/internal/canary/stages"
	"refit.dev/services/canary-analyzer/internal/gate"
	providers "refit.dev/services/canary-analyzer/internal/metrics"
	"refit.dev/services/canary-analyzer/internal/metrics/prometheus"
	"refit.dev/services/canary-analyzer/internal/metrics/threshold"
	"refit.dev/services/canary-analyzer/internal/notify"
	"refit.dev/services/canary-analyzer/internal/outbound"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/conditions"
	"refit.dev/shared/fieldmanagers"
	"refit.dev/shared/router"
	"refit.dev/shared/router/traefik"
	"refit.dev/shared/service"
)

// judgeByImage is a Gate that fails a run whose candidates have the image web:bad, and passes any other.
type judgeByImage struct{ results sync.Map }

func (j *judgeByImage) Submit(_ context.Context, run gate.CanaryRun) error {
	result := gate.Result{State: gate.Judging}
	switch {
	case run.Outcome != "":
		result.State = gate.Superseded
	case run.Names.Service != "web":
		result = gate.Result{State: gate.Failed, Reason: "NoNames", Message: "The run lacks the Canary's names."}
	case len(run.Candidates) > 0 && run.Candidates[0].Spec.Containers[0].Image == "web:bad":
		result = gate.Result{State: gate.Failed, Reason: "BadImage", Message: "It is bad."}
	case len(run.Candidates) > 0 && run.StepsDone:
		result.State = gate.Passed
	}
	j.results.Store(run.Name, result)
	return nil
}

func (j *judgeByImage) Result(_ context.Context, _, run string) (gate.Result, error) {
	stored, _ := j.results.Load(run)
	result, _ := stored.(gate.Result)
	return result, nil
}

// startController runs the controller alone, against a real API server, NATS and simulated nodes.
func startController(t *testing.T) testcluster.Cluster {
	api := testcluster.Start(t, "flagger.app_canaries.yaml", "flagger.app_metrictemplates.yaml", "refit.dev_gateruns.yaml")
	nodes, err := simnode.Start(t.Context(), api.Config, simnode.Options{Nodes: 1})
	testcluster.Must(t, err)
	t.Cleanup(nodes.Stop)

	ctrllog.SetLogger(logr.Discard())
	mgr, err := manager.New(api.Config, manager.Options{
		Scheme:  api.Scheme(),
		Cache:   Cache(service.Options{}),
		Metrics: metricsserver.Options{BindAddress: "0"},
	})
	testcluster.Must(t, err)
	rt := &service.Runtime{
		Options: service.Options{Namespace: metav1.NamespaceDefault},
		Name:    bus.CanaryAnalyzer,
		Manager: mgr,
		Bus:     testcluster.StartNATS(t).Connect(t, bus.CanaryAnalyzer),
		Tracer:  noop.Tracer{},
		Metrics: promclient.NewRegistry(),
		Clock:   clock.RealClock{},
	}
	var options Options
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	options.AddFlags(flags)
	testcluster.Must(t, flags.Parse([]string{"--mesh-provider=kubernetes", "--min-interval=1s", "--drain-delay=0"}))
	querier := threshold.Querier{Tracer: rt.Tracer}
	testcluster.Must(t, Setup(t.Context(), rt, &options, querier, notify.Sender{}, &judgeByImage{}))

	stopped := make(chan error)
	go func() { stopped <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { testcluster.Must(t, <-stopped) })
	return api
}

const deploymentManifest = `
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:1"}]}
`

const canaryManifest = `
metadata: {name: web, annotations: {refit.dev/gate: careful}}
spec:
  targetRef: {kind: Deployment, name: web}
  revertOnDeletion: true
  service: {port: 80}
  analysis: {interval: 1s, iterations: 1}
`

// app is a Deployment with a Canary, in a namespace of its own.
type app struct {
	*testing.T
	api       testcluster.Cluster
	namespace string
}

func (a app) get(name string, object client.Object) {
	a.Helper()
	testcluster.Must(a.T, a.api.Get(a.Context(), client.ObjectKey{Namespace: a.namespace, Name: name}, object))
}

// await waits for a Canary's Ready condition to have a reason, with its run at rest.
func (a app) await(name, reason string) *flagger.Canary {
	a.Helper()
	var canary *flagger.Canary
	testcluster.Eventually(a.T, "Canary "+name+" to be "+reason, func() bool {
		canary = &flagger.Canary{}
		a.get(name, canary)
		ready := conditions.FindOnCanary(canary.Status.Conditions, refit.ConditionReady)
		atRest := canary.Status.Run == nil || canary.Status.Run.Stage == flagger.StageEnded
		return ready != nil && ready.Reason == reason && atRest
	})
	return canary
}

func (a app) release(image string) {
	a.Helper()
	testcluster.Must(a.T, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var deployment appsv1.Deployment
		a.get("web", &deployment)
		deployment.Spec.Template.Spec.Containers[0].Image = image
		return a.api.Update(a.Context(), &deployment)
	}))
}

func (a app) expectDeployment(name, image string, replicas int32) {
	a.Helper()
	var deployment appsv1.Deployment
	a.get(name, &deployment)
	if got := deployment.Spec.Template.Spec.Containers[0].Image; got != image || *deployment.Spec.Replicas != replicas {
		a.Errorf("%s has %d of %s, want %d of %s", name, *deployment.Spec.Replicas, got, replicas, image)
	}
}

func (a app) expectApexSelects(label string) {
	a.Helper()
	var apex corev1.Service
	a.get("web", &apex)
	if got := apex.Spec.Selector["app"]; got != label {
		a.Errorf("the apex Service selects %s, want %s", got, label)
	}
}

func TestController(t *testing.T) {
	api := startController(t)
	for name, test := range map[string]func(app){
		"a revision that the Gate passes reaches the primary": passedRevisionIsPromoted,
		"a revision that the Gate fails does not":             failedRevisionIsRejected,
		"with no Gate, a pod that keeps exiting fails a run":  crashingPodRejectsRunWithNoGate,
		"Traefik's metrics are refused beside a namesake":     namesakeInTraefikIsRefused,
		"a second Canary for the target waits":                secondCanaryWaits,
		"a deleted Canary hands the traffic back":             deletionHandsBack,
		"a route that its user has just deleted is not made":  usersRouteIsNotMade,
		"a reconcile of an old Canary writes nothing":         staleReconcileWritesNothing,
		"a field manager that was left behind is removed":     formerLeadersManagerIsRemoved,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := app{T: t, api: api, namespace: api.NewNamespace(t)}
			api.CreateFromYAML(t, a.namespace, deploymentManifest, &appsv1.Deployment{})
			api.CreateFromYAML(t, a.namespace, canaryManifest, &flagger.Canary{})
			a.await("web", "Initialized")
			a.expectDeployment("web", "web:1", 0)
			a.expectApexSelects("web-primary")
			test(a)
		})
	}
}

func passedRevisionIsPromoted(a app) {
	a.release("web:2")
	a.await("web", "Succeeded")
	a.expectDeployment("web-primary", "web:2", 2)
	a.expectDeployment("web", "web:2", 0)

	// No injector runs here, so the controller has to remove itself as a field manager.
	a.awaitNotManagedByRefit()
}

// The write stands for one by a leader that died at once, while no injector answered. The Canary is at rest, and has no
// write of its own to make.
func formerLeadersManagerIsRemoved(a app) {
	a.awaitNotManagedByRefit()
	target := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: "web"}}
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"revisionHistoryLimit": 3}}`))
	testcluster.Must(a.T, a.api.Patch(a.Context(), target, patch, client.FieldOwner(fieldmanagers.Analyzer)))
	a.awaitNotManagedByRefit()
}

func (a app) awaitNotManagedByRefit() {
	a.Helper()
	testcluster.Eventually(a.T, "Refit to manage no field of the target", func() bool {
		var target appsv1.Deployment
		a.get("web", &target)
		return !slices.ContainsFunc(target.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == fieldmanagers.Analyzer
		})
	})
}

func failedRevisionIsRejected(a app) {
	a.release("web:bad")
	canary := a.await("web", "BadImage")
	if canary.Status.Phase != flagger.Failed || conditions.StateOfCanary(canary.Status.Conditions) != conditions.Stalled {
		a.Errorf("got %+v", canary.Status)
	}
	a.expectDeployment("web-primary", "web:1", 2)
	a.expectDeployment("web", "web:bad", 0)
}

func secondCanaryWaits(a app) {
	second := strings.Replace(canaryManifest, "metadata: {name: web", "metadata: {name: another", 1)
	a.api.CreateFromYAML(a.T, a.namespace, second, &flagger.Canary{})
	a.await("another", reasonTargetTaken)
	a.await("web", "Initialized")
}

func deletionHandsBack(a app) {
	canary := a.await("web", "Initialized")
	testcluster.Must(a.T, a.api.Delete(a.Context(), canary))
	testcluster.Eventually(a.T, "the Canary to go", func() bool {
		return apierrors.IsNotFound(a.api.Get(a.Context(), client.ObjectKeyFromObject(canary), canary))
	})
	a.expectDeployment("web", "web:1", 2)
	a.expectApexSelects("web")
}

func staleReconcileWritesNothing(a app) {
	stale := a.await("web", "Initialized")
	label := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"edited":"yes"}}}`))
	testcluster.Must(a.T, a.api.Patch(a.Context(), stale.DeepCopy(), label))

	writer := &freshWriter{Client: a.api, live: a.api, canary: stale}
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: "written"}}
	if err := writer.Create(a.Context(), object); !apierrors.IsConflict(err) {
		a.Errorf("got %v, want a conflict", err)
	}
}

func crashingPodRejectsRunWithNoGate(a app) {
	noGate := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":null}}`))
	testcluster.Must(a.T, a.api.Patch(a.Context(), a.await("web", "Initialized"), noGate))
	// No node runs this pod, so it keeps the status that it is given. Its sidecar's exit is later than any run's start.
	pod := &corev1.Pod{}
	a.api.CreateFromYAML(a.T, a.namespace, `
metadata: {name: crashing, labels: {app: web}}
spec:
  schedulingGates: [{name: never}]
  initContainers: [{name: proxy, image: proxy, restartPolicy: Always}]
  containers: [{name: web, image: web}]`, pod)
	exited := client.RawPatch(types.MergePatchType, []byte(`{"status":{"initContainerStatuses":[
		{"name":"proxy","restartCount":1,"state":{"terminated":{"exitCode":1,"finishedAt":"2999-01-01T00:00:00Z"}}}]}}`))
	testcluster.Must(a.T, a.api.Status().Patch(a.Context(), pod, exited))

	a.release("web:2")
	a.await("web", "PodsCrashing")
	a.expectDeployment("web-primary", "web:1", 2)
}

func namesakeInTraefikIsRefused(a app) {
	canary := a.await("web", "Initialized")
	canary.Spec.Service.Name = "eu-web"
	canary.Spec.Analysis.Metrics = []flagger.Metric{{Name: flagger.SuccessRate}}
	neighbour := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.namespace + "-eu"}}
	testcluster.Must(a.T, a.api.Create(a.Context(), neighbour))
	const namesake = `{metadata: {name: web-canary}, spec: {ports: [{port: 80}]}}`
	a.api.CreateFromYAML(a.T, neighbour.Name, namesake, &corev1.Service{})

	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	runner := analysis.Runner{
		Querier: threshold.Querier{
			Prometheus: &prometheus.Default{},
			Network:    providers.NewNetwork(outbound.Policy{}, clock.RealClock{}),
			Tracer:     noop.Tracer{},
		},
		MetricsServer: server.URL,
		Cache:         a.api,
		Clock:         clock.RealClock{},
	}
	subject := analysis.Subject{Canary: canary, Router: traefik.New(router.Access{})}
	if answer := runner.Run(a.Context(), subject, stages.Call{TestMetrics: true}); answer.Unmeasurable == "" {
		a.Errorf("got %+v", answer)
	}
}

func usersRouteIsNotMade(a app) {
	snapshot := &stages.Snapshot{Canary: a.await("web", "Initialized"), RouteOwnership: stages.Users}
	writer := routeWriter{Writer: a.api, snapshot: snapshot}
	route := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: "web"}}
	if err := writer.Create(a.Context(), route); !apierrors.IsConflict(err) {
		a.Errorf("got %v, want a conflict", err)
	}
	snapshot.RouteOwnership = stages.Missing
	testcluster.Must(a.T, writer.Create(a.Context(), route))
}

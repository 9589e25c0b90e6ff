package integration

import (
	"context"
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// The names of the app's Deployment and of the two containers.
const (
	web   = "web"
	shop  = "shop"
	proxy = "proxy"
)

// forever is a soak time that no test outlasts. It keeps a rollout in one step while a test inspects it.
const forever = time.Hour

// app is one scenario's namespace. Its SidecarSet and its Gate have the namespace's name.
type app struct {
	*rig
	t    *testing.T
	name string
	pods *observe.Pods
}

func (r *rig) newApp(t *testing.T) *app {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	must(t, r.Create(t.Context(), namespace))
	return r.appIn(t, namespace.Name)
}

func (r *rig) appIn(t *testing.T, namespace string) *app {
	t.Helper()
	a := &app{rig: r, t: t, name: namespace}
	var err error
	a.pods, err = observe.WatchPods(t.Context(), r.User, a.name, nil)
	must(t, err)
	eventually(t, func(ctx context.Context) error { return r.Get(ctx, a.key("default"), &corev1.ServiceAccount{}) })
	return a
}

func image(name, tag string) string { return "refit.local/examples/" + name + ":" + tag }

func (a *app) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: a.name, Name: name}
}

func (a *app) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: a.name, Name: name, Labels: map[string]string{"app": web}}
}

func (a *app) must(errs ...error) {
	a.t.Helper()
	must(a.t, errs...)
}

func (a *app) create(object client.Object) {
	a.t.Helper()
	a.must(a.Create(a.t.Context(), object))
}

func (a *app) kubectl(args ...string) (string, error) {
	return a.Kubectl(a.t.Context(), append([]string{"-n", a.name}, args...)...)
}

func (a *app) mustKubectl(args ...string) string {
	a.t.Helper()
	output, err := a.kubectl(args...)
	a.must(err)
	return output
}

func tryEdit[T any, P interface {
	*T
	client.Object
}](a *app, key client.ObjectKey, edit func(P)) error {
	return retry.RetryOnConflict(wait.Backoff{Steps: 100, Duration: 10 * time.Millisecond}, func() error {
		object := P(new(T))
		if err := a.Get(a.t.Context(), key, object); err != nil {
			return err
		}
		edit(object)
		return a.Update(a.t.Context(), object)
	})
}

// begin starts a new history of the pods, and history returns it.
func (a *app) begin() {
	a.t.Helper()
	a.must(a.pods.Reset(a.t.Context()))
}

func (a *app) history() observe.History {
	a.t.Helper()
	history, err := a.pods.History(a.t.Context())
	a.must(err)
	return history
}

// until waits for the pods' history to pass a check.
func (a *app) until(check func(observe.History) error) {
	a.t.Helper()
	eventually(a.t, func(context.Context) error { return check(a.history()) })
}

func (a *app) pod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: a.meta(name),
		Spec:       corev1.PodSpec{Containers: []corev1.Container{container(shop)}},
	}
}

func container(name string) corev1.Container {
	return corev1.Container{Name: name, Image: image(name, "1"), ReadinessProbe: &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8080)}},
	}}
}

func (a *app) deployment(replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": web}
	return &appsv1.Deployment{ObjectMeta: a.meta(web), Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: a.pod("").Spec},
	}}
}

func (a *app) getDeployment() *appsv1.Deployment {
	a.t.Helper()
	var deployment appsv1.Deployment
	a.must(a.Get(a.t.Context(), a.key(web), &deployment))
	return &deployment
}

func (a *app) editDeployment(edit func(*appsv1.Deployment)) {
	a.t.Helper()
	a.must(tryEdit(a, a.key(web), edit))
}

func (a *app) setAppImage(tag string) {
	a.t.Helper()
	a.editDeployment(func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = image(shop, tag) })
}

func step(pods string, hold time.Duration) refit.GateStep {
	return refit.GateStep{Pods: intstr.Parse(pods), Hold: &metav1.Duration{Duration: hold}}
}

func (a *app) gate(steps ...refit.GateStep) *refit.Gate {
	return &refit.Gate{
		ObjectMeta: metav1.ObjectMeta{Namespace: embedded.Namespace, Name: a.name},
		Spec:       refit.GateSpec{Steps: steps},
	}
}

func (a *app) budget(maxUnavailable int32) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: a.meta(web), Spec: policyv1.PodDisruptionBudgetSpec{
		MaxUnavailable: new(intstr.FromInt32(maxUnavailable)),
		Selector:       &metav1.LabelSelector{MatchLabels: map[string]string{"app": web}},
	}}
}

func complete(pods int32) user.Want { return user.Want{Phase: refit.PhaseComplete, Ready: pods} }

func rolledBack(pods int32) user.Want { return user.Want{Phase: refit.PhaseRolledBack, Ready: pods} }

func waiting(reason string) user.Want {
	return user.Want{Phase: refit.PhaseProgressing, Reason: reason}
}

func stalled(reason string) user.Want { return user.Want{Phase: refit.PhaseStalled, Reason: reason} }

func (a *app) sidecarSet(edits ...func(*kruise.SidecarSet)) *kruise.SidecarSet {
	set := &kruise.SidecarSet{ObjectMeta: metav1.ObjectMeta{Name: a.name}, Spec: kruise.SidecarSetSpec{
		Selector:          &metav1.LabelSelector{MatchLabels: map[string]string{"app": web}},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: a.name}},
		Containers:        []kruise.SidecarContainer{{Container: container(proxy)}},
	}}
	for _, edit := range edits {
		edit(set)
	}
	return set
}

func (a *app) gatedSet(set *kruise.SidecarSet) {
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, refit.GateAnnotation, a.name)
}

func setBudget(value string) func(*kruise.SidecarSet) {
	return func(set *kruise.SidecarSet) { set.Spec.UpdateStrategy.MaxUnavailable = new(intstr.Parse(value)) }
}

// installSet creates the app's SidecarSet, and returns once the injector injects it into new pods.
func (a *app) installSet(edits ...func(*kruise.SidecarSet)) {
	a.t.Helper()
	a.create(a.sidecarSet(edits...))
	a.awaitSet(complete(0))
	a.awaitInjection()
}

func (a *app) awaitInjection() {
	a.t.Helper()
	eventually(a.t, func(ctx context.Context) error {
		pod := a.pod("probe")
		return errors.Join(
			a.Create(ctx, pod, client.DryRunAll),
			says(pod.Annotations["kruise.io/sidecarset-injected-list"], a.name),
		)
	})
}

// awaitInjectorsSets waits until the injector's cache has every write to a SidecarSet so far, even one that no dry
// run would show. It relies on the cache receiving writes in order.
func (a *app) awaitInjectorsSets() {
	a.t.Helper()
	later := a.newApp(a.t)
	later.create(later.sidecarSet())
	later.awaitInjection()
}

// startFleet runs pods that have the sidecar.
func (a *app) startFleet(replicas int32, edits ...func(*kruise.SidecarSet)) {
	a.t.Helper()
	a.installSet(edits...)
	a.create(a.deployment(replicas))
	a.awaitSet(complete(replicas))
	a.begin()
}

func (a *app) editSet(edit func(*kruise.SidecarSet)) {
	a.t.Helper()
	a.must(tryEdit(a, client.ObjectKey{Name: a.name}, edit))
}

func (a *app) setSidecarImage(tag string) {
	a.t.Helper()
	a.editSet(func(set *kruise.SidecarSet) { set.Spec.Containers[0].Image = image(proxy, tag) })
}

func (a *app) awaitSet(want user.Want) *kruise.SidecarSet {
	a.t.Helper()
	set, err := a.AwaitSidecarSet(a.t.Context(), a.name, want)
	a.must(err)
	return set
}

// awaitSetSaying waits for the message too, because it changes while the phase and the reason stay.
func (a *app) awaitSetSaying(want user.Want, parts ...string) {
	a.t.Helper()
	eventually(a.t, func(context.Context) error {
		return says(user.Message(a.awaitSet(want).Status.RolloutStatus), parts...)
	})
}

func (a *app) rollout(edits ...func(*refit.InPlaceRollout)) *refit.InPlaceRollout {
	rollout := &refit.InPlaceRollout{ObjectMeta: a.meta(web), Spec: refit.InPlaceRolloutSpec{
		TargetRef:             refit.TargetReference{Kind: "Deployment", Name: web},
		InPlaceUpdateStrategy: &refit.InPlaceUpdateStrategy{GracePeriodSeconds: new(int32(0))},
		InPlaceAnnotations:    []string{modeKey},
	}}
	for _, edit := range edits {
		edit(rollout)
	}
	return rollout
}

func (a *app) gatedRollout(rollout *refit.InPlaceRollout) {
	rollout.Spec.GateRef = &refit.GateReference{Namespace: embedded.Namespace, Name: a.name}
}

// installRollout returns once the injector gives the workload's new pods the readiness gate.
func (a *app) installRollout(edits ...func(*refit.InPlaceRollout)) {
	a.t.Helper()
	a.create(a.rollout(edits...))
	a.must(a.AwaitReadinessGate(a.t.Context(), a.name, a.rollout(edits...).Spec.TargetRef))
}

// startWorkload runs a Deployment that an InPlaceRollout manages.
func (a *app) startWorkload(replicas int32, edits ...func(*refit.InPlaceRollout)) {
	a.t.Helper()
	a.installRollout(edits...)
	a.create(a.deployment(replicas))
	a.awaitWorkload(replicas)
}

// awaitWorkload also waits for the Deployment's own status, which admission reads.
func (a *app) awaitWorkload(replicas int32) {
	a.t.Helper()
	a.awaitRollout(complete(replicas))
	a.mustKubectl("rollout", "status", "deployment/"+web, "--timeout=1m")
	a.begin()
}

func (a *app) awaitRollout(want user.Want) *refit.InPlaceRollout {
	a.t.Helper()
	rollout, err := a.AwaitRollout(a.t.Context(), a.key(web), want)
	a.must(err)
	return rollout
}

func (a *app) awaitRun(namespace, name string, phase refit.RunPhase) *refit.GateRun {
	a.t.Helper()
	var run refit.GateRun
	eventually(a.t, func(ctx context.Context) error {
		return errors.Join(
			a.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &run),
			equal("the GateRun's phase", run.Status.Phase, phase),
		)
	})
	return &run
}

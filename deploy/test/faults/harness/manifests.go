package harness

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/faults/rules"
	"refit.dev/deploy/test/stack/embedded"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// The workload and its containers have the same names in every scenario. Objects outside the scenario's namespace,
// which are the SidecarSet and the Gate, take the namespace's name.
const (
	name    = "web"
	app     = "shop"
	sidecar = "proxy"
)

// packedNodes is how many nodes run a Deployment's or StatefulSet's pods. It is small, so that a drain has several
// pods to evict.
const packedNodes = 3

// secondStepPods is how many pods the Gate's second step has, in a workload with more than that.
const secondStepPods = 3

func image(container, tag string) string { return "refit.local/examples/" + container + ":" + tag }

func (s *Scenario) named() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: name}
}

func selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func container(name, tag string) corev1.Container {
	return corev1.Container{Name: name, Image: image(name, tag), ReadinessProbe: &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8080)}},
	}}
}

func template(nodes int32) corev1.PodTemplateSpec {
	hosts := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn}
	for i := range nodes {
		hosts.Values = append(hosts.Values, fmt.Sprint("simulated-", i+1))
	}
	required := &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{hosts}}},
	}
	return corev1.PodTemplateSpec{
		// The annotation represents another tool's, which Refit must leave on the pod.
		ObjectMeta: metav1.ObjectMeta{
			Labels:      selector().MatchLabels,
			Annotations: map[string]string{"example.com/team": "shop"},
		},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{container(app, stableTag)},
			Affinity: &corev1.Affinity{
				NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required},
			},
		},
	}
}

// appTemplate is the workload's template as the user has it now.
func (s *Scenario) appTemplate(nodes int32) corev1.PodTemplateSpec {
	pod := template(nodes)
	if s.Hooked {
		pod.Labels[rules.HookLabel] = "true"
	}
	main, cpu := &pod.Spec.Containers[0], "100m"
	if s.edited && (s.App || s.Canary) {
		main.Image, cpu = image(app, s.Tag), "200m"
		if s.NewPods {
			main.Env = []corev1.EnvVar{{Name: "MODE", Value: "new"}}
		}
	}
	if s.Resized {
		main.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
	}
	return pod
}

func (s *Scenario) workload() client.Object {
	// Nil leaves Kubernetes' defaults.
	var maxUnavailable, maxSurge *intstr.IntOrString
	if s.NewPods {
		maxUnavailable, maxSurge = new(intstr.FromInt32(s.MaxUnavailable)), new(intstr.FromInt32(s.MaxSurge))
	}
	switch s.Workload {
	case DaemonSet:
		return &appsv1.DaemonSet{ObjectMeta: s.named(), Spec: appsv1.DaemonSetSpec{
			Selector: selector(),
			Template: s.appTemplate(s.Pods),
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
				RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: maxUnavailable, MaxSurge: maxSurge},
			},
		}}
	case StatefulSet:
		return &appsv1.StatefulSet{ObjectMeta: s.named(), Spec: appsv1.StatefulSetSpec{
			Replicas:            new(s.Pods),
			Selector:            selector(),
			Template:            s.appTemplate(packedNodes),
			PodManagementPolicy: appsv1.ParallelPodManagement,
		}}
	default:
		return &appsv1.Deployment{ObjectMeta: s.named(), Spec: appsv1.DeploymentSpec{
			Replicas: new(s.Pods),
			Selector: selector(),
			Template: s.appTemplate(packedNodes),
			Strategy: appsv1.DeploymentStrategy{
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: maxUnavailable, MaxSurge: maxSurge},
			},
		}}
	}
}

func (s *Scenario) sidecarSet(tag string) *kruise.SidecarSet {
	set := &kruise.SidecarSet{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}, Spec: kruise.SidecarSetSpec{
		Namespace:      s.Namespace,
		Selector:       selector(),
		Containers:     []kruise.SidecarContainer{{Container: container(sidecar, tag)}},
		UpdateStrategy: kruise.UpdateStrategy{MaxUnavailable: new(intstr.FromInt32(max(s.MaxUnavailable, 1)))},
	}}
	if s.Hot {
		set.Spec.Containers[0].UpgradeStrategy = kruise.UpgradeStrategy{
			UpgradeType:          kruise.HotUpgrade,
			HotUpgradeEmptyImage: image(sidecar, "empty"),
		}
	}
	if s.Gated {
		set.Annotations = map[string]string{refit.GateAnnotation: s.Namespace}
	}
	return set
}

func (s *Scenario) inPlaceRollout() *refit.InPlaceRollout {
	rollout := &refit.InPlaceRollout{ObjectMeta: s.named(), Spec: refit.InPlaceRolloutSpec{
		TargetRef:             refit.TargetReference{Kind: s.Workload, Name: name},
		InPlaceUpdateStrategy: &refit.InPlaceUpdateStrategy{GracePeriodSeconds: new(int32(1))},
	}}
	if !s.NewPods {
		rollout.Spec.MaxUnavailable = new(intstr.FromInt32(s.MaxUnavailable))
	}
	if s.Hooked {
		hook := &refit.LifecycleHook{LabelsHandler: map[string]string{rules.HookLabel: "true"}}
		rollout.Spec.Lifecycle = &refit.Lifecycle{InPlaceUpdate: hook}
	}
	if s.Gated {
		rollout.Spec.GateRef = &refit.GateReference{Namespace: embedded.Namespace, Name: s.Namespace}
	}
	return rollout
}

func (s *Scenario) canary() *flagger.Canary {
	canary := &flagger.Canary{ObjectMeta: s.named(), Spec: flagger.CanarySpec{
		Provider:  "gatewayapi:v1",
		TargetRef: flagger.ObjectReference{APIVersion: "apps/v1", Kind: s.Workload, Name: name},
		Service:   flagger.Service{Port: 80, GatewayRefs: []flagger.ParentReference{{Name: "gateway"}}},
		Analysis:  flagger.Analysis{Interval: "1s", Threshold: 1, StepWeights: []int32{20, 50}},
	}}
	if s.Applied != "" {
		canary.Spec.Service.TargetPort = new(intstr.FromInt32(appPort))
	}
	if s.Autoscaled {
		canary.Spec.AutoscalerRef = &flagger.AutoscalerReference{
			APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Name: name,
		}
	}
	if s.Gated {
		canary.Annotations = map[string]string{refit.GateAnnotation: embedded.Namespace + "/" + s.Namespace}
	}
	if s.Tag == FailingTag && !s.Measured {
		canary.Spec.Analysis.Webhooks = []flagger.Webhook{
			{Name: "test", Type: flagger.Rollout, URL: s.cluster.failingWebhook.URL},
		}
	}
	return canary
}

func (s *Scenario) gate() *refit.Gate {
	second := &metav1.Duration{Duration: time.Second}
	gate := &refit.Gate{ObjectMeta: metav1.ObjectMeta{Namespace: embedded.Namespace, Name: s.Namespace}}
	// No step covers every pod, so that some are updated only after the promotion.
	for _, pods := range []int32{1, secondStepPods} {
		if pods < s.Pods {
			gate.Spec.Steps = append(gate.Spec.Steps, refit.GateStep{Pods: intstr.FromInt32(pods), Hold: second})
		}
	}
	if s.Measured {
		gate.Spec.Interval, gate.Spec.Warmup = second, second
		gate.Spec.Checks = []refit.Check{
			{Name: "errors", Compare: &refit.Comparison{Bad: `http_requests_total{code=~"5.."}`, Total: "http_requests_total"}},
		}
	}
	return gate
}

func (s *Scenario) disruptionBudget() *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: s.named(),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: selector()},
	}
	if s.Workload == DaemonSet && !s.RefitCountsBudget() {
		budget.Spec.MinAvailable = new(intstr.FromInt32(s.Pods - s.Budget))
	} else {
		budget.Spec.MaxUnavailable = new(intstr.FromInt32(s.Budget))
	}
	return budget
}

func (s *Scenario) probePod() *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: s.named(),
		Spec:       corev1.PodSpec{Containers: []corev1.Container{container(app, stableTag)}},
	}
	pod.Labels = selector().MatchLabels
	return pod
}

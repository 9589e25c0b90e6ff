package rules

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// workload is a Deployment, a StatefulSet or a DaemonSet.
type workload struct {
	client.Object
	// spec is all that the user wrote.
	spec     any
	template corev1.PodTemplateSpec
	// maxUnavailable and maxSurge are those of its rolling update, in pods.
	replicas, maxUnavailable, maxSurge int
}

func (w workload) held() bool { return w.GetAnnotations()[refit.HoldAnnotation] != "" }

func readDeployment(d *appsv1.Deployment) workload {
	w := workload{Object: d, spec: d.Spec, template: d.Spec.Template, replicas: int(*d.Spec.Replicas)}
	if rolling := d.Spec.Strategy.RollingUpdate; rolling != nil {
		// Only a Deployment rounds maxUnavailable down. The API server has validated the value.
		w.maxUnavailable, _ = intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, w.replicas, false)
		w.maxSurge = scaled(rolling.MaxSurge, w.replicas)
	}
	return w
}

func readStatefulSet(s *appsv1.StatefulSet) workload {
	return workload{Object: s, spec: s.Spec, template: s.Spec.Template, replicas: int(*s.Spec.Replicas), maxUnavailable: 1}
}

func readDaemonSet(d *appsv1.DaemonSet) workload {
	w := workload{Object: d, spec: d.Spec, template: d.Spec.Template, replicas: int(d.Status.DesiredNumberScheduled)}
	if rolling := d.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		w.maxUnavailable, w.maxSurge = scaled(rolling.MaxUnavailable, w.replicas), scaled(rolling.MaxSurge, w.replicas)
	}
	return w
}

package sidecarvalidation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/sidecarset"
)

// +kubebuilder:rbac:groups="",namespace=refit-system,resources=podtemplates,verbs=create

// dryRunTimeout leaves time to answer if someone else's webhook hangs on the template.
const dryRunTimeout = 5 * time.Second

// dryRun asks the API server what it would make of the set's containers and volumes. No copy of its
// rules could keep up with every version of it. A template, unlike a pod, needs no ServiceAccount and
// is not held to a Pod Security level.
func (v *Validator) dryRun(ctx context.Context, set *kruise.SidecarSet) Result {
	ctx, cancel := context.WithTimeout(ctx, dryRunTimeout)
	defer cancel()
	spec, origins := samplePod(&set.Spec)
	err := v.Client.Create(ctx, &corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:    v.Namespace,
			GenerateName: "sidecarset-",
		},
		Template: corev1.PodTemplateSpec{Spec: spec},
	}, client.DryRunAll)
	if err == nil {
		return Result{}
	}
	if errs := toFieldErrors(err, origins); len(errs) > 0 {
		return Result{Errors: errs}
	}
	// A quota or policy for Refit's namespace says nothing of the pods that the set is for.
	return Result{
		Warnings: []string{fmt.Sprintf("Kubernetes could not check the set's containers and volumes: %v", err)},
	}
}

// samplePod returns a pod made of the set, and for each of the pod's containers its index in the set.
func samplePod(set *kruise.SidecarSetSpec) (spec corev1.PodSpec, origins []int) {
	template := sidecarset.TemplateOf(set)
	spec = corev1.PodSpec{Volumes: template.Volumes, ImagePullSecrets: template.ImagePullSecrets}
	for _, sidecar := range template.InitContainers {
		spec.InitContainers = append(spec.InitContainers, sidecar.Container)
	}
	for i, sidecar := range template.Containers {
		// Both slots are there, since they cannot share a host port.
		for _, name := range sidecarset.ContainerNames(&sidecar) {
			container := sidecar.Container
			container.Name = name
			spec.Containers, origins = append(spec.Containers, container), append(origins, i)
		}
	}
	if len(spec.Containers) == 0 {
		app := corev1.Container{Name: "app", Image: "app"}
		for n := 0; slices.ContainsFunc(spec.InitContainers, func(c corev1.Container) bool { return c.Name == app.Name }); n++ {
			app.Name = fmt.Sprint("app-", n)
		}
		spec.Containers = []corev1.Container{app}
	}
	return spec, origins
}

func sameSamplePod(a, b *kruise.SidecarSet) bool {
	first, _ := samplePod(&a.Spec)
	second, _ := samplePod(&b.Spec)
	return equality.Semantic.DeepEqual(first, second)
}

// toFieldErrors turns the API server's complaints about the trial pod into errors in the set.
func toFieldErrors(err error, origins []int) field.ErrorList {
	var refusal *apierrors.StatusError
	if !apierrors.IsInvalid(err) || !errors.As(err, &refusal) || refusal.ErrStatus.Details == nil {
		return nil
	}
	var errs field.ErrorList
	for _, cause := range refusal.ErrStatus.Details.Causes {
		path, inPod := strings.CutPrefix(cause.Field, "template.")
		if !inPod {
			continue
		}
		for i, origin := range origins {
			if rest, found := strings.CutPrefix(path, fmt.Sprintf("spec.containers[%d]", i)); found {
				path = fmt.Sprintf("spec.containers[%d]%s", origin, rest)
				break
			}
		}
		traced := field.Invalid(field.NewPath(path), field.OmitValueType{}, "Kubernetes would refuse the pod: "+cause.Message)
		if !slices.ContainsFunc(errs, func(known *field.Error) bool { return known.Error() == traced.Error() }) {
			errs = append(errs, traced)
		}
	}
	return errs
}

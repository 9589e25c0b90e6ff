package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/faults/rules"
	"refit.dev/deploy/test/scenarios/user"
)

// ApplyMethod is how a user applies manifests. A user keeps to one, since the two conflict even without Refit.
type ApplyMethod string

// The methods.
const (
	ServerSide ApplyMethod = "server-side"
	ClientSide ApplyMethod = "client-side"
)

// EditKind is something that a user does to an app that has a Canary, other than to release it.
type EditKind string

// The kinds of edit.
const (
	ReapplyTarget      EditKind = "apply the target again"
	SetReplicas        EditKind = "set the replicas"
	ReapplyService     EditKind = "apply the Service again"
	AddPort            EditKind = "add a port"
	SetBounds          EditKind = "set the autoscaler's bounds"
	AnnotateAutoscaler EditKind = "annotate the autoscaler"
)

// appPort is where the app listens, and firstExtraPort is the first port that AddPort adds.
const appPort, firstExtraPort = 8080, 9000

// appValues is what varies in the manifests of an app that has a Canary.
type appValues struct {
	tag                   string
	replicas              int32
	minimum, maximum      int32
	extraPorts, annotated int32
}

// EditApp changes one of the app's manifests, and applies it. pods is the new size for SetReplicas and SetBounds. It
// must not be called from two goroutines at once.
func (s *Scenario) EditApp(ctx context.Context, kind EditKind, pods int32) error {
	switch kind {
	case ReapplyTarget:
		return s.apply(ctx, s.target())
	case SetReplicas:
		s.values.replicas = pods
		return s.apply(ctx, s.target())
	case ReapplyService:
		return s.apply(ctx, s.service())
	case AddPort:
		s.values.extraPorts++
		return s.apply(ctx, s.service())
	case SetBounds:
		s.values.minimum, s.values.maximum = pods, pods+1
		return s.apply(ctx, s.autoscaler())
	case AnnotateAutoscaler:
		s.values.annotated++
		return s.apply(ctx, s.autoscaler())
	default:
		return fmt.Errorf("there is no edit %q", kind)
	}
}

// applyApp installs the app as it is before it has a Canary.
func (s *Scenario) applyApp(ctx context.Context) error {
	s.values = appValues{tag: stableTag, replicas: s.Pods, minimum: s.Pods, maximum: s.Pods + 1}
	manifests := []client.Object{s.target(), s.service()}
	if s.Autoscaled {
		manifests = append(manifests, s.autoscaler())
	}
	for _, manifest := range manifests {
		if err := s.apply(ctx, manifest); err != nil {
			return err
		}
	}
	return nil
}

// apply tells the observer what was applied. It retries, because the admission webhooks or the API server may be down.
// It records a conflict between field managers and then overrides it, so that the rest of the run is judged too.
//
// A conflict is expected once a write of canary-analyzer has got past the injector. It is then not overridden, and has
// to end by itself.
func (s *Scenario) apply(ctx context.Context, manifest client.Object) error {
	applied := rules.Apply{Manifest: manifest}
	err := user.Await(ctx, func(ctx context.Context) error {
		version, err := s.applyOnce(ctx, manifest, applied.Conflict != "")
		if apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) && !s.cluster.skippedManagersWebhook() {
			applied.Conflict = err.Error()
		}
		manifest.SetResourceVersion(version)
		return err
	})
	if err != nil {
		return fmt.Errorf("applying the %T: %w", manifest, err)
	}
	// There is no observer yet while the app is installed.
	if s.Observer != nil {
		s.Observer.Applied(applied)
	}
	return nil
}

// skippedManagersWebhook reports whether the API server has stored a write of canary-analyzer with no answer from the
// webhook that removes its field manager. Its metrics would forget that when it restarts.
func (c *Cluster) skippedManagersWebhook() bool {
	log, _ := os.ReadFile(filepath.Join(c.LogDir(), "kube-apiserver.log"))
	return bytes.Contains(log, []byte("failing open managers.canaries.refit.dev"))
}

// applyOnce returns the resourceVersion of the result.
func (s *Scenario) applyOnce(ctx context.Context, manifest client.Object, force bool) (string, error) {
	text, err := json.Marshal(manifest)
	if err != nil {
		return "", err
	}
	if s.Applied == ClientSide {
		output, err := s.user.KubectlWith(ctx, string(text), "apply", "--filename=-", "--validate=false",
			"--openapi-patch=false", "--output=jsonpath={.metadata.resourceVersion}")
		if err != nil {
			return "", err
		}
		// Any warnings come before the last line.
		return output[strings.LastIndex(output, "\n")+1:], nil
	}
	options := []client.PatchOption{client.FieldOwner("user")}
	if force {
		options = append(options, client.ForceOwnership)
	}
	result := manifest.DeepCopyObject().(client.Object)
	if err := s.user.Patch(ctx, result, client.RawPatch(types.ApplyPatchType, text), options...); err != nil {
		return "", err
	}
	return result.GetResourceVersion(), nil
}

// HasReplicas reports whether the target's manifest sets its replicas. In a server-side apply they would conflict with
// an autoscaler's, even without Refit.
// https://kubernetes.io/docs/reference/using-api/server-side-apply/#transferring-ownership
func (c Change) HasReplicas() bool { return !c.Autoscaled || c.Applied != ServerSide }

func (s *Scenario) target() *appsv1.Deployment {
	target := &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: Deployment},
		ObjectMeta: s.named(),
		Spec:       appsv1.DeploymentSpec{Selector: selector(), Template: template(packedNodes)},
	}
	target.Spec.Template.Spec.Containers[0].Image = image(app, s.values.tag)
	if s.HasReplicas() {
		target.Spec.Replicas = new(s.values.replicas)
	}
	return target
}

func (s *Scenario) service() *corev1.Service {
	ports := []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromInt32(appPort)}}
	for i := range s.values.extraPorts {
		port := firstExtraPort + i
		ports = append(
			ports,
			corev1.ServicePort{Name: fmt.Sprint("extra-", i), Port: port, TargetPort: intstr.FromInt32(port)},
		)
	}
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: s.named(),
		Spec:       corev1.ServiceSpec{Selector: selector().MatchLabels, Ports: ports},
	}
}

// autoscaler gets no metrics on the embedded stack, so it only keeps the replicas within its bounds.
func (s *Scenario) autoscaler() *autoscalingv2.HorizontalPodAutoscaler {
	autoscaler := &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler"},
		ObjectMeta: s.named(),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: Deployment, Name: name},
			MinReplicas:    new(s.values.minimum),
			MaxReplicas:    s.values.maximum,
		},
	}
	autoscaler.Annotations = map[string]string{"example.com/edits": fmt.Sprint(s.values.annotated)}
	return autoscaler
}

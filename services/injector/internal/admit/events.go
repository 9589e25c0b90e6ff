package admit

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/service"
	"refit.dev/shared/telemetry"
)

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// injectionOutcome is what one SidecarSet did for a new pod. Either revision names what was injected, or skipped says
// why nothing was.
type injectionOutcome struct {
	set      *kruise.SidecarSet
	revision string
	skipped  string
}

// injectionEvents reports each injectionOutcome as a metric, a span and an event. It never waits for the network.
type injectionEvents struct {
	bus        *bus.Client
	announcer  service.Announcer
	tracer     trace.Tracer
	injections *prometheus.CounterVec
}

func newInjectionEvents(rt *service.Runtime) injectionEvents {
	injections := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "refit_injections_total",
		Help: "Pods that a SidecarSet selected at admission, by whether it was injected or skipped.",
	}, []string{"sidecarset", "outcome"})
	rt.Metrics.MustRegister(injections)
	return injectionEvents{bus: rt.Bus, announcer: rt.NewAnnouncer(), tracer: rt.Tracer, injections: injections}
}

func (n injectionEvents) record(ctx context.Context, pod *corev1.Pod, outcome injectionOutcome, started time.Time) {
	set := outcome.set
	name := pod.Namespace + "/" + cmp.Or(pod.Name, pod.GenerateName+"*")
	event := bus.Event{
		Rollout: refit.RolloutReference{Kind: bus.KindSidecarSet, Name: set.Name, UID: set.UID},
		Reason:  "Injected", Message: fmt.Sprintf("New pod %s gets %s.", name, outcome.revision),
	}
	if outcome.skipped != "" {
		event.Reason, event.Warning = "Skipped", true
		event.Message = fmt.Sprintf("New pod %s was not injected from SidecarSet %s: %s.", name, set.Name, outcome.skipped)
	}
	// Join the rollout's trace only while the rollout is in progress, or every new pod would add to it for ever.
	if set.Status.StartedAt != nil {
		ctx = telemetry.Resume(ctx, set.Status.TraceParent)
	}
	ctx, span := n.tracer.Start(ctx, "inject", trace.WithTimestamp(started), trace.WithSpanKind(trace.SpanKindServer),
		trace.WithAttributes(attribute.String("refit.name", set.Name), attribute.String("refit.reason", event.Reason)))
	defer span.End()
	n.injections.WithLabelValues(set.Name, event.Reason).Inc()
	if event.Warning {
		n.announcer.Announce(ctx, eventObject(pod, set), event)
	} else {
		n.bus.Announce(ctx, event)
	}
}

// traceChange starts a span for a write that will start a rollout. The rollout's service later derives the same trace
// ID from seed, so the span becomes part of the rollout's trace.
func traceChange(
	ctx context.Context,
	tracer trace.Tracer,
	seed telemetry.Seed,
	request admission.Request,
) (context.Context, trace.Span) {
	return tracer.Start(
		telemetry.UnderFutureRoot(ctx, tracer, seed),
		"admit "+request.Kind.Kind,
		trace.WithSpanKind(trace.SpanKindServer),
		trace.WithAttributes(
			attribute.String("refit.namespace", request.Namespace),
			attribute.String("refit.name", request.Name),
			attribute.String("refit.user", request.UserInfo.Username),
		),
	)
}

// eventObject returns the object to attach a Kubernetes Event about a new pod to. The pod does not exist yet, so that
// is its controller, or else the SidecarSet.
func eventObject(pod *corev1.Pod, set *kruise.SidecarSet) client.Object {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return set
	}
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: owner.APIVersion, Kind: owner.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: owner.Name, UID: owner.UID},
	}
}

package service

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/bus"
	"refit.dev/shared/telemetry"
)

// Announcer reports an event of a rollout in three places: the log, a Kubernetes Event and the bus.
type Announcer struct {
	bus      *bus.Client
	recorder events.EventRecorder
}

// NewAnnouncer returns an Announcer whose Events have the service as their source.
func (rt *Runtime) NewAnnouncer() Announcer {
	return Announcer{bus: rt.Bus, recorder: rt.Manager.GetEventRecorder("refit-" + string(rt.Name))}
}

// maxNote is the API server's limit on the text of an Event.
const maxNote = 1024

// Announce reports event, attaching the Kubernetes Event to about.
func (a Announcer) Announce(ctx context.Context, about client.Object, event bus.Event) {
	telemetry.Log(ctx).Info(event.Message, "reason", event.Reason)
	severity := corev1.EventTypeNormal
	if event.Warning {
		severity = corev1.EventTypeWarning
	}
	a.recorder.Eventf(
		about,
		nil,
		severity,
		event.Reason,
		event.Reason,
		"%s",
		event.Message[:min(len(event.Message), maxNote)],
	)
	a.bus.Announce(ctx, event)
}

package podupdate

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Running pods carry these annotations across an upgrade or a downgrade of Refit, so the literals must never change.
func TestFormatVersion1(t *testing.T) {
	const (
		prefix = `{"v":1,"updates":{"SidecarSet/log":{"revision":"b","from":"a","rollout":100,"at":"1970-01-01T00:02:00Z"`
		suffix = `}}}`
	)
	at := metav1.NewTime(time.Unix(120, 0))
	for name, c := range map[string]struct {
		fields string
		record Record
		wait   Wait
	}{
		"draining": {
			fields: `,"draining":true,"drained":true`,
			record: Record{Draining: true, ClosesReadinessGate: true},
			wait:   DrainingForUpdate,
		},
		"being removed": {
			fields: `,"draining":true,"removing":true,"reservedAt":"1970-01-01T00:02:00Z"`,
			record: Record{Draining: true, Removing: true, ReservedAt: &at},
			wait:   DrainingForRemoval,
		},
		"waiting for a hook": {
			fields: `,"draining":true,"preparing":true,"hooked":true,"notReady":true`,
			record: Record{Draining: true, Preparing: true, Hooked: true, NotReady: true},
			wait:   WaitingForHook,
		},
		"cancelled": {fields: `,"gaveUp":"c"`, record: Record{HookTimedOutFor: "c"}},
		"applied": {
			fields: `,"more":true,"batched":true,"alreadyDown":true,"generation":3,` +
				`"containers":{"app":{"image":"app:1","id":"old","imageID":"one","restarts":2,"final":true}},` +
				`"resources":{"app":{"limits":{"cpu":"2"}}}`,
			record: Record{
				More:        true,
				Batched:     true,
				AlreadyDown: true,
				Generation:  3,
				Containers: PreviousContainers{
					{Name: "app", Image: "app:1", ID: "old", ImageID: "one", Restarts: 2, Final: true},
				},
				Resources: map[string]corev1.ResourceRequirements{
					"app": {Limits: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}},
				},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := prefix + c.fields + suffix
			record := c.record
			record.From, record.Revision = "a", "b"
			record.Rollout = 100
			record.At = at
			want := Records{"SidecarSet/log": record}

			pod := &corev1.Pod{}
			pod.Annotations = map[string]string{refit.UpdateStateAnnotation: text}
			got, err := Read(pod)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("Read returned %v, and (-want +got):\n%s", err, diff)
			}
			if wait := got["SidecarSet/log"].Wait(); wait != c.wait {
				t.Errorf("got wait %d, want %d", wait, c.wait)
			}
			if encoded, err := want.Encode(); err != nil || encoded != text {
				t.Errorf("Encode returned %v, and\n%s\nwant\n%s", err, encoded, text)
			}
		})
	}
}

package podupdate

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestTheSharedGateChangesOnlyInRefitsOwnEntries(t *testing.T) {
	const (
		update  = `{"userAgent":"Lifecycle","key":"preUpdateHook"}`
		remove  = `{"userAgent":"Lifecycle","key":"preDeleteHook"}`
		foreign = `{"userAgent":"Other","key":"a"}`
	)
	for reason, c := range map[string]struct {
		status            corev1.ConditionStatus
		message           string
		updating, leaving bool
		want              string
	}{
		"a new pod's gate opens":      {want: "True []"},
		"an open gate needs no write": {status: "True"},
		"an update adds its entry": {
			status:   "True",
			message:  "[]",
			updating: true,
			want:     "False [" + update + "]",
		},
		"entries are sorted": {
			status:   "False",
			message:  "[" + foreign + "]",
			updating: true,
			leaving:  true,
			want:     "False [" + remove + "," + update + "," + foreign + "]",
		},
		"another's entry keeps it closed": {
			status:  "False",
			message: "[" + update + "," + foreign + "]",
			want:    "False [" + foreign + "]",
		},
		"the last entry opens it": {status: "False", message: "[" + remove + "]", want: "True []"},
		"another's order is no reason to": {
			status:   "False",
			message:  "[" + foreign + "," + update + "]",
			updating: true,
		},
		"an entry with no status closes it":  {message: "[" + foreign + "]", want: "False [" + foreign + "]"},
		"words that are not a list are kept": {status: "False", message: "under repair", updating: true},
		"such words do not keep the gate open": {
			status:   "True",
			message:  "fine",
			updating: true,
			want:     "False [" + update + "]",
		},
	} {
		pod := &corev1.Pod{
			Status: corev1.PodStatus{
				Conditions: []corev1.PodCondition{{Type: SharedReadinessGate, Status: c.status, Message: c.message}},
			},
		}
		if c.leaving {
			pod.ObjectMeta = metav1.ObjectMeta{
				Labels: map[string]string{
					LifecycleLabel:       string(PreparingDelete),
					refit.PreDeleteLabel: refit.PreDeleteNotReady,
				},
				Annotations: map[string]string{refit.DeletionAskedAnnotation: "then"},
			}
		}
		got := ""
		if status, message, changed := SharedReadinessGateStatus(pod, Records{"owner": {NotReady: c.updating}}); changed {
			got = string(status) + " " + message
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", reason, got, c.want)
		}
	}
}

package derived

import (
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

func TestALabelThatTheSourceDropsGoesAndOthersStay(t *testing.T) {
	own := &metav1.ObjectMeta{Labels: map[string]string{"theirs": "1"}}
	SetMetadata(
		own,
		flagger.Metadata{Labels: map[string]string{"old": "1"}, Annotations: map[string]string{"paused": "1"}},
	)
	SetMetadata(own, flagger.Metadata{Labels: map[string]string{"new": "1"}})
	if want := map[string]string{
		"theirs": "1",
		"new":    "1",
	}; !maps.Equal(own.Labels, want) ||
		own.Annotations["paused"] != "" {
		t.Errorf("got %v and %v, want the labels %v", own.Labels, own.Annotations, want)
	}
}

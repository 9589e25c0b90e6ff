package upgrade

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestOnlyCountsMayWait(t *testing.T) {
	for name, change := range map[string]func(*kruise.SidecarSet){
		"counts":    func(set *kruise.SidecarSet) { set.Status.UpdatedPods++ },
		"an edit":   func(set *kruise.SidecarSet) { set.Generation++ },
		"a command": func(set *kruise.SidecarSet) { set.Annotations = map[string]string{"refit.dev/abort": "run"} },
		"deletion":  func(set *kruise.SidecarSet) { set.DeletionTimestamp = new(metav1.Unix(1, 0)) },
		"a phase":   func(set *kruise.SidecarSet) { set.Status.Phase = refit.PhaseRolledBack },
		"a run":     func(set *kruise.SidecarSet) { set.Status.Run = &refit.Run{} },
	} {
		after := &kruise.SidecarSet{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "2"}}
		change(after)
		waits := progressOnly().Update(event.UpdateEvent{ObjectOld: &kruise.SidecarSet{}, ObjectNew: after})
		if waits != (name == "counts") {
			t.Errorf("%s: waits is %t", name, waits)
		}
	}
}

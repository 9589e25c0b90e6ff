package admit

import (
	"encoding/json"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/injector/internal/inject"
)

// FuzzInjection checks that any pod is either refused or given a patch that applies, and that a second
// pass over the result changes nothing. The API server rejects a pod whose patch does not apply.
func FuzzInjection(f *testing.F) {
	f.Add([]byte(`{"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "app"}]}}`))
	f.Add([]byte(`{"metadata": {"labels": {"app": "web"}, "annotations": {"kruise.io/sidecarset-injected-list": "set-0,x",
		"kruise.io/sidecarset-hash": "{\"set-0\": {\"hash\": \"h\"}}",
		"resources.refit.dev/set-0": "{\"limits\": {\"cpu\": \"1\"}}"}},
		"spec": {"initContainers": [{"name": "set-0"}],
		"containers": [{"name": "app", "env": [{"name": "IS_INJECTED", "value": "true"}]}]}}`))
	h := tenants(1)
	namespace := &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: "tenant-0", Labels: map[string]string{corev1.LabelMetadataName: "tenant-0"}},
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		first := &podAdmission{Injection: inject.Injection{Pod: &corev1.Pod{}}}
		if json.Unmarshal(text, first.Pod) != nil {
			return
		}
		// The API server sends its own encoding of the pod, and not the user's.
		sent, err := json.Marshal(first.Pod)
		if err != nil || json.Unmarshal(sent, first.Pod) != nil || h.sidecars(t.Context(), first, namespace) != nil ||
			len(first.Patch) == 0 {
			return
		}
		operations, _ := json.Marshal(first.Patch)
		patch, err := jsonpatch.DecodePatch(operations)
		if err == nil {
			sent, err = patch.Apply(sent)
		}
		second := &podAdmission{Injection: inject.Injection{Pod: &corev1.Pod{}}}
		if err == nil {
			err = json.Unmarshal(sent, second.Pod)
		}
		if err == nil {
			err = h.sidecars(t.Context(), second, namespace)
		}
		if err != nil || len(second.Patch) > 0 {
			t.Errorf("after %s: %v, %v", operations, err, second.Patch)
		}
	})
}

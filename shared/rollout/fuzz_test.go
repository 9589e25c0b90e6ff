package rollout

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
)

// Whoever owns a pod can write anything into its annotation. That may hold up this pod, and no other.
func FuzzAPodsRecord(f *testing.F) {
	for _, seed := range []string{
		``, `null`, `{"v": 2}`, `{"v": 1, "updates": {"Kind/name": null}}`,
		`{"v": 1, "updates": {"Kind/name": {"revision": "b", "from": "a", "draining": true, "hooked": true, ` +
			`"preparing": true, "at": "2026-01-01T00:00:00Z"}}}`,
		`{"v": 1, "updates": {"Other/x": {"more": true, "batched": true, ` +
			`"containers": {"gone": {"image": "a", "id": "i"}}, "resources": {"app": {"limits": {"cpu": "1"}}}}}}`,
		`{"v": 1, "updates": {"Kind/name": {"revision": "a", "at": "9999-12-31T23:59:59-23:00"}}}`,
		`{"v": 1, "updates": {"Kind/name": {"revision": "a", "at": "2026-01-01T00:00:00Z", ` +
			`"rollout": 253402300800, "more": true, "draining": true}}}`,
	} {
		f.Add(seed, false, false)
		f.Add(seed, true, false)
		f.Add(seed, true, true)
	}
	f.Fuzz(func(t *testing.T, annotation string, gated, recreated bool) {
		fleet := newFleet(t, 2)
		fleet.pod(0).Annotations[refit.UpdateStateAnnotation] = annotation
		_, unreadable := podupdate.Read(fleet.pod(0))
		fleet.input.Desired, fleet.input.Limits.MaxUnavailable = "b", 2
		if recreated {
			fleet.input.Status, fleet.input.InitialStable = refit.RolloutStatus{}, "a"
			fleet.input.Desired = "a"
			checkEncodes(t, fleet.decide())
			fleet.input.Desired = "b"
		}
		if gated {
			fleet.input.Gate = &refit.GateReference{Name: "gate"}
			checkEncodes(t, fleet.decide())
			fleet.hear(refit.ActionAllow, 2)
		}
		decision := fleet.decide()
		checkEncodes(t, decision)
		status := decision.Status
		if fleet.input.Pods[1].Revision != "b" {
			t.Errorf("the other pod was held up: %+v", SummaryOf(status))
		}
		if unreadable != nil &&
			!slices.ContainsFunc(status.BlockedPods, func(blocked refit.BlockedPod) bool { return blocked.Pod == "/0" }) {
			t.Errorf("the pod is not named: %+v", status.BlockedPods)
		}
	})
}

func checkEncodes(t *testing.T, decision Decision) {
	t.Helper()
	_, progressErr := json.Marshal(decision.Progress)
	status, statusErr := json.Marshal(decision.Status)
	if err := errors.Join(progressErr, statusErr, json.Unmarshal(status, &refit.RolloutStatus{})); err != nil {
		t.Errorf("the decision cannot be passed on: %v", err)
	}
}

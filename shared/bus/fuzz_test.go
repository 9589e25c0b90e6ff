package bus

import (
	"encoding/json"
	"testing"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// FuzzDecode checks that whatever is accepted belongs on its subject, and means the same when it is sent on.
func FuzzDecode(f *testing.F) {
	ref := refit.RolloutReference{Kind: KindSidecarSet, Name: "log", UID: "u"}
	addSeed(f, Progress{Version: formatVersion, Rollout: ref, Candidates: []PodSample{{Name: "p"}}})
	addSeed(
		f,
		Verdict{Version: formatVersion, Rollout: ref, Run: "r", Verdict: refit.Verdict{Action: refit.ActionAllow, Pods: 1}},
	)
	addSeed(f, Event{Version: formatVersion, Rollout: ref, Service: Injector})
	f.Fuzz(func(t *testing.T, subject string, data []byte) {
		resend[Progress](t, subject, data)
		resend[Verdict](t, subject, data)
		resend[Event](t, subject, data)
	})
}

func addSeed[M message](f *testing.F, m M) {
	msg, err := encode(f.Context(), m)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(msg.Subject, msg.Data)
}

func resend[M message](t *testing.T, subject string, data []byte) {
	m, err := decode[M](subject, data)
	if err != nil {
		return
	}
	sent, err := encode(t.Context(), m)
	if err != nil {
		// A time can be read that cannot be written, such as one with an offset of 24 hours.
		return
	}
	again, err := decode[M](sent.Subject, sent.Data)
	if text, _ := json.Marshal(again); err != nil || sent.Subject != subject || string(text) != string(sent.Data) {
		t.Errorf("%s on %s was sent on as %s on %s: %v", data, subject, text, sent.Subject, err)
	}
}

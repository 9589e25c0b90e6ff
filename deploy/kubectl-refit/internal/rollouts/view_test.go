package rollouts

import (
	"strings"
	"testing"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestTheEvidenceNamesAnUnreadyCandidatesProblem(t *testing.T) {
	status := refit.GateRunStatus{Health: &refit.HealthEvidence{}, PodProblem: "ImagePullBackOff"}
	r := Rollout{Run: &Run{}}
	r.readGateRun(status)
	for _, evidence := range []Evidence{r.Evidence[0], checksOf(status)[0].Evidence} {
		if !strings.Contains(evidence.Message, status.PodProblem) {
			t.Errorf("got %q", evidence.Message)
		}
	}
}

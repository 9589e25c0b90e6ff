package conditions

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

func TestOnlyTheStatesConditionIsTrueAndReadyAlwaysSaysWhy(t *testing.T) {
	for _, state := range []State{Ready, Reconciling, Stalled, Suspended} {
		var stored []flagger.Condition
		SetOnCanary(&stored, 1, time.Unix(0, 0), ForState(state, "Why", "Because.")...)
		for _, condition := range stored {
			if isTrue := condition.Status == metav1.ConditionTrue; isTrue != (condition.Type == string(state)) {
				t.Errorf("in state %q, %s is %s", state, condition.Type, condition.Status)
			}
		}
		if got := StateOfCanary(stored); got != state {
			t.Errorf("state %q reads back as %q", state, got)
		}
		if ready := FindOnCanary(stored, string(Ready)); ready.Message != "Because." {
			t.Errorf("in state %q, Ready has the message %q", state, ready.Message)
		}
	}
}

func TestTimesChangeOnlyWithTheStatusOrTheReason(t *testing.T) {
	var standard []metav1.Condition
	var canary []flagger.Condition
	for second, update := range [][]metav1.Condition{
		ForState(Ready, "Done", ""),
		ForState(Reconciling, "Starting", ""),
		ForState(Reconciling, "Waiting", "One pod."),
		ForState(Reconciling, "Waiting", "Two pods."),
	} {
		Set(&standard, 1, time.Unix(int64(second), 0), update...)
		SetOnCanary(&canary, 1, time.Unix(int64(second), 0), update...)
	}
	if at := standard[0].LastTransitionTime.Unix(); at != 1 {
		t.Errorf("Ready changed at second %d, want 1", at)
	}
	if ready := canary[0]; ready.LastTransitionTime.Unix() != 1 || ready.LastUpdateTime.Unix() != 2 {
		t.Errorf("the Canary's Ready changed at %v, and its reason at %v", ready.LastTransitionTime, ready.LastUpdateTime)
	}
}

func TestALongMessageIsCutBetweenCharacters(t *testing.T) {
	var stored []metav1.Condition
	Set(&stored, 1, time.Unix(0, 0), ForState(Stalled, "Why", strings.Repeat("€", maxMessageBytes))...)
	if got := stored[0].Message; got == "" || len(got) > maxMessageBytes || !utf8.ValidString(got) {
		t.Errorf("the message has %d bytes, and its validity is %v", len(got), utf8.ValidString(got))
	}
}

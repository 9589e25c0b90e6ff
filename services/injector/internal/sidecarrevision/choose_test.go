package sidecarrevision

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	gated    = `metadata: {annotations: {refit.dev/gate: careful}}`
	always   = `spec: {injectionStrategy: {revision: {revisionName: old}}}`
	partial  = `spec: {injectionStrategy: {revision: {revisionName: old, policy: Partial}}}`
	judged   = `status: {candidateRevision: new, run: {revision: new}, slots: {revision: new, open: 1}}`
	rejected = `status: {run: {verdict: {action: RollBack}}}`
)

func set(t *testing.T, changes ...string) *kruise.SidecarSet {
	t.Helper()
	var set kruise.SidecarSet
	const base = `{metadata: {name: a, uid: a}, spec: {selector: {matchLabels: {a: b}}, containers: [{name: a, ` +
		`image: one}]}, status: {stableRevision: stable}}`
	for _, text := range append([]string{base}, changes...) {
		if err := yaml.Unmarshal([]byte(text), &set); err != nil {
			t.Fatal(err)
		}
	}
	return &set
}

func TestWhichRevisionANewPodGets(t *testing.T) {
	for reason, test := range map[string]struct {
		changes []string
		want    Choice
	}{
		"no Gate":                     {nil, Latest},
		"a Gate":                      {[]string{gated}, Stable},
		"a Gate and nothing recorded": {[]string{gated, `status: {stableRevision: ""}`}, Latest},
		"a rejection outlasts a Gate": {[]string{judged, rejected}, Stable},
		"a pin wins over the Gate":    {[]string{gated, always}, Pinned},
		"Partial alone":               {[]string{partial}, Latest},
		"Partial under a Gate":        {[]string{partial, gated}, Stable},
		"Partial and paused":          {[]string{partial, `spec: {updateStrategy: {paused: true}}`}, Pinned},
		"Partial and selected": {
			[]string{partial, `spec: {updateStrategy: {selector: {matchLabels: {a: b}}}}`}, Latest,
		},
		"Partial and not selected": {
			[]string{partial, `spec: {updateStrategy: {selector: {matchLabels: {a: c}}}}`}, Pinned,
		},
		"Partial and a count": {[]string{partial, `spec: {updateStrategy: {partition: 100}}`}, Latest},
	} {
		for side, pod := range map[string]*metav1.ObjectMeta{
			"a pod": {Labels: labels.Set{"a": "b"}},
			"a primary's pod": {
				Labels:      labels.Set{"a": "b-primary"},
				Annotations: map[string]string{refit.TargetLabelsAnnotation: "a=b"},
			},
		} {
			if got := Choose(set(t, test.changes...), pod, "request"); got != test.want {
				t.Errorf("%s: %s got %s", reason, side, got)
			}
		}
	}
}

func TestPartialPinsThePartitionsShare(t *testing.T) {
	for share, slack := range map[int]int{0: 0, 30: 200, 100: 0} {
		sharing, count := set(t, partial, fmt.Sprintf(`spec: {updateStrategy: {partition: %d%%}}`, share)), 0
		for i := range 10000 {
			if Choose(sharing, &metav1.ObjectMeta{}, types.UID(fmt.Sprint(i))) == Pinned {
				count++
			}
		}
		if count < share*100-slack || count > share*100+slack {
			t.Errorf("%d%% pinned %d pods of 10000", share, count)
		}
	}
}

func TestSlotsCountOnlyForTheCandidateBeingJudged(t *testing.T) {
	for change, want := range map[string]string{
		`{}`:                                 "new",
		rejected:                             "",
		`status: {slots: null}`:              "",
		`status: {slots: {open: 0}}`:         "",
		`status: {slots: {revision: older}}`: "",
		`status: {run: null}`:                "",
		`metadata: {generation: 1}`:          "",
	} {
		if got := CandidateWithOpenSlot(set(t, gated, judged, change)); got != want {
			t.Errorf("%s: got %q", change, got)
		}
	}
}

func TestASpecIsPreparedOncePerEdit(t *testing.T) {
	revisions := NewReader(nil, nil, "", "")
	first, _ := revisions.Latest(set(t))
	again, _ := revisions.Latest(set(t, `status: {latestRevision: named}`))
	if again.Template != first.Template || again.Name != "named" {
		t.Errorf("after a write to status, got %+v", again)
	}
	if _, invalid := revisions.Latest(set(t, `metadata: {annotations: {refit.dev/drain: soon}}`)); invalid == nil {
		t.Error("a bad annotation went unseen")
	}
	edited, _ := revisions.Latest(
		set(t, `{metadata: {generation: 1}, spec: {containers: [{image: two}]}, status: {latestRevision: named}}`),
	)
	if edited.Hashes == first.Hashes || edited.Name == "named" {
		t.Errorf("after an edit, got %+v", edited)
	}
}

package assess

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout/revisions"
	"refit.dev/shared/rollout/snapshot"
)

// The work began at startedAt, and the pod is assessed at now. Both are in Unix seconds.
const (
	startedAt = 1000
	now       = 5000
	owner     = "SidecarSet/log"
)

func at(seconds int64) metav1.Time { return metav1.NewTime(time.Unix(seconds, 0)) }

type changes struct {
	snapshot.Changes
	obstacle string
}

func (c changes) Obstacle(snapshot.PodInfo, string) string { return c.obstacle }

func (changes) EvictionObstacle(snapshot.PodInfo, string) string { return "" }

// scene is one pod in a rollout from revision a to b. It starts ready on a.
type scene struct {
	info    snapshot.PodInfo
	records podupdate.Records
	input   snapshot.Input
	cluster snapshot.Cluster
}

type edit func(*scene)

func assessOne(t *testing.T, edits []edit) *Pod {
	t.Helper()
	pod := &corev1.Pod{}
	pod.UID = "pod"
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", UID: "web", Controller: new(true)}}
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: at(now - 10)},
	}
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", ContainerID: "id", Ready: true, State: running}}
	s := scene{
		info:    snapshot.PodInfo{Pod: pod, Revision: "a", Containers: []string{"app"}},
		records: podupdate.Records{},
		input:   snapshot.Input{Ref: refit.RolloutReference{Kind: "SidecarSet", Name: "log"}, Changes: changes{}},
		cluster: snapshot.Cluster{Now: at(now).Time},
	}
	for _, edit := range edits {
		edit(&s)
	}
	text, err := s.records.Encode()
	if err != nil {
		t.Fatal(err)
	}
	pod.Annotations = map[string]string{refit.UpdateStateAnnotation: text}
	s.input.Pods = []snapshot.PodInfo{s.info}
	state := revisions.State{
		Status: refit.RolloutStatus{StartedAt: new(at(startedAt))},
		Goal:   revisions.Goal{Stable: "a", Candidate: "b"},
	}
	return Pods(s.input, s.cluster, state).Pods[0]
}

func podUnready(s *scene) { s.info.Pod.Status.Conditions[0].Status = corev1.ConditionFalse }

func containerUnready(s *scene) {
	podUnready(s)
	s.info.Pod.Status.ContainerStatuses[0].Ready = false
}

func onCandidate(s *scene) { s.info.Revision = "b" }

// updated has the rollout patch the pod to the candidate, at a time when its container had the ID previousID.
func updated(previousID string, alreadyDown bool) edit {
	return func(s *scene) {
		onCandidate(s)
		s.records[owner] = podupdate.Record{
			Revision:    "b",
			Rollout:     startedAt,
			At:          at(startedAt),
			AlreadyDown: alreadyDown,
			Containers:  podupdate.PreviousContainers{{Name: "app", Image: "app:a", ID: previousID}},
		}
	}
}

func TestState(t *testing.T) {
	minReady := func(d time.Duration) edit { return func(s *scene) { s.input.Limits.MinReady = d } }
	draining := func(s *scene) { s.records[owner] = podupdate.Record{Revision: "b", Draining: true} }
	outside := func(s *scene) { s.info.OutsideNamespaces = true }
	longAgo := func(s *scene) { s.info.Pod.Status.Conditions[0].LastTransitionTime = at(startedAt + 100) }
	for name, c := range map[string]struct {
		edits []edit
		state State
		stuck bool
	}{
		"ready":                             {state: Reliable},
		"ready for minReadySeconds":         {edits: []edit{minReady(10 * time.Second)}, state: Reliable},
		"ready for less":                    {edits: []edit{minReady(11 * time.Second)}, state: AwaitingMinReady},
		"unready and untouched":             {edits: []edit{containerUnready}, state: Unavailable},
		"draining":                          {edits: []edit{draining}, state: TakenDown},
		"patched, and not restarted":        {edits: []edit{updated("id", false)}, state: TakenDown},
		"restarted, and not ready":          {edits: []edit{updated("old", false), containerUnready}, state: TakenDown},
		"restarted, and ready":              {edits: []edit{updated("old", false)}, state: Reliable},
		"down before its update":            {edits: []edit{updated("old", true), containerUnready}, state: StillDown},
		"created on a bad candidate":        {edits: []edit{onCandidate, containerUnready}, state: TakenDown},
		"down for another container":        {edits: []edit{onCandidate, podUnready}, state: Unavailable},
		"a forged drain does not count":     {edits: []edit{draining, outside}, state: Unavailable},
		"failed later, within the deadline": {edits: []edit{updated("old", false), podUnready}, state: TakenDown},
		"failed later, past the deadline": {
			edits: []edit{updated("old", false), podUnready, longAgo},
			state: Unavailable,
			stuck: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			pod := assessOne(t, c.edits)
			if pod.State != c.state || (pod.Stuck != "") != c.stuck {
				t.Errorf("got state %d and stuck %q, want %d and %t", pod.State, pod.Stuck, c.state, c.stuck)
			}
		})
	}
}

func TestWhatBlocksAMove(t *testing.T) {
	newEnv := func(s *scene) { s.input.Changes = changes{obstacle: "env"} }
	recreate := func(s *scene) { s.input.Limits.Recreate = true }
	bare := func(s *scene) { s.info.Pod.OwnerReferences = nil }
	otherRollout := func(s *scene) { s.records["SidecarSet/proxy"] = podupdate.Record{Draining: true} }
	refused := func(revision string) edit {
		return func(s *scene) {
			s.cluster.Refusals = map[types.UID]snapshot.Refusal{"pod": {Revision: revision, Message: "policy"}}
		}
	}
	for name, c := range map[string]struct {
		edits          []edit
		obstacle, busy string
		evict          bool
	}{
		"nothing":                          {},
		"a change that needs a new pod":    {edits: []edit{newEnv}, obstacle: "env"},
		"the same, with recreation":        {edits: []edit{newEnv, recreate}, obstacle: "env", evict: true},
		"a bare pod is never evicted":      {edits: []edit{newEnv, recreate, bare}, obstacle: "env"},
		"another rollout":                  {edits: []edit{otherRollout}, busy: "SidecarSet/proxy is updating it"},
		"a refusal":                        {edits: []edit{refused("b")}, busy: "the API server refused the change: policy"},
		"a refusal of another revision":    {edits: []edit{refused("c")}},
		"a pod that does not have to move": {edits: []edit{onCandidate, newEnv, otherRollout}},
	} {
		t.Run(name, func(t *testing.T) {
			pod := assessOne(t, c.edits)
			if pod.Obstacle != c.obstacle || pod.Busy != c.busy || pod.Evict != c.evict {
				t.Errorf("got obstacle %q, busy %q and evict %t", pod.Obstacle, pod.Busy, pod.Evict)
			}
		})
	}
}

func TestScope(t *testing.T) {
	steps := []metav1.LabelSelector{
		{MatchLabels: map[string]string{"tier": "dev"}},
		{MatchLabels: map[string]string{"tier": "staging"}},
	}
	for tier, want := range map[string]Scope{"dev": InEarlierStep, "staging": InCurrentStep, "prod": OutOfScope} {
		if got := scopeUnder(steps, labels.Set{"tier": tier}); got != want {
			t.Errorf("%s: got scope %d, want %d", tier, got, want)
		}
	}
	if got := scopeUnder(nil, nil); got != InCurrentStep {
		t.Errorf("with no selectors: got scope %d", got)
	}
}

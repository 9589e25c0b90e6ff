package lifecycle

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
)

// snapshotOf makes a snapshot with all three hooks. Each pod is its state and then some traits.
func snapshotOf(pods ...string) snapshot {
	hook := &refit.LifecycleHook{LabelsHandler: map[string]string{"mark": "on"}}
	s := snapshot{
		now: time.Unix(1000, 0), managed: true, hooks: refit.Lifecycle{PreNormal: hook, InPlaceUpdate: hook, PreDelete: hook},
		nodes: map[string]metav1.ObjectMeta{},
	}
	for i, text := range pods {
		name := fmt.Sprint("web-", i)
		state, traits, _ := strings.Cut(text, " ")
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name: name, UID: types.UID(name), OwnerReferences: []metav1.OwnerReference{{UID: "owner", Controller: new(true)}},
				Labels: map[string]string{
					podupdate.LifecycleLabel:              state,
					"mark":                                "on",
					refit.PreDeleteLabel:                  refit.PreDeleteHold,
					appsv1.ControllerRevisionHashLabelKey: "old",
				},
				Annotations: map[string]string{},
			},
			Spec:   corev1.PodSpec{NodeName: name},
			Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
		for trait := range strings.FieldsSeq(traits) {
			give(pod, trait, s.now)
		}
		s.pods, s.nodes[name] = append(s.pods, pod), metav1.ObjectMeta{Name: name}
	}
	return s
}

func give(pod *corev1.Pod, trait string, now time.Time) {
	switch trait {
	case "asked":
		pod.Annotations[refit.DeletionAskedAnnotation] = now.Add(-time.Minute).Format(time.RFC3339)
	case "just-asked":
		pod.Annotations[refit.DeletionAskedAnnotation] = now.Format(time.RFC3339)
	case "released":
		delete(pod.Labels, "mark")
	case "unready":
		pod.Status.Conditions = nil
	case "unscheduled":
		pod.Spec.NodeName = ""
	case "deleted":
		pod.DeletionTimestamp, pod.Finalizers = new(metav1.NewTime(now)), []string{"a.io/b"}
	case "hooked":
		pod.Annotations[refit.UpdateStateAnnotation], _ = podupdate.Records{"owner": {Hooked: true}}.Encode()
	case "current":
		pod.Labels[appsv1.ControllerRevisionHashLabelKey] = "new"
	}
}

func (s snapshot) replicas(count int32) snapshot {
	s.replicaSets = map[types.UID]*appsv1.ReplicaSet{
		"owner": {ObjectMeta: metav1.ObjectMeta{UID: "owner"}, Spec: appsv1.ReplicaSetSpec{Replicas: &count}},
	}
	return s
}

func (s snapshot) stateful(replicas, partition int32, observed int64) snapshot {
	s.statefulSet = &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "owner", Generation: 2},
		Spec: appsv1.StatefulSetSpec{Replicas: &replicas, UpdateStrategy: appsv1.StatefulSetUpdateStrategy{
			RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition},
		}},
		Status: appsv1.StatefulSetStatus{ObservedGeneration: observed, UpdateRevision: "new"},
	}
	return s
}

func (s snapshot) daemons(nodes, maxUnavailable int32, selector map[string]string) snapshot {
	s.daemonHash, s.daemonSet = "new", &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{UID: "owner"},
		Status:     appsv1.DaemonSetStatus{DesiredNumberScheduled: nodes},
	}
	s.daemonSet.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
		MaxUnavailable: new(intstr.FromInt32(maxUnavailable)),
	}
	s.daemonSet.Spec.Template.Spec.NodeSelector = selector
	return s
}

func (s snapshot) unmanaged() snapshot {
	s.managed, s.hooks = false, refit.Lifecycle{}
	return s
}

func describe(actions []podAction) string {
	var lines []string
	for _, next := range actions {
		line := next.pod.Name + " " + string(next.state)
		if next.remove {
			line = next.pod.Name + " removed"
		}
		if next.dropRequest {
			line += " forgotten"
		}
		if next.label == "" {
			line += " unlabelled"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func TestDecide(t *testing.T) {
	for reason, c := range map[string]struct {
		snapshot snapshot
		want     string
	}{
		"at rest nothing is written": {snapshotOf("Normal", "Normal released"), ""},
		"a new pod needs its marks and a node": {
			snapshotOf("PreparingNormal released", "PreparingNormal unscheduled", "PreparingNormal"), "web-2 Normal",
		},
		"an older pod is in service already": {snapshotOf(" released"), "web-0 Normal"},
		"an update keeps its own states":     {snapshotOf("PreparingUpdate hooked", "Updated hooked"), ""},
		"an abandoned update waits for marks": {
			snapshotOf("Updated", "Updated released", "Updating released"), "web-0 Normal, web-2 Updated",
		},
		"a deleted pod's hook is told": {
			snapshotOf("Normal deleted", "Normal deleted released"), "web-0 PreparingDelete",
		},
		"with no rollout nothing prepares": {
			snapshotOf("PreparingNormal released", "PreparingDelete just-asked").unmanaged(),
			"web-0 Normal unlabelled, web-1 Normal forgotten unlabelled",
		},
		"only the surplus is prepared": {
			snapshotOf("Normal just-asked", "Normal asked", "Normal").replicas(2), "web-1 PreparingDelete",
		},
		"the leaving pod keeps its turn": {snapshotOf("Normal asked", "PreparingDelete just-asked").replicas(1), ""},
		"a deletion overrides an update": {snapshotOf("Updating hooked asked").replicas(0), "web-0 PreparingDelete"},
		"a released pod is deleted":      {snapshotOf("PreparingDelete asked released").replicas(0), "web-0 removed"},
		"unless it is wanted again": {
			snapshotOf("PreparingDelete asked released").replicas(1), "web-0 PreparingNormal forgotten",
		},
		"or another pod went in its place": {
			snapshotOf("PreparingDelete asked", "Normal deleted released").replicas(1), "web-0 PreparingNormal forgotten",
		},
		"a fresh request waits for the cache": {
			snapshotOf("Normal just-asked", "Normal asked").replicas(2), "web-1 Normal forgotten",
		},
		"a held StatefulSet still scales down": {
			snapshotOf("Normal asked", "Normal asked").stateful(1, 1<<30, 1),
			"web-0 Normal forgotten, web-1 PreparingDelete",
		},
		"a StatefulSet replaces outdated pods": {
			snapshotOf("Normal asked", "PreparingDelete asked current").stateful(2, 0, 2),
			"web-0 PreparingDelete, web-1 PreparingNormal forgotten",
		},
		"its stale status decides nothing": {
			snapshotOf("Normal asked", "PreparingDelete asked current").stateful(2, 0, 1), "",
		},
		"a DaemonSet keeps to its budget": {
			snapshotOf("Normal asked", "Normal asked", "Normal asked").daemons(3, 2, nil),
			"web-0 PreparingDelete, web-1 PreparingDelete",
		},
		"an unready replacement uses it up": {snapshotOf("Normal asked", "Normal current unready").daemons(2, 1, nil), ""},
		"even for a pod that was released": {
			snapshotOf("PreparingDelete asked released", "Normal current unready").daemons(2, 1, nil), "",
		},
		"a surge makes room": {
			snapshotOf("Normal asked", "Normal current").daemons(1, 0, nil), "web-0 PreparingDelete",
		},
		"a revert keeps a DaemonSet's pod": {
			snapshotOf("PreparingDelete asked current").daemons(1, 1, nil), "web-0 PreparingNormal forgotten",
		},
		"a node that is not selected loses its": {
			snapshotOf("Normal asked current").daemons(0, 1, map[string]string{"gpu": "yes"}), "web-0 PreparingDelete",
		},
	} {
		if actions, _ := c.snapshot.decide(); describe(actions) != c.want {
			t.Errorf("%s: got %q, want %q", reason, describe(actions), c.want)
		}
	}
}

func TestOnlyARequestThatIsInDoubtNeedsATimer(t *testing.T) {
	if _, requeueAfter := snapshotOf("Normal just-asked").replicas(1).decide(); requeueAfter == 0 {
		t.Error("the request would never be forgotten")
	}
	if _, requeueAfter := snapshotOf("PreparingDelete asked", "Normal asked").replicas(1).decide(); requeueAfter != 0 {
		t.Errorf("looks again after %s", requeueAfter)
	}
}

// Each yes costs an API read, so a pod that stands still must not give one.
func TestAMissingHookIsCheckedOnlyForAPodThatWouldPassIt(t *testing.T) {
	none := func(*snapshot) {}
	noPreNormal := func(s *snapshot) { s.hooks.PreNormal = nil }
	noPreDelete := func(s *snapshot) { s.hooks.PreDelete = nil }
	unmanaged := func(s *snapshot) { s.managed, s.hooks = false, refit.Lifecycle{} }
	for i, c := range []struct {
		pod  string
		edit func(*snapshot)
		want bool
	}{
		{"PreparingNormal", none, false},
		{"PreparingNormal", noPreNormal, true},
		{"PreparingNormal unscheduled", noPreNormal, false},
		{"PreparingNormal unscheduled", unmanaged, true},
		{"Normal", noPreNormal, false},
		{"Normal", noPreDelete, true},
		{"Normal deleted", unmanaged, false},
	} {
		s := snapshotOf(c.pod)
		c.edit(&s)
		if s.passesMissingHook(s.pods[0]) != c.want {
			t.Errorf("case %d, %s: got %t", i, c.pod, !c.want)
		}
	}
}

package podhealth

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const runStart = 1000

func exitAt(second int64, code int32, reason string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ContainerID: "exited",
		ExitCode:    code,
		Reason:      reason,
		FinishedAt:  metav1.Unix(second, 0),
	}}
}

func waitingFor(reason string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: "a secret"}}
}

func TestHealthAndProblemOfOneContainer(t *testing.T) {
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	backingOff := waitingFor("CrashLoopBackOff")
	failure := exitAt(runStart+1, 1, "Error")
	const failed = "container app exited with code 1 (Error)"

	for name, c := range map[string]struct {
		state, last corev1.ContainerState
		restarts    int32
		ready       bool
		stoppedID   string
		want        Health
		problem     string
	}{
		"a healthy container": {state: running, ready: true, want: Health{Ready: true}},
		"one exit is no crash loop": {
			state: failure, want: Health{Exit: failed}, problem: failed,
		},
		"nor is a slow start after one exit": {
			state: running, last: failure, restarts: 1, want: Health{Exit: failed}, problem: failed,
		},
		"a second exit is": {
			state: backingOff, last: failure, restarts: 1, want: Health{Crashing: true, Exit: failed}, problem: failed,
		},
		"exiting with 0 over and over is a crash loop too": {
			state: backingOff, last: exitAt(runStart, 0, "Completed"), restarts: 1,
			want:    Health{Crashing: true, Exit: "container app exited with code 0 (Completed)"},
			problem: "container app exited with code 0 (Completed)",
		},
		"a crash loop from before the run still counts": {
			state: backingOff, last: exitAt(runStart-1, 1, "Error"), restarts: 5,
			want: Health{Crashing: true}, problem: failed,
		},
		"a container that has recovered is not crashing": {
			state: running, last: failure, restarts: 3, ready: true, want: Health{Ready: true, Exit: failed},
		},
		"one kill for memory counts": {
			state: running, last: exitAt(runStart, 137, "OOMKilled"), restarts: 1, ready: true,
			want: Health{Ready: true, OOMKilled: true, Exit: "container app exited with code 137 (OOMKilled)"},
		},
		"the exit that an update caused does not": {
			state: running, last: failure, restarts: 2, stoppedID: "exited", problem: "container app is not ready",
		},
		"a failed pull is named without the kubelet's message": {
			state: waitingFor("ErrImagePull"), problem: "container app is waiting (ErrImagePull)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			pod := &corev1.Pod{}
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{
				{Name: "app", State: c.state, LastTerminationState: c.last, RestartCount: c.restarts, Ready: c.ready},
				{Name: "not-ours", State: backingOff, LastTerminationState: failure, RestartCount: 9},
			}
			scope := Scope{
				Containers:      []string{"app", "not-started"},
				Since:           time.Unix(runStart, 0),
				StoppedByUpdate: func(string) string { return c.stoppedID },
			}
			if got := scope.Of(pod, c.ready); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
			if got := scope.Problem(pod, scope.Containers); got != c.problem {
				t.Errorf("the problem is %q, want %q", got, c.problem)
			}
		})
	}
}

func TestTotalsCountEachPodOnce(t *testing.T) {
	var totals refit.SideHealth
	Health{Ready: true}.AddTo(&totals)
	Health{Crashing: true, OOMKilled: true, Exit: "exited"}.AddTo(&totals)
	if want := (refit.SideHealth{Pods: 2, Ready: 1, Crashing: 1, Restarted: 1, OOMKilled: 1}); totals != want {
		t.Errorf("got %+v, want %+v", totals, want)
	}
}

func TestNativeSidecarsAreLongRunningAndOtherInitContainersAreNot(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: "app"}},
		InitContainers: []corev1.Container{
			{Name: "migrate"},
			{Name: "proxy", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)},
		},
	}}
	if got := LongRunningContainers(pod); !slices.Equal(got, []string{"app", "proxy"}) {
		t.Errorf("got %v", got)
	}
}

func TestExitsSinceDescribesOnlyLaterExits(t *testing.T) {
	last := exitAt(runStart+15, 1, "Error")
	last.Terminated.StartedAt = metav1.Unix(runStart, 0)
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Unix(runStart+16, 0)}}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}, {Name: "not-started"}}}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{
		{Name: "app", State: running, LastTerminationState: last, RestartCount: 1},
	}
	got := ExitsSince(pod, time.Unix(runStart, 0))
	if len(got) != 1 || got[0].Count != 1 || got[0].RanFor != 15*time.Second || got[0].RestartedAt.Unix() != runStart+16 {
		t.Errorf("got %+v", got)
	}
	if got := ExitsSince(pod, time.Unix(runStart+16, 0)); len(got) != 0 {
		t.Errorf("got %+v", got)
	}
}

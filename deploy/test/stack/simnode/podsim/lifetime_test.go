package podsim_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestContainersStartInOrder(t *testing.T) {
	spec := specOf(probed(app("a", "shop:1"), 0))
	spec.InitContainers = []corev1.Container{app("i", "setup:1"), sidecar(app("s", "proxy:1"))}
	spec.InitContainers[1].StartupProbe = &corev1.Probe{InitialDelaySeconds: 4}
	n := bind(t, spec)
	n.elapse(100)
	n.expect(
		"1s g1 Pending i#0=PodInitializing s#0=PodInitializing a#0=PodInitializing",
		"2s g1 Pending i#0=running s#0=PodInitializing a#0=PodInitializing",
		"5s g1 Pending i#0=Completed s#0=PodInitializing a#0=PodInitializing",
		"6s g1 Pending i#0=Completed s#0=running a#0=PodInitializing",
		"10s g1 Pending i#0=Completed s#0=ready a#0=PodInitializing",
		"11s g1 Running i#0=Completed s#0=ready a#0=running",
		"12s g1 Ready i#0=Completed s#0=ready a#0=ready",
	)
	n.expectRest()
}

func TestACrashLoopBacksOffUntilTheImageChanges(t *testing.T) {
	n := bind(t, specOf(app("a", "shop:1-crash")))
	n.elapse(75)
	n.expect(
		"1s g1 Pending a#0=ContainerCreating",
		"2s g1 Running a#0=running", "5s g1 Running a#0=Error",
		"6s g1 Running a#1=running", "9s g1 Running a#1=Error", "10s g1 Running a#1=CrashLoopBackOff",
		"20s g1 Running a#2=running", "23s g1 Running a#2=Error", "24s g1 Running a#2=CrashLoopBackOff",
		"44s g1 Running a#3=running", "47s g1 Running a#3=Error", "48s g1 Running a#3=CrashLoopBackOff",
		"68s g1 Running a#4=running", "71s g1 Running a#4=Error", "72s g1 Running a#4=CrashLoopBackOff",
	)
	n.setImage("shop:2-crash")
	n.elapse(6)
	n.expect(
		"76s g2 Running a#4=CrashLoopBackOff",
		"77s g2 Running a#5=running", "80s g2 Running a#5=Error", "81s g2 Running a#6=running",
	)
}

func TestSomeImagesDieOnceAfterBeingReady(t *testing.T) {
	for image, reason := range map[string]string{"shop:2-oom": "OOMKilled", "shop:2-restart": "Error"} {
		n := bind(t, specOf(app("a", image)))
		n.elapse(100)
		n.expect(
			"1s g1 Pending a#0=ContainerCreating",
			"2s g1 Ready a#0=ready",
			"7s g1 Running a#0="+reason,
			"8s g1 Ready a#1=ready",
		)
		n.expectRest()
	}
}

func TestWhereAPodEndsUp(t *testing.T) {
	absent := app("a", "shop:1")
	absent.Command = []string{"/nonexistent/program"}
	neverPulled := app("a", "shop:1-missing")
	neverPulled.ImagePullPolicy = corev1.PullNever
	const never, onFailure = corev1.RestartPolicyNever, corev1.RestartPolicyOnFailure
	list := func(containers ...corev1.Container) []corev1.Container { return containers }

	for name, c := range map[string]struct {
		spec corev1.PodSpec
		want string
	}{
		"no probe, so nothing notices an unready image": {specOf(app("a", "shop:1-unready")), "g1 Ready a#0=ready"},
		"a probe that never passes": {
			specOf(probed(app("a", "shop:1-unready"), 0)), "g1 Running a#0=running",
		},
		"a name that is no image":                {specOf(app("a", "Shop")), "g1 Pending a#0=InvalidImageName"},
		"a missing image that may not be pulled": {specOf(neverPulled), "g1 Pending a#0=ErrImageNeverPull"},
		"a missing command is retried":           {specOf(absent), "g1 Running a#1=CrashLoopBackOff"},
		"a missing command, once": {
			corev1.PodSpec{RestartPolicy: never, Containers: list(absent)}, "g1 Failed a#0=StartError",
		},
		"a missing image keeps a pod pending whatever its other containers do": {
			corev1.PodSpec{RestartPolicy: never, Containers: list(absent, app("b", "x:1-missing"))},
			"g1 Pending a#0=StartError b#0=ImagePullBackOff",
		},
		"OnFailure restarts a crash": {
			corev1.PodSpec{
				RestartPolicy: onFailure,
				Containers:    list(app("a", "shop:1-crash")),
			}, "g1 Running a#1=CrashLoopBackOff",
		},
		"a sidecar is stopped once the app is over": {
			corev1.PodSpec{
				RestartPolicy:  never,
				InitContainers: list(sidecar(app("s", "proxy:1"))),
				Containers:     list(app("a", "shop:1-crash")),
			},
			"g1 Failed s#0=Completed a#0=Error",
		},
		"a sidecar is restarted even under Never": {
			corev1.PodSpec{
				RestartPolicy:  never,
				InitContainers: list(sidecar(app("s", "proxy:1-crash"))),
				Containers:     list(app("a", "shop:1")),
			},
			"g1 Running s#1=CrashLoopBackOff a#0=ready",
		},
		"a crashing init container holds the app back": {
			corev1.PodSpec{InitContainers: list(app("i", "setup:1-crash")), Containers: list(app("a", "shop:1"))},
			"g1 Pending i#1=CrashLoopBackOff a#0=PodInitializing",
		},
		"a deadline fails a healthy pod": {
			corev1.PodSpec{
				ActiveDeadlineSeconds: new(int64(5)),
				Containers:            list(app("a", "shop:1")),
			}, "g1 Failed a#0=Completed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := bind(t, c.spec)
			n.elapse(11)
			if got := describe(n.pod); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestThePhaseFollowsTheLastExitByARound(t *testing.T) {
	spec := specOf(app("a", "shop:1"))
	spec.RestartPolicy, spec.Containers[0].Command = corev1.RestartPolicyNever, []string{"/nonexistent/program"}
	n := bind(t, spec)
	n.elapse(100)
	n.expect("1s g1 Pending a#0=ContainerCreating", "2s g1 Pending a#0=StartError", "4s g1 Failed a#0=StartError")
	n.expectRest()
	if n.status().ImageID == "" || n.last.Remove {
		t.Errorf("imageID is %q and Remove is %t; want an ID and a pod that stays", n.status().ImageID, n.last.Remove)
	}
}

func TestDeletionWaitsForPreStopWithinTheGracePeriod(t *testing.T) {
	spec := specOf(app("a", "shop:1"))
	spec.Containers[0].Lifecycle = &corev1.Lifecycle{
		PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 20}},
	}
	n := settled(t, spec)
	n.pod.DeletionTimestamp, n.pod.DeletionGracePeriodSeconds = &metav1.Time{Time: n.now}, new(int64(5))
	n.edit(func(*corev1.PodSpec) {})
	n.elapse(6)
	if n.last.Remove {
		t.Error("the pod was removed while it still ran")
	}
	n.elapse(1)
	n.expect("0s g2 Ready a#0=ready", "7s g2 Succeeded a#0=Completed")
	if !n.last.Remove {
		t.Error("the stopped pod was not removed")
	}
}

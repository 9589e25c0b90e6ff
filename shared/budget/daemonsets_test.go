package budget

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// readyPods returns pod-0, pod-1 and so on, each on a node of its own.
func readyPods(count int) []*corev1.Pod {
	var pods []*corev1.Pod
	for i := range count {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", i)}}
		pod.Spec.NodeName = fmt.Sprint("node-", i)
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		pods = append(pods, pod)
	}
	return pods
}

func TestStatusForADaemonSet(t *testing.T) {
	now := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		maxUnavailable, minAvailable string
		desired, pods                int
		editFirst                    func(*corev1.Pod)
		// reservedAgo is the age of an entry for the first pod, if it has one.
		reservedAgo time.Duration
		wantAllowed int32
	}{
		"all are ready":            {maxUnavailable: "2", desired: 5, pods: 5, wantAllowed: 2},
		"maxUnavailable rounds up": {maxUnavailable: "10%", desired: 5, pods: 5, wantAllowed: 1},
		"minAvailable rounds up":   {minAvailable: "50%", desired: 5, pods: 5, wantAllowed: 2},
		"a node lacks its pod":     {maxUnavailable: "2", desired: 5, pods: 4, wantAllowed: 1},
		"too many lack theirs":     {maxUnavailable: "2", desired: 5, pods: 1},
		"the DaemonSet is new":     {maxUnavailable: "2", pods: 5, wantAllowed: 2},
		"one is reserved":          {maxUnavailable: "2", desired: 5, pods: 5, reservedAgo: time.Minute, wantAllowed: 1},
		"a reservation has lapsed": {maxUnavailable: "2", desired: 5, pods: 5, reservedAgo: time.Hour, wantAllowed: 2},
		"one is not ready": {
			maxUnavailable: "2", desired: 5, pods: 5, wantAllowed: 1,
			editFirst: func(pod *corev1.Pod) { pod.Status.Conditions = nil },
		},
		"one is being deleted": {
			maxUnavailable: "2", desired: 5, pods: 5, wantAllowed: 1,
			editFirst: func(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{Time: now} },
		},
		"a node has an extra pod": {
			maxUnavailable: "0", desired: 5, pods: 6, wantAllowed: 1,
			editFirst: func(pod *corev1.Pod) { pod.Spec.NodeName = "node-1" },
		},
	} {
		var object policyv1.PodDisruptionBudget
		if test.maxUnavailable != "" {
			object.Spec.MaxUnavailable = new(intstr.Parse(test.maxUnavailable))
		} else {
			object.Spec.MinAvailable = new(intstr.Parse(test.minAvailable))
		}
		pods := readyPods(test.pods)
		if test.editFirst != nil {
			test.editFirst(pods[0])
		}
		if test.reservedAgo > 0 {
			object.Status.DisruptedPods = map[string]metav1.Time{pods[0].Name: {Time: now.Add(-test.reservedAgo)}}
		}
		status, err := statusFor(&object, []daemonSetPods{{desired: test.desired, pods: pods}}, now)
		if err != nil || status.DisruptionsAllowed != test.wantAllowed {
			t.Errorf("%s: it allows %d, not %d (%v)", name, status.DisruptionsAllowed, test.wantAllowed, err)
		}
	}
}

func TestOnlyDaemonSetsAreCounted(t *testing.T) {
	podOf := func(apiVersion, kind string) corev1.Pod {
		owner := metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: "agent", Controller: new(true)}
		return corev1.Pod{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{owner}}}
	}
	agent, hook := podOf("apps/v1", "DaemonSet"), podOf("batch/v1", "Job")
	for name, test := range map[string]struct {
		pods []corev1.Pod
		want bool
	}{
		"beside a hook and a bare pod": {[]corev1.Pod{agent, hook, {}}, true},
		"beside a Deployment":          {[]corev1.Pod{agent, podOf("apps/v1", "ReplicaSet")}, false},
		"a hook alone":                 {[]corev1.Pod{hook}, false},
		"OpenKruise's DaemonSet":       {[]corev1.Pod{podOf("apps.kruise.io/v1alpha1", "DaemonSet")}, false},
	} {
		grouped, got := groupByDaemonSet(test.pods)
		if got != test.want || (got && len(grouped["agent"]) != 1) {
			t.Errorf("%s: got %v, with %d of the DaemonSet's pods", name, got, len(grouped["agent"]))
		}
	}
}

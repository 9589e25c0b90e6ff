package rules

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// newReplacement starts where the user has given the app an image and a variable, with a maxSurge of 1
// and a maxUnavailable of 0.
func newReplacement() *script {
	s := newScript()
	s.deployment.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
		MaxSurge:       new(intstr.FromInt32(1)),
		MaxUnavailable: new(intstr.FromInt32(0)),
	}
	s.deployment.Spec.Template.Spec.Containers = []corev1.Container{
		{Name: "shop", Image: "shop:2", Env: []corev1.EnvVar{{Name: "MODE"}}},
	}
	s.edit(s.deployment)
	return s
}

// addTwoBy has a controller create two pods, where maxSurge allows one.
func (s *script) addTwoBy(controller metav1.Object) {
	for range 2 {
		s.add("shop:2", func(p *corev1.Pod) {
			p.GenerateName = "pod-"
			p.OwnerReferences = []metav1.OwnerReference{{UID: controller.GetUID(), Controller: new(true)}}
		})
	}
}

func (s *script) replicaSetOf(size int32) *appsv1.ReplicaSet {
	set := &appsv1.ReplicaSet{ObjectMeta: identity("candidates"), Spec: appsv1.ReplicaSetSpec{Replicas: &size}}
	s.write(set)
	return set
}

// add creates a ready pod with the template's variable.
func (s *script) add(image string, edits ...func(*corev1.Pod)) {
	p := s.pods[0].DeepCopy()
	p.ObjectMeta = identity(fmt.Sprint("pod-", len(s.pods)))
	for _, edit := range edits {
		edit(p)
	}
	p.Spec.Containers[shop].Image, p.Spec.Containers[shop].Env = image, s.deployment.Spec.Template.Spec.Containers[0].Env
	s.pods = append(s.pods, p)
	s.write(p)
}

func (s *script) remove(pod int) {
	s.pods[pod].DeletionTimestamp = new(metav1.Now())
	s.write(s.pods[pod])
}

func (s *script) replace(pods ...int) {
	for _, pod := range pods {
		s.add("shop:2")
		s.remove(pod)
	}
}

// allowOne puts the Deployment under a Gate that has allowed one pod.
func (s *script) allowOne() *refit.InPlaceRollout {
	rollout := &refit.InPlaceRollout{
		ObjectMeta: identity("rollout"),
		Spec:       refit.InPlaceRolloutSpec{GateRef: &refit.GateReference{Name: "careful"}},
	}
	s.write(rollout)
	s.run(rollout.UID, "shop:2", refit.GateRunStatus{Verdict: &refit.Verdict{Action: refit.ActionAllow, Pods: 1}})
	return rollout
}

func TestJudgeReplacement(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*script)
		want []Rule
	}{
		"each new pod before an old one goes": {func(s *script) { s.replace(0, 1, 2) }, nil},
		"more than maxSurge":                  {func(s *script) { s.add("shop:2"); s.add("shop:2") }, []Rule{Budgets}},
		"more than maxUnavailable":            {func(s *script) { s.remove(0) }, []Rule{Budgets}},
		"as many pods as a verdict allows":    {func(s *script) { s.allowOne(); s.replace(0) }, nil},
		"a ReplicaSet that repeats a creation": {
			func(s *script) { s.APIServerKilled = true; s.addTwoBy(s.replicaSetOf(1)) }, nil,
		},
		"the same with no response lost": {func(s *script) { s.addTwoBy(s.replicaSetOf(1)) }, []Rule{Budgets}},
		"a ReplicaSet that was made too large": {
			func(s *script) { s.APIServerKilled = true; s.addTwoBy(s.replicaSetOf(2)) }, []Rule{Budgets},
		},
		"a workload that creates too many": {func(s *script) { s.addTwoBy(s.deployment) }, []Rule{Budgets}},
		"the same while it is being deleted": {func(s *script) {
			s.deployment.DeletionTimestamp = new(metav1.Now())
			s.write(s.deployment)
			s.addTwoBy(s.deployment)
		}, nil},
		"more pods than a verdict allows": {
			func(s *script) { s.allowOne(); s.replace(0, 1) }, []Rule{NeedsVerdict, AllIsJudged},
		},
		"more pods resized than a verdict allows": {
			func(s *script) { s.allowOne(); s.resize(0); s.resize(1) }, []Rule{AllIsJudged},
		},
		"the stable image with a new variable": {func(s *script) { s.add("shop:1") }, []Rule{NeedsVerdict}},
		"a pause when the rollout is deleted": {func(s *script) {
			rollout := s.allowOne()
			rollout.DeletionTimestamp, s.deployment.Spec.Paused = new(metav1.Now()), true
			s.write(rollout, s.deployment)
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newReplacement()
			c.play(s)
			if got := Judge(s.History); !slices.Equal(broken(got), c.want) {
				t.Errorf("got %v, want rules %v", got, c.want)
			}
		})
	}
}

func TestJudgeEndOfReplacement(t *testing.T) {
	s, want := newReplacement(), Outcome{Container: "shop", Asked: "shop:2", Runs: "shop:2", NewPods: 3}
	s.replace(0, 1, 2)
	if got := JudgeEnd(s.History, want); got != nil {
		t.Errorf("undisturbed: %v", got)
	}
	s.replace(3)
	if got := JudgeEnd(s.History, want); !slices.Equal(broken(got), []Rule{SameEnd}) {
		t.Errorf("a pod replaced twice: %v", got)
	}
}

func TestOnlyAnExtraPodMayBeRemoved(t *testing.T) {
	for name, c := range map[string]struct {
		responseLost bool
		removed      []int
		wantLost     int
	}{
		"one of the two":        {responseLost: true, removed: []int{3}},
		"both":                  {responseLost: true, removed: []int{3, 4}, wantLost: 1},
		"a pod that has served": {responseLost: true, removed: []int{0}, wantLost: 1},
		"with no response lost": {removed: []int{3}, wantLost: 1},
	} {
		s := newScript()
		s.APIServerKilled = c.responseLost
		replicaSet := s.replicaSetOf(1)
		for range 2 {
			s.add("shop:1", func(p *corev1.Pod) {
				p.GenerateName = "pod-"
				p.OwnerReferences = []metav1.OwnerReference{{UID: replicaSet.UID, Controller: new(true)}}
				p.Status = corev1.PodStatus{}
			})
		}
		for _, pod := range c.removed {
			s.remove(pod)
			s.Writes[len(s.Writes)-1].Gone = true
		}
		if lost := play(s.History).lost; len(lost) != c.wantLost {
			t.Errorf("%s: %v count as lost, and %d should", name, lost, c.wantLost)
		}
	}
}

// Another pod has failed, so the PodDisruptionBudget allows no disruption when the new pod is updated.
func TestANewPodMayGetReadyDuringItsUpdate(t *testing.T) {
	const added = 3
	for reservedFirst, want := range map[bool][]Rule{true: nil, false: {Budgets}} {
		s := newScript()
		s.remove(1)
		s.add("shop:1", func(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionFalse })
		s.fail(0)
		if reservedFirst {
			s.reserve(1, added)
		}
		s.pods[added].Status.Conditions[0].Status = corev1.ConditionTrue
		s.write(s.pods[added])
		if !reservedFirst {
			s.reserve(2, added)
		}
		s.give(added, proxy, "proxy:2")
		if got := Judge(s.History); !slices.Equal(broken(got), want) {
			t.Errorf("reserved before it was ready: %v: got %v, want rules %v", reservedFirst, got, want)
		}
	}
}

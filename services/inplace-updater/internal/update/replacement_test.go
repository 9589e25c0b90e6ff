package update

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/rollout"
	"refit.dev/shared/workload"
)

func replicas(count int) edit {
	return func(s *snapshot, _ *rollout.Decision) { s.workload.Replicas = count }
}

func TestWhenAChangeIsMadeByReplacingPods(t *testing.T) {
	configChanged := func(s *snapshot, _ *rollout.Decision) {
		s.configs.Stable = &refit.Configs{ConfigMaps: []refit.ConfigMapRecord{{Name: "settings", Digest: "old"}}}
		s.configs.Digests = map[string]string{"settings": "new"}
	}
	newArguments := func(s *snapshot, _ *rollout.Decision) { s.template("b").Spec.Containers[0].Args = []string{"-v"} }
	noResize := func(s *snapshot, _ *rollout.Decision) {
		s.clusterObstacles = map[transition]string{{"a", "b"}: "cannot resize"}
	}
	begun := func(s *snapshot, _ *rollout.Decision) { s.workload.Replacing = true }
	podsRefused := func(s *snapshot, _ *rollout.Decision) {
		s.workload.Pods = nil
		s.workload.CreateFailure = "over quota"
	}
	for name, c := range map[string]struct {
		edits []edit
		want  string
	}{
		"a new image":                  {[]edit{replicas(3)}, ""},
		"a new image for the only pod": {[]edit{replicas(1)}, "allows no pod to be down"},
		"new arguments":                {[]edit{replicas(3), newArguments}, "containers[0].args"},
		"a ConfigMap too":              {[]edit{replicas(3), configChanged}, "ConfigMap settings"},
		"an obstacle in the cluster":   {[]edit{replicas(3), noResize}, "cannot resize"},
		"a replacement in progress":    {[]edit{replicas(3), begun}, rollout.ReplacementBegun},
		"no pod can be created":        {[]edit{replicas(3), podsRefused}, "no pod to update"},
	} {
		s, _ := heldForB(c.edits...)
		if got := s.replacementRequired(); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnAnnouncedChangeIsAwaitedUntilTheCacheShowsIt(t *testing.T) {
	for name, c := range map[string]struct {
		cachedVersion string
		age           time.Duration
		awaited       bool
	}{
		"the cache is stale":         {"9", time.Second, true},
		"the cache shows it":         {"10", time.Second, false},
		"the write must have failed": {"9", workload.IncomingLifetime, false},
	} {
		s, _ := heldForB()
		s.now = time.Unix(1000, 0)
		s.workload.SetResourceVersion(c.cachedVersion)
		s.rollout.Status.Incoming = &refit.IncomingChange{After: "9", At: metav1.NewTime(s.now.Add(-c.age))}
		if awaited := s.incoming() != nil; awaited != c.awaited {
			t.Errorf("%s: awaited is %v", name, awaited)
		}
	}
}

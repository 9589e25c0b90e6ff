package rules

import (
	"slices"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

func autoscalerOf(name string, maximum int32, team string) *autoscalingv2.HorizontalPodAutoscaler {
	autoscaler := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: identity(name)}
	autoscaler.UID += "-autoscaler"
	autoscaler.Annotations = map[string]string{"example.com/team": team}
	autoscaler.Spec.ScaleTargetRef.Name = name
	autoscaler.Spec.MinReplicas, autoscaler.Spec.MaxReplicas = new(int32(1)), maximum
	return autoscaler
}

// apply records a manifest as the user's. What the API server stores is written separately.
func (s *releaseScript) apply(manifest client.Object) {
	s.Applies = append(s.Applies, Apply{Manifest: manifest})
}

func (s *releaseScript) autoscale(copied *autoscalingv2.HorizontalPodAutoscaler) {
	s.canary.Spec.AutoscalerRef = &flagger.AutoscalerReference{Name: "web"}
	s.edit(s.canary)
	s.write(autoscalerOf("web", 3, "shop"), copied)
}

func (s *releaseScript) addPort(services ...string) {
	s.apply(serviceOf("web", "web", 80, 9000))
	for _, name := range services {
		app := "web-primary"
		if name == "web-canary" {
			app = "web"
		}
		s.write(serviceOf(name, app, 9000, 80))
	}
}

func (s *releaseScript) scalePrimaryToTwo() {
	s.write(deploymentOf("web-primary", "shop:2", 2), podOf("second", "web-primary", "shop:2"))
}

func TestJudgeWhatIsDerived(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*releaseScript)
		want []Rule
	}{
		"a port on every Service":        {func(s *releaseScript) { s.addPort("web", "web-primary", "web-canary") }, nil},
		"a port that the canary lacks":   {func(s *releaseScript) { s.addPort("web", "web-primary") }, []Rule{SameEnd}},
		"a port that the primary lacks":  {func(s *releaseScript) { s.addPort("web", "web-canary") }, []Rule{SameEnd}},
		"a port that was taken from all": {func(s *releaseScript) { s.addPort() }, []Rule{SameEnd}},
		"replicas that reach the primary": {func(s *releaseScript) {
			s.apply(deploymentOf("web", "shop:2", 2))
			s.scalePrimaryToTwo()
		}, nil},
		"replicas that do not": {func(s *releaseScript) { s.apply(deploymentOf("web", "shop:2", 2)) }, []Rule{SameEnd}},
		"replicas that are left to an autoscaler": {func(s *releaseScript) {
			s.autoscale(autoscalerOf("web-primary", 3, "shop"))
			s.apply(deploymentOf("web", "shop:2", 2))
		}, nil},
		"a copy with old bounds": {
			func(s *releaseScript) { s.autoscale(autoscalerOf("web-primary", 2, "shop")) }, []Rule{SameEnd},
		},
		"a copy with an old annotation": {
			func(s *releaseScript) { s.autoscale(autoscalerOf("web-primary", 3, "blog")) }, []Rule{SameEnd},
		},
		"no copy": {func(s *releaseScript) { s.autoscale(autoscalerOf("other", 3, "shop")) }, []Rule{SameEnd}},
		"an autoscaler that was rewritten": {func(s *releaseScript) {
			s.autoscale(autoscalerOf("web-primary", 3, "shop"))
			s.apply(autoscalerOf("web", 4, "shop"))
		}, []Rule{SpecUntouched}},
		"a primary outside its bounds": {func(s *releaseScript) {
			s.autoscale(autoscalerOf("web-primary", 1, "shop"))
			s.write(autoscalerOf("web", 1, "shop"))
			s.scalePrimaryToTwo()
		}, []Rule{SameEnd}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newReleaseScript()
			s.analyse()
			s.promote()
			s.finish()
			c.play(s)
			atEnd := JudgeEnd(s.History, Outcome{Container: "shop", Asked: "shop:2", Runs: "shop:2"})
			if got := JudgeDerived(s.History); !slices.Equal(broken(got), c.want) || !slices.Equal(got, atEnd) {
				t.Errorf("got %v, and at the end %v, want rules %v", got, atEnd, c.want)
			}
		})
	}
}

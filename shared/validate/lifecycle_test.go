package validate

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestHooksThatCouldNotWorkAreRefused(t *testing.T) {
	label := func(key, value string) refit.LifecycleHook {
		return refit.LifecycleHook{LabelsHandler: map[string]string{key: value}}
	}
	for want, hook := range map[string]refit.LifecycleHook{
		"<nil>":                      {LabelsHandler: map[string]string{"ready": ""}, FinalizersHandler: []string{"a.io/b"}},
		"needs a mark":               {},
		"must be the key of a label": label("in service", "true"),
		"must be the value of":       label("ready", "yes please"),
		"written by Refit":           label("lifecycle.apps.kruise.io/state", "Normal"),
		"[0]: Invalid value":         {FinalizersHandler: []string{"balancer"}},
		"[1]: Duplicate":             {FinalizersHandler: []string{"a.io/b", "a.io/b"}},
		"preNormal.markPodNotReady":  {FinalizersHandler: []string{"a.io/b"}, MarkPodNotReady: true},
	} {
		got := fmt.Sprint(lifecycle(field.NewPath("lifecycle"), &refit.Lifecycle{PreNormal: &hook}).ToAggregate())
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

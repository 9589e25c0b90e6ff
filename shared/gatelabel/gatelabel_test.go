package gatelabel

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

func labelled(gate string) *metav1.ObjectMeta {
	return &metav1.ObjectMeta{Labels: map[string]string{Label: gate}}
}

func ownedBy(apiVersion, kind string) *metav1.ObjectMeta {
	owner := metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: "web", Controller: new(true)}
	return &metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{owner}}
}

func TestGateOf(t *testing.T) {
	unlabelled := &metav1.ObjectMeta{}
	for name, test := range map[string]struct {
		workload, namespace *metav1.ObjectMeta
		want                string
	}{
		"no label":                            {unlabelled, unlabelled, ""},
		"the namespace's":                     {unlabelled, labelled("default"), "default"},
		"the workload's wins":                 {labelled("careful"), labelled("default"), "careful"},
		"the workload opts out":               {labelled(OptOut), labelled("default"), ""},
		"the namespace opts out":              {unlabelled, labelled(OptOut), ""},
		"a workload opts back in":             {labelled("careful"), labelled(OptOut), "careful"},
		"an empty value does not opt out":     {labelled(""), labelled("default"), "default"},
		"a Canary's primary":                  {ownedBy("flagger.app/v1beta1", "Canary"), labelled("default"), ""},
		"a workload of some other controller": {ownedBy("example.com/v1", "Canary"), labelled("default"), "default"},
	} {
		if got := GateOf(test.workload, test.namespace); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestRolloutNamesAreValidAndDistinct(t *testing.T) {
	var workloads []string
	// Some of these are cut at the dot, and some differ only in the part that is cut.
	for length := 1; length < 70; length++ {
		stem := strings.Repeat("a", length)
		workloads = append(workloads, stem, stem+"."+strings.Repeat("b", 30), stem+"."+strings.Repeat("b", 31))
	}
	seen := map[string]bool{}
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		for _, workload := range workloads {
			name := RolloutName(kind, workload)
			problems := append(validation.IsDNS1123Subdomain(name), validation.IsValidLabelValue(name)...)
			if len(problems) > 0 || seen[name] {
				t.Errorf("%s %s gets %q: taken %t, %v", kind, workload, name, seen[name], problems)
			}
			seen[name] = true
		}
	}
}

func TestRolloutNamesNeverChange(t *testing.T) {
	for workload, want := range map[string]string{
		"web":                   "auto-deployment-web",
		strings.Repeat("a", 60): "auto-deployment-" + strings.Repeat("a", 36) + "-270e3f990a",
	} {
		if got := RolloutName("Deployment", workload); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestACopyIsNotGenerated(t *testing.T) {
	rollout := &metav1.ObjectMeta{
		Name:   "auto-deployment-web",
		Labels: map[string]string{GeneratedLabel: "auto-deployment-web"},
	}
	if !Generated(rollout) {
		t.Error("the original does not count as generated")
	}
	rollout.Name = "web"
	if Generated(rollout) {
		t.Error("the copy counts as generated")
	}
}

package chart_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestThePolicySpellsOutTheAPIServersDefaults(t *testing.T) {
	policies := objects[admissionv1.ValidatingAdmissionPolicy](t, render(t, everything), "ValidatingAdmissionPolicy")
	match := policies["refit-unserved"].Spec.MatchConstraints
	if match.MatchPolicy == nil || match.NamespaceSelector == nil || match.ObjectSelector == nil {
		t.Errorf("a default is left out of %v", match)
	}
	for _, rule := range match.ResourceRules {
		if rule.Scope == nil {
			t.Errorf("the rule for %v has no scope", rule.Resources)
		}
	}
}

func TestArgoCDIgnoresTheFinalizerThatEachKindGets(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(repoRoot(t), "deploy", "argocd", "argocd-cm.yaml"))
	must(t, err)
	var config corev1.ConfigMap
	must(t, yaml.Unmarshal(text, &config))
	for kind, finalizer := range map[string]string{
		"refit.dev_InPlaceRollout":  refit.ReleaseFinalizer,
		"apps.kruise.io_SidecarSet": refit.ReleaseFinalizer,
		"flagger.app_Canary":        flagger.Finalizer,
	} {
		rules := config.Data["resource.customizations.ignoreDifferences."+kind]
		if !strings.Contains(rules, strconv.Quote(finalizer)) {
			t.Errorf("%s gets %s, and its rules are:\n%s", kind, finalizer, rules)
		}
	}
}

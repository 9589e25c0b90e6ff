package chart_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"refit.dev/deploy/images/chart"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/deploy/images/catalog"
	"refit.dev/deploy/images/natsaccess"
	"refit.dev/shared/bus"
)

func TestTheDefaultImagesAreThoseThatAreBuilt(t *testing.T) {
	version, err := chart.AppVersion(repoRoot(t))
	must(t, err)
	var built, used []string
	for _, image := range catalog.Chart.Images(version) {
		built = append(built, image.Reference)
	}
	for _, container := range containers(t, render(t, "")) {
		used = append(used, container.Image)
	}
	if diff := cmp.Diff(built, used, cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Errorf("images (-built +used):\n%s", diff)
	}
}

func TestRenderingIsRepeatable(t *testing.T) {
	for _, values := range []string{"", everything} {
		if diff := cmp.Diff(render(t, values), render(t, values)); diff != "" {
			t.Errorf("manifests (-first +second):\n%s", diff)
		}
	}
}

func TestNothingAssumesTheUsualNamespace(t *testing.T) {
	for line := range strings.Lines(string(render(t, "") + render(t, everything))) {
		if strings.Contains(line, "refit-system") {
			t.Errorf("found %s", line)
		}
	}
}

func TestEveryRootIsReadOnly(t *testing.T) {
	for name, container := range containers(t, render(t, "")) {
		if readOnly := container.SecurityContext.ReadOnlyRootFilesystem; readOnly == nil || !*readOnly {
			t.Errorf("%s can write to its root", name)
		}
	}
}

func TestTheSecretsAreThoseThatTheBootstrapFills(t *testing.T) {
	want := []string{natsaccess.AuthoritySecret}
	for _, account := range bus.Accounts() {
		want = append(want, natsaccess.UserSecret(account.User))
	}
	rendered, anyOrder := render(t, ""), cmpopts.SortSlices(strings.Compare)
	created := slices.Collect(maps.Keys(objects[corev1.Secret](t, rendered, "Secret")))
	if diff := cmp.Diff(want, created, anyOrder); diff != "" {
		t.Errorf("Secrets (-want +got):\n%s", diff)
	}
	rules := []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: want, Verbs: []string{"get", "update"}},
	}
	if diff := cmp.Diff(rules, objects[rbacv1.Role](t, rendered, "Role")["refit-nats"].Rules, anyOrder); diff != "" {
		t.Errorf("the bootstrap's rights (-want +got):\n%s", diff)
	}
}

func TestEachServiceMountsOnlyItsOwnSecret(t *testing.T) {
	specs := pods(t, render(t, ""))
	for _, service := range bus.Services() {
		volumes := specs["refit-"+string(service)].Volumes
		if len(volumes) != 1 || volumes[0].Secret.SecretName != natsaccess.UserSecret(string(service)) {
			t.Errorf("%s has volumes %+v", service, volumes)
		}
	}
}

func TestEachServiceHasExactlyItsGeneratedRights(t *testing.T) {
	rules := func(text manifests, name string) [][]rbacv1.PolicyRule {
		return [][]rbacv1.PolicyRule{
			objects[rbacv1.ClusterRole](t, text, "ClusterRole")[name].Rules,
			objects[rbacv1.Role](t, text, "Role")[name].Rules,
		}
	}
	rendered := render(t, "")
	for _, service := range bus.Services() {
		generated, err := os.ReadFile(filepath.Join(chart.Dir(repoRoot(t)), "files", "rbac", string(service)+".yaml"))
		must(t, err)
		name := "refit-" + string(service)
		if diff := cmp.Diff(rules(manifests(generated), name), rules(rendered, name)); diff != "" {
			t.Errorf("the rules of %s (-generated +rendered):\n%s", service, diff)
		}
	}
}

func TestCRDsAreUnchangedAndKept(t *testing.T) {
	rendered := objects[apiextensionsv1.CustomResourceDefinition](t, render(t, ""), "CustomResourceDefinition")
	files, err := filepath.Glob(filepath.Join(chart.Dir(repoRoot(t)), "files", "crds", "*"))
	must(t, err)
	if len(files) != len(rendered) {
		t.Fatalf("%d files became %d CRDs", len(files), len(rendered))
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		var generated apiextensionsv1.CustomResourceDefinition
		must(t, yaml.Unmarshal(text, &generated))
		got := rendered[generated.Name]
		if diff := cmp.Diff(generated.Spec, got.Spec); diff != "" {
			t.Errorf("%s (-generated +rendered):\n%s", generated.Name, diff)
		}
		if got.Annotations["helm.sh/resource-policy"] != "keep" {
			t.Errorf("uninstalling would delete %s", generated.Name)
		}
		if !strings.HasPrefix(got.Annotations["argocd.argoproj.io/sync-options"], "Prune=false,Delete=false") ||
			got.Annotations["kustomize.toolkit.fluxcd.io/prune"] != "disabled" {
			t.Errorf("Argo CD or Flux would prune %s", generated.Name)
		}
	}
}

package configs

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/deploy/test/stack/testcluster"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/conditions"
)

func podSpec(t *testing.T, text string) *corev1.PodSpec {
	t.Helper()
	spec := &corev1.PodSpec{}
	testcluster.Must(t, yaml.UnmarshalStrict([]byte(text), spec))
	return spec
}

const readsBoth = `
containers:
- name: app
  envFrom: [{configMapRef: {name: settings}}, {configMapRef: {name: extras, optional: true}}]
volumes: [{name: login, secret: {secretName: login}}]
`

func TestUseOriginalsReversesUseCopies(t *testing.T) {
	original := podSpec(t, readsBoth)
	spec := original.DeepCopy()
	UseCopies(spec, "web", map[string]string{"configmap/settings": "1", "secret/login": "2"}, nil)
	if untracked := spec.Containers[0].EnvFrom[1].ConfigMapRef.Name; untracked != "extras" {
		t.Errorf("a config that is not tracked became %s", untracked)
	}

	want := map[string]string{
		"configmap/settings": copyName("web", "settings", "1"),
		"secret/login":       copyName("web", "login", "2"),
	}
	if copies := UseOriginals(spec, original); !maps.Equal(copies, want) || !equality.Semantic.DeepEqual(spec, original) {
		t.Errorf("found the copies %v, and got %+v", copies, spec)
	}
}

func TestAConfigThatTheTargetReadsIsNoCopyWhateverItsName(t *testing.T) {
	const text = `volumes: [{name: db, secret: {secretName: db-primary}}]`
	if copies := UseOriginals(podSpec(t, text), podSpec(t, text)); len(copies) > 0 {
		t.Errorf("got %v", copies)
	}
}

func TestACopysNameFitsAndDependsOnCanaryAndContent(t *testing.T) {
	long := strings.Repeat("a", 253)
	names := []string{copyName("web", long, "1"), copyName("web", long, "2"), copyName("api", long, "1")}
	if len(names[0]) > 253 || names[0] == names[1] || names[0] == names[2] {
		t.Errorf("got %v", names)
	}
}

// app is one Canary's namespace, with the ConfigMap settings and the Secret login.
type app struct {
	*testing.T
	api      testcluster.Cluster
	copies   Copies
	settings *corev1.ConfigMap
	login    *corev1.Secret
}

func newApp(t *testing.T, api testcluster.Cluster) app {
	a := app{T: t, api: api, settings: &corev1.ConfigMap{}, login: &corev1.Secret{}}
	namespace, canary := api.NewNamespace(t), &flagger.Canary{}
	const canaryManifest = `
metadata: {name: web}
spec: {targetRef: {kind: Deployment, name: web}, service: {port: 80}, analysis: {interval: 1m}}`
	api.CreateFromYAML(t, namespace, canaryManifest, canary)
	api.CreateFromYAML(t, namespace, `{metadata: {name: settings}, data: {mode: old}}`, a.settings)
	api.CreateFromYAML(t, namespace, `{metadata: {name: login}, stringData: {password: old}}`, a.login)
	a.copies = Copies{
		Tracker: &Tracker{Cache: api, Live: api},
		Writer:  api,
		Canary:  canary,
		Labels:  func(map[string]string) map[string]string { return nil },
	}
	return a
}

func (a app) checksums() map[string]string {
	a.Helper()
	checksums, _, err := a.copies.Checksums(a.Context(), a.settings.Namespace, podSpec(a.T, readsBoth))
	testcluster.Must(a.T, err)
	return checksums
}

func (a app) setMode(mode string) {
	a.Helper()
	a.settings.Data["mode"] = mode
	testcluster.Must(a.T, a.api.Update(a.Context(), a.settings))
}

// modeInCopy returns what a primary with these checksums reads, or "" if its copy does not exist.
func (a app) modeInCopy(checksums map[string]string) string {
	a.Helper()
	var copied corev1.ConfigMap
	key := client.ObjectKey{
		Namespace: a.settings.Namespace,
		Name:      copyName("web", "settings", checksums["configmap/settings"]),
	}
	testcluster.Must(a.T, client.IgnoreNotFound(a.api.Get(a.Context(), key, &copied)))
	return copied.Data["mode"]
}

func TestCopies(t *testing.T) {
	api := testcluster.Start(t, "flagger.app_canaries.yaml")
	for name, test := range map[string]func(app){
		"an edit leaves the earlier copy as it was":     editLeavesEarlierCopy,
		"data is never copied under another's checksum": changedDataIsNotCopied,
		"only a required config has to exist":           onlyRequiredConfigHasToExist,
		"a config can opt out":                          configCanOptOut,
		"pruning deletes only the Canary's old copies":  pruningDeletesOnlyOldCopies,
		"Flagger's copy is the stable data":             flaggersCopyIsStable,
	} {
		t.Run(name, func(t *testing.T) { test(newApp(t, api)) })
	}
}

func editLeavesEarlierCopy(a app) {
	before := a.checksums()
	testcluster.Must(a.T, a.copies.Ensure(a.Context(), before))
	a.setMode("new")
	after := a.checksums()
	testcluster.Must(a.T, a.copies.Ensure(a.Context(), after))
	if old, latest := a.modeInCopy(before), a.modeInCopy(after); old != "old" || latest != "new" {
		a.Errorf("the copies have %q and %q", old, latest)
	}
	if before["secret/login"] == "" || before["secret/login"] != after["secret/login"] {
		a.Errorf("the Secret's checksum went from %q to %q", before["secret/login"], after["secret/login"])
	}
}

func changedDataIsNotCopied(a app) {
	before := a.checksums()
	a.setMode("new")
	if err := a.copies.Ensure(a.Context(), before); !errors.Is(err, ErrChanged) || a.modeInCopy(before) != "" {
		a.Errorf("got %v, and a copy with %q", err, a.modeInCopy(before))
	}
}

func onlyRequiredConfigHasToExist(a app) {
	if keys := slices.Sorted(
		maps.Keys(a.checksums()),
	); !slices.Equal(
		keys,
		[]string{"configmap/settings", "secret/login"},
	) {
		a.Errorf("got checksums for %v", keys)
	}
	testcluster.Must(a.T, a.api.Delete(a.Context(), a.login))
	_, _, err := a.copies.Checksums(a.Context(), a.login.Namespace, podSpec(a.T, readsBoth))
	if stalled, _ := conditions.AsStalled(err); stalled.Reason != "ConfigNotFound" {
		a.Errorf("got %v", err)
	}
}

func configCanOptOut(a app) {
	a.settings.Annotations = map[string]string{optOutAnnotation: "disabled"}
	testcluster.Must(a.T, a.api.Update(a.Context(), a.settings))
	if checksum, tracked := a.checksums()["configmap/settings"]; tracked {
		a.Errorf("it is tracked as %s", checksum)
	}
}

func pruningDeletesOnlyOldCopies(a app) {
	before := a.checksums()
	testcluster.Must(a.T, a.copies.Ensure(a.Context(), before))
	// The original has the label too, as it would if a user had made it from a copy.
	a.settings.Labels = map[string]string{refit.OwnerLabel: string(a.copies.Canary.UID)}
	a.setMode("new")
	after := a.checksums()
	testcluster.Must(a.T, a.copies.Ensure(a.Context(), after))

	testcluster.Must(a.T, a.copies.Prune(a.Context(), []map[string]string{after}))
	if old, latest := a.modeInCopy(before), a.modeInCopy(after); old != "" || latest != "new" {
		a.Errorf("the copies have %q and %q", old, latest)
	}
	testcluster.Must(a.T, a.api.Get(a.Context(), client.ObjectKeyFromObject(a.settings), a.settings))
}

func flaggersCopyIsStable(a app) {
	const flaggersCopy = `{metadata: {name: settings-primary}, data: {mode: promoted}}`
	a.api.CreateFromYAML(a.T, a.settings.Namespace, flaggersCopy, &corev1.ConfigMap{})
	adopted, err := a.copies.Adopt(a.Context(), map[string]string{
		"configmap/settings": "settings-primary",
		"secret/login":       "login-primary",
		"secret/gone":        "gone-primary",
	})
	testcluster.Must(a.T, err)
	if mode := a.modeInCopy(adopted); mode != "promoted" {
		a.Errorf("the primary would read %q", mode)
	}
	if len(adopted) != 2 || adopted["secret/login"] != a.checksums()["secret/login"] {
		a.Errorf("got %v, want the original in place of a missing copy, and nothing for a missing original", adopted)
	}
}
